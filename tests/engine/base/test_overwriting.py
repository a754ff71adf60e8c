"""An output replaces only what Maudlin wrote or what can be no input, unless it is forced to."""

import shutil
import subprocess

import pytest

from maudlin.engine import MaudlinError, Session
from support.paths import EXAMPLES, MAUDLIN

SETUP = "reset\nload counter\ninit 0 of 2\ncheck [] at(0) --expect false\nstep 1\n"
HAND_WRITTEN = {
    "oven.dot": (EXAMPLES / "oven.dot").read_text(),
    "vending.txt": (EXAMPLES / "vending.txt").read_text(),
    "system.kripke": "init = {s}\ns = {p}\ns => s\n",
    "numbered.kripke": "0 = {p}\n0 => 0\ninit = {0}\n",
    "weights.txt": "uaction(up=2)\n",
    "library.fm": "fmod A is endfm\n",
    "MODEL.MAUDE": "fmod A is endfm\n",
    "query": "eval E[ 1 ] ;\n",
    "script.maudlin": "check True\n",
    "suite.json": '{"file": "counter.maude", "cases": []}\n',
    "suite.yaml": "- file: counter.maude\n",
    "model.smv": "MODULE main\n",
    "model.pm": "dtmc\n",
    "model.pml": "active proctype P() { skip }\n",
    "model.jani": '{"jani-version": 1, "name": "mine"}\n',
    "paper.tex": "\\documentclass{article}\n",
    "notes.txt": "1. Buy milk\n",
}
WRITERS = [
    "show graph --format dot -o",
    "show trace --format text -o",
    "show walk --format json -o",
    "check [] at(0) --format dot --expect false -o",
    "show automaton --format text -o",
    "scheck O at(1) --nsims 5 --dump",
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    shutil.copy(EXAMPLES / "counter.maude", folder)
    with Session(folder) as session:
        yield session, folder


@pytest.fixture
def work(shared):
    shared[0].execute(SETUP)
    return shared


def refused(session, command, file, reason="not written by Maudlin"):
    before = file.read_bytes()
    with pytest.raises(MaudlinError, match=f"{reason}.*--force") as raised:
        session.execute(command)
    return file.read_bytes() == before and raised.value.detail.span is not None


@pytest.mark.parametrize("name", HAND_WRITTEN)
def test_a_hand_written_file_is_replaced_only_by_force(work, name):
    session, folder = work
    for writer in WRITERS + ["save"] * ("." in name):
        (folder / name).write_text(HAND_WRITTEN[name])
        assert refused(session, f"{writer} {name}", folder / name)
        session.execute(f"{writer} {name} --force")
        assert (folder / name).read_text() != HAND_WRITTEN[name]


@pytest.mark.parametrize(
    "writer",
    [
        *WRITERS,
        *(f"show graph --format {name} -o" for name in ("text", "json", "html", "tikz", "svg")),
        *(f"show graph --format {name} -o" for name in ("png", "pdf", "nusmv", "spin", "prism")),
        "show graph --format jani -o",
        "show walk --format text -o",
        "show product --format text -o",
        "show automaton --format hoa -o",
        "check [] at(0) --format text --expect false -o",
        "check [] at(0) --format json --expect false -o",
        "scheck O at(1) --nsims 2000 --dump",
    ],
)
def test_a_command_can_be_repeated_whatever_its_file_is_called(work, writer):
    session, folder = work
    (folder / "out").write_text("")
    session.execute(f"{writer} out")
    written = (folder / "out").stat()
    session.execute(f"{writer} out")
    assert written.st_size and (folder / "out").stat().st_ino != written.st_ino


@pytest.mark.parametrize("name", ["a.dot", "a.smv", "a.pml", "a.pm", "a.tex"])
def test_an_edited_export_is_somebodys_work(work, name):
    session, folder = work
    session.execute(f"show graph -o {name}")
    export = (folder / name).read_bytes()
    for edited in (export + b"LTLSPEC G p\n", b"\n" + export, export[:-60] + export[-59:]):
        (folder / name).write_bytes(edited)
        assert refused(session, f"show graph -o {name}", folder / name)
    (folder / name).write_bytes(export.replace(b"\n", b"\r\n"))
    session.execute(f"show graph -o {name}")
    assert (folder / name).read_bytes() == export


def test_inputs_in_use_are_kept_whatever_they_are_called(work):
    session, folder = work
    (method := folder / "method.csv").write_text("uniform\n")
    for command in (
        "pcheck @steady --assign @method.csv -o method.csv",
        "show graph --passign @method.csv --format text -o method.csv",
        "assign @method.csv\nscheck O at(1) --dump method.csv",
    ):
        assert refused(session, command, method, "input of this session")
    command = "assign default\nshow graph -o own.dot\nload own.dot\nshow graph -o own.dot"
    session.execute("assign default\nshow graph -o own.dot")
    assert refused(session, command, folder / "own.dot", "input of this session")


def test_a_link_is_judged_by_the_file_that_it_names(work):
    session, folder = work
    (folder / "linked.dot").write_text("digraph { a }")
    (folder / "link.svg").symlink_to("linked.dot")
    assert refused(session, "show graph -o link.svg", folder / "linked.dot")


def test_reports_of_the_shell_follow_the_same_rule(tmp_path):
    (model := tmp_path / "model.dot").write_text("digraph { a }")
    for force, status in ([], 2), (["--force"], 0):
        assert model.read_text() == "digraph { a }"
        command = [MAUDLIN, "run", "-", "--junit", model, *force]
        assert subprocess.run(command, input=b"help", capture_output=True).returncode == status
    assert "<testsuites" in model.read_text()
