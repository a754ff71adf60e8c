"""Loading Maude files without running them.

Maude gets modules, views and the `set` commands that add imports. The loader itself follows
`load`, `sload`, `in`, `cd`, `select` and `eof`. Of other commands it notes only the module that
they name.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import maude

from maudlin.engine.base.files import Files
from maudlin.engine.models.maude import runtime
from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.loading.scanner import (
    AFTER_PERIOD,
    END_WORDS,
    Item,
    Key,
    named_module,
    scan,
)
from maudlin.engine.models.maude.loading.skipped import Doubts, Intent, intent_of, intent_of_comment
from maudlin.engine.models.maude.loading.units import Unit, Units
from maudlin.grammar.spans import MaudlinError, Message, Span, Text

MAX_FILE_CHARACTERS = 50_000_000
MAX_WARNINGS = 200
MAX_LOAD_DEPTH = 100
MAX_FILES_PER_LOAD = 10_000
_EXTENSIONS = ("", ".maude", ".fm", ".obj")
_AUTOMATIC_IMPORT = re.compile(
    r"set (?P<mode>include|protect|extend|generate-by|oo include)"
    r" (?P<name>[^\s()]+) (?P<state>on|off) ?\."
)
_INSTANCE = re.compile(r'[^\s()\[\]{},`"]+\s*\{[^()\[\]`"\n]+\}')
_ALWAYS_AVAILABLE = ("prelude.maude", "model-checker.maude")
_FULL_MAUDE = re.compile(r"full-maude[\w.-]*")
_FULL_MAUDE_EXTENSION = re.compile(r"[a-z]*(mod|th)")

_MODEL_CHECKER = frozenset(
    (False, name)
    for name in (
        "LTL", "LTL-SIMPLIFIER", "SAT-SOLVER", "SATISFACTION", "MODEL-CHECKER",
        "LTL+", "MODEL-CHECKER+", "STRATEGY-MODEL-CHECKER",
    )
)  # fmt: skip


class FileLookup(NamedTuple):
    """A `load` inside a file, and the file that it meant at the time."""

    name: str
    directory: str
    found: str | None


class Selection(NamedTuple):
    """A module's name. The `doubt` is about later text that may have meant another module."""

    name: Text | None = None
    doubt: Message | None = None


@dataclass
class LoadRecord:
    """What loading one path read and defined, and how things stood afterwards."""

    path: str
    defined: dict[Key, Unit] = field(default_factory=dict)
    selected: Selection = field(default_factory=Selection)  # by a definition or `select`
    current: Selection = field(default_factory=Selection)  # by any command too, as in Maude
    doubts: Doubts = field(default_factory=lambda: Doubts({}, {}, []))
    texts: dict[str, str] = field(default_factory=dict)
    lookups: list[FileLookup] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    redefined: set[Key] = field(default_factory=set)
    problems: list[Message] = field(default_factory=list)  # those outside any module
    full_maude: Span | None = None  # a `load full-maude` that was passed over
    idle: bool = False  # it only selected a module, since everything in it was loaded already

    def warnings(self) -> list[Message]:
        """The bundled library suffers when a name such as LIST is reused, which is no fault."""
        own = (u for u in self.units if not u.is_bundled)
        found = self.problems + [warning for unit in own for warning in unit.warnings]
        order = {path: rank for rank, path in enumerate(self.texts)}
        return sorted(
            dict.fromkeys(found),
            key=lambda m: (-order.get(m.span.file, 0), m.span.start) if m.span else (),
        )[:MAX_WARNINGS]


def find_file(files: Files, name: str, directory: str) -> str | None:
    """Looks in the directory, then in those of MAUDE_LIB, then in the bundled library."""
    library = [folder for folder in os.environ.get("MAUDE_LIB", "").split(os.pathsep) if folder]
    if "\0" in name:
        return None
    for folder in (directory, *library, runtime.BUNDLED):
        for extension in _EXTENSIONS:
            path = os.path.abspath(os.path.join(folder, os.path.expanduser(name) + extension))
            if files.exists(path):
                return path
    return None


class Loader:
    """There is one for each process, as Maude's modules are global."""

    def __init__(self, files: Files) -> None:
        runtime.start()
        self.files = files
        self.units = Units()
        self.steps: list[LoadRecord] = []
        self.prelude: set[Key] = {(False, header.name) for header in maude.getModules()}
        self.prelude |= {(True, str(view)) for view in maude.getViews()}
        self._seen = {os.path.realpath(os.path.join(runtime.BUNDLED, "prelude.maude"))}
        # The modes of automatic imports, by whether they are only for object modules and by name.
        self._automatic = {(False, "BOOL"): "include", (True, "CONFIGURATION"): "oo include"}
        self._automatic_at: dict[Unit, dict[tuple[bool, str], str]] = {}

    def load(self, path: Text) -> LoadRecord:
        text = self._text(path.text, path.span)
        last = self.steps[-1] if self.steps else LoadRecord("")
        step = LoadRecord(
            path.text, dict(last.defined), last.selected, last.current, last.doubts.copy()
        )
        settings = self._automatic
        self.steps.append(step)
        seen = len(self._seen)
        self._read(step, path.text, text, (), [])
        step.idle = (step.defined, self._automatic, len(self._seen)) == (
            last.defined,
            settings,
            seen,
        )
        return step

    def instance(self, expression: Text) -> Unit | None:
        """A new module that only imports an instance such as `RING{Five}`, if the text is one."""
        if not _INSTANCE.fullmatch(expression.text):
            return None
        name = "".join(expression.text.split()).translate(str.maketrans("{,}", "<;>"))
        source = scan(f"smod {name} is including {expression} . endsm", expression.file)
        unit = Unit(source, source.items[0])
        self._automatic_at[unit] = self._automatic
        self.units.declare(unit)
        return unit

    def _text(self, path: str, span: Span) -> str:
        text = self.files.read(path, span)
        if len(text) > MAX_FILE_CHARACTERS:
            limit = f"{MAX_FILE_CHARACTERS:,} characters"
            raise MaudlinError(f"cannot load {path}: it is over the limit of {limit}", span)
        return text

    def automatic_imports(self, unit: Unit) -> set[Key]:
        """What `set include` and its like made the unit import."""
        return {
            (False, name)
            for objects_only, name in self._automatic_at[unit]
            if not objects_only or unit.item.keyword in ("omod", "oth")
        }

    def _read(
        self,
        step: LoadRecord,
        path: str,
        text: str,
        including: tuple[str, ...],
        directories: list[str],
    ) -> None:
        """`directories` is Maude's stack, whose last entry is the working directory."""
        step.texts[path] = text
        self._seen.add(os.path.realpath(path))
        tokens, items = source = scan(text, path)
        problems, depth = tokens.problems, len(directories)
        directories.append(os.path.dirname(path))
        # A stray statement belongs to the module above it in the file, or else to the one below.
        above: Key | None = None
        strays: list[Message] = []
        for item in items:
            if item.kind == "eof":
                problems = [p for p in problems if p.span and p.span.start < item.span.start]
                break
            if item.kind == "module":
                self._define(step, unit := Unit(source, item))
                above = (unit.is_view, unit.name)
            elif item.keyword in ("cd", "pushd", "popd") and item.kind == "load":
                _change_directory(step, item, directories)
            elif item.kind == "load":
                self._follow(step, item, (*including, os.path.realpath(path)), directories)
            elif item.skipped:
                strays += _skip(step, tokens, item)
            else:
                self._command(step, tokens, item)
            if strays and above:
                step.doubts.altered.setdefault(above, strays[0])
                strays = []
        else:
            if tokens.open_comment:
                start, problem = tokens.open_comment
                _doubt(step, intent_of_comment(text[start:]), problem)
        if strays and step.selected.name:
            step.doubts.altered.setdefault((False, step.selected.name.text), strays[0])
        step.problems += problems
        del directories[depth:]

    def _define(self, step: LoadRecord, unit: Unit) -> None:
        key = (unit.is_view, unit.name)
        if _MODEL_CHECKER & unit.mentions and _MODEL_CHECKER.isdisjoint([key, *step.defined]):
            # Many people name this file on Maude's command line, and not in their model.
            path = os.path.join(runtime.BUNDLED, "model-checker.maude")
            selections = step.selected, step.current
            self._read(step, path, self._text(path, unit.item.span), (), [])
            step.selected, step.current = selections
        known = step.defined.get(key)
        if (
            known is not None
            and (known.item.span, known.words) == (unit.item.span, unit.words)
            and self._automatic_at[known] == self._automatic
        ):
            unit = known
        else:
            if known is not None or key in self.prelude:
                step.redefined.add(key)
            self._automatic_at[unit] = self._automatic
            self.units.declare(unit)
            step.defined[key] = unit
        step.units.append(unit)
        if not unit.is_bundled:
            step.doubts.redefine(key)
        if not unit.is_view:
            step.selected = step.current = Selection(unit.item.name)

    def _follow(
        self, step: LoadRecord, item: Item, including: tuple[str, ...], directories: list[str]
    ) -> None:
        name = item.name.text
        if _FULL_MAUDE.fullmatch(os.path.basename(name)):
            step.full_maude = item.span
            return
        path = find_file(self.files, name, directories[-1])
        step.lookups.append(FileLookup(name, directories[-1], path))
        real = path and os.path.realpath(path)
        if item.keyword == "sload" and real in self._seen:
            return
        if real in including:
            problem = f"`{name}` is being loaded already, so it is not loaded again"
            step.problems.append(Message(problem, item.name.span))
            return
        try:
            if path is None:
                raise self._missing(item.name, directories[-1])
            if len(including) > MAX_LOAD_DEPTH or len(step.lookups) > MAX_FILES_PER_LOAD:
                limit = f"{MAX_FILES_PER_LOAD:,} loads, nested {MAX_LOAD_DEPTH} deep"
                raise MaudlinError(f"`{name}` is skipped: the limit is {limit}", item.name.span)
            text = self._text(path, item.name.span)
        except MaudlinError as error:
            step.problems.append(error.detail)
            if path or not self._has_namesake(name):
                _doubt(step, Intent(loads=True), error.detail)
        else:
            self._read(step, path, text, including, directories)

    def _missing(self, name: Text, directory: str) -> MaudlinError:
        # A path from another machine often ends like one on this.
        endings = (name.text[slash.end() :] for slash in re.finditer("/", name.text))
        near = tuple(end for end in endings if find_file(self.files, end, directory))
        return MaudlinError(f"cannot find the file `{name}`", name.span, near[:1])

    def _has_namesake(self, missing: str) -> bool:
        """Whether the user loaded a file of that name by hand, or it is the model checker's."""
        earlier = {os.path.basename(path) for step in self.steps[:-1] for path in step.texts}
        names = (os.path.basename(missing) + extension for extension in _EXTENSIONS)
        return not earlier.union(_ALWAYS_AVAILABLE).isdisjoint(names)

    def _command(self, step: LoadRecord, tokens: Tokens, item: Item) -> None:
        words = tokens.words[item.first : item.stop]
        if not item.closed:
            problem = "a period is missing here, so Maude would not see what follows"
            step.problems.append(Message(problem, tokens.span(item.stop - 1)))
        if (name := named_module(tokens, item)) and name.text != "FULL-MAUDE":
            key = (False, name.text.partition("{")[0].rstrip())
            if key in step.defined or key in self.prelude:
                step.current = Selection(name)
                if item.keyword == "select":
                    step.selected = step.current
            elif item.keyword == "select":
                step.problems.append(Message(f"there is no module `{name}` to select", name.span))
                _doubt(step, Intent(selects=True), step.problems[-1])
            else:
                doubt = Message(f"there is no module `{name}`", name.span)
                step.current = step.current._replace(doubt=doubt)
        elif setting := _AUTOMATIC_IMPORT.fullmatch(" ".join(words)):
            mode, module, state = setting.groups()
            runtime.interpret(f"set {mode} {module} {state} .\n")
            key = (mode == "oo include", module)
            others = {other: how for other, how in self._automatic.items() if other != key}
            self._automatic = others | ({key: mode} if state == "on" else {})
        elif item.keyword == "set" and _names_an_import(step, words):
            problem = "Maude cannot read this `set` and skips it; write `set include MODULE on .`"
            step.problems.append(Message(problem, item.span))
            step.doubts.imports.append(step.problems[-1])


def _change_directory(step: LoadRecord, item: Item, directories: list[str]) -> None:
    if item.keyword == "popd":
        del directories[max(1, len(directories) - 1) :]
        return
    directory = os.path.normpath(os.path.join(directories[-1], os.path.expanduser(item.name.text)))
    if not os.path.isdir(directory):
        problem = f"there is no directory `{item.name}`, so this is skipped"
        step.problems.append(Message(problem, item.name.span))
    elif item.keyword == "pushd":
        directories.append(directory)
    else:
        directories[-1] = directory


def _skip(step: LoadRecord, tokens: Tokens, item: Item) -> list[Message]:
    """Notes skipped text. Returns its warning if it has a statement that lacks a module."""
    intent, span = intent_of(tokens, item), item.span
    word = item.keyword if item.keyword.isprintable() else ascii(item.keyword)[1:-1]
    problem = f"`{word}` begins no module or command, so this is skipped"
    if item.wrapped and _FULL_MAUDE_EXTENSION.fullmatch(word):
        span = tokens.span(item.first)
        problem = (
            f"`{word}` belongs to an extension of Full Maude, which Maudlin does not run,"
            " so this module is skipped"
        )
    elif item.wrapped and not (intent.statement or intent.defines):
        return []  # a command for Full Maude or for another program that `loop` has started
    elif word in AFTER_PERIOD - END_WORDS:
        problem = f"this `{word}` is outside every module, so it is skipped"
    message = Message(problem, span)
    step.problems.append(message)
    _doubt(step, intent, message)
    words = tokens.words[item.first : item.stop]
    if word.casefold() == "set" and _names_an_import(step, words):
        step.doubts.imports.append(message)
    return [message] if intent.statement else []


def _names_an_import(step: LoadRecord, words: list[str]) -> bool:
    """Whether a `set` that Maude cannot read was meant to import one of the user's modules."""
    return not {"off", "off."}.intersection(words) and any(
        (False, word.removesuffix(".")) in step.defined for word in words
    )


def _doubt(step: LoadRecord, intent: Intent, message: Message) -> None:
    """Marks what the skipped text would have changed, had Maude read it as it looks."""
    if intent.changes_module:
        step.selected = step.selected._replace(doubt=step.selected.doubt or message)
        step.current = step.current._replace(doubt=step.current.doubt or message)
    for key in intent.defines.intersection(step.defined):
        step.doubts.altered.setdefault(key, message)
    for key, unit in step.defined.items() if intent.loads else ():
        if not unit.is_bundled:
            step.doubts.before_load.setdefault(key, message)
