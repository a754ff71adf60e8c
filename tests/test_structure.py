"""The rules of docs/architecture.md that import-linter's contracts cannot state."""

import ast
from collections import Counter, defaultdict

import grimp
import networkx as nx

from support.paths import ROOT

PACKAGES = ("grammar", "engine", "repl", "lsp")
MOST_FILES = 20


def files_in(*folders):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file())
    return [path for path in found if "__pycache__" not in path.parts]


def test_no_imports_form_a_cycle():
    """Imports inside functions count, and so do those for type checking."""
    graph = grimp.build_graph(*(f"maudlin.{name}" for name in PACKAGES), cache_dir=None)
    imports = nx.DiGraph(
        {one: graph.find_modules_directly_imported_by(one) for one in graph.modules}
    )
    assert len(imports.edges) > len(imports.nodes) > 0
    assert [
        sorted(part) for part in nx.strongly_connected_components(imports) if len(part) > 1
    ] == []


def test_every_module_of_the_engine_is_in_a_layer():
    engine = ROOT / "engine" / "maudlin" / "engine"
    assert [path.name for path in engine.glob("*.py")] == ["__init__.py"]


def test_folders_are_small():
    sizes = Counter(path.parent for path in files_in(*PACKAGES, "tests"))
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}


def test_no_two_classes_have_one_name():
    places = defaultdict(list)
    for path in files_in(*PACKAGES):
        if path.suffix == ".py":
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ClassDef):
                    places[node.name].append(str(path.relative_to(ROOT)))
    assert "Session" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_the_folders_of_tests_mirror_the_source():
    for package in PACKAGES:
        tests, source = ROOT / "tests" / package, ROOT / package / "maudlin" / package
        folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
        assert [folder for folder in folders if not (source / folder).is_dir()] == []
