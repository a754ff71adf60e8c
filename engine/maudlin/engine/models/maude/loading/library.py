"""The Maude files of a session, and the models made from their modules."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import maude

from maudlin.engine.base.files import Files
from maudlin.engine.base.restart import NeedsFreshWorker
from maudlin.engine.models.maude.loading.lexer import NOT_UTF_8
from maudlin.engine.models.maude.loading.loader import Loader, LoadRecord, Selection, find_file
from maudlin.engine.models.maude.loading.scanner import CURRENT_MODULE, Key
from maudlin.engine.models.maude.loading.units import Unit, reflected
from maudlin.engine.models.maude.model import MAX_RELATED, MaudeModel
from maudlin.engine.models.maude.runtime import Module, capture_warnings
from maudlin.engine.statespace.vocabulary import Declaration
from maudlin.grammar.spans import MaudlinError, Message, Span, Text
from maudlin.grammar.spelling import similar, unknown

if TYPE_CHECKING:
    from maudlin.engine.statespace.explorer import Explorer

# How many files beside a model are searched for a module that it lacks.
MAX_NEIGHBOURS = 200
_MISSING = re.compile(r"module (\S+) does not exist|could not find a parameter or view (\S+)")
_CONSEQUENCE = re.compile("unable to use module|unusable view")
# Damage that `set lenient on` cannot overlook. After the first, Maude reads outside its tables of
# sorts. After the second, different names or strings may be equal.
_FATAL = re.compile(rf"(left |right )?id operator .* different connected component|{NOT_UTF_8}")


class _LoadedModel(MaudeModel):
    """Joins a module to its explorer, which needs the module and so is imported here."""

    def explorer(self, initial: Text | None) -> Explorer:
        from maudlin.engine.models.maude.explorer import RewriteExplorer

        return RewriteExplorer(self, self.initial_term(initial))


class Library:
    """Every method takes the absolute paths loaded so far, in order, and loads what is new.

    Maude cannot forget a module. So `NeedsFreshWorker` is raised when a file has changed, and
    when `paths` leaves out a loaded file that replaced a module or puts another in its place.
    """

    def __init__(self, files: Files) -> None:
        self.files = files
        self._loader = Loader(files)
        self._warnings: list[list[Message]] = []
        self._modules: dict[str, Module | None] = {}
        self._instances: dict[str, Unit | None] = {}
        self._models: dict[tuple[str, str | None, bool], MaudeModel] = {}

    def load(self, paths: Sequence[Text]) -> list[Message]:
        """Returns the warnings about the last path and the files that it loads."""
        steps = self._loader.steps
        if len(steps) > len(self._warnings):  # the last load did not finish
            raise NeedsFreshWorker
        for index, (path, step) in enumerate(zip(paths, steps, strict=False)):
            if path.text != step.path and all(later.idle for later in steps[index:]):
                del steps[index:], self._warnings[index:]
            elif path.text != step.path or self._changed(step):
                raise NeedsFreshWorker
        if 0 < len(paths) < len(steps):
            needed = self._loader.prelude.union(steps[len(paths) - 1].defined)
            if any(step.redefined & needed for step in steps[len(paths) :]):
                raise NeedsFreshWorker
        for path in paths[len(steps) :]:
            step = self._loader.load(path)
            self._forget(step)
            if (name := step.selected.name) and (False, name.text) in step.defined:
                self._flattened(step, name.text)
            self._warnings.append(step.warnings())
        return list(self._warnings[len(paths) - 1]) if paths else []

    def all_warnings(self, paths: Sequence[Text]) -> list[Message]:
        """As `load`, with the warnings that Maude gives only when each module is first used."""
        step = self._last(paths)
        for unit in step.units:
            if not unit.is_view:
                self._flattened(step, unit.name)
        return step.warnings()

    def sources(self, paths: Sequence[Text]) -> tuple[str, ...]:
        """Every file that was read."""
        self.load(paths)
        steps = self._loader.steps[: len(paths)]
        return tuple(dict.fromkeys(path for step in steps for path in step.texts))

    def modules(self, paths: Sequence[Text]) -> tuple[Declaration, ...]:
        """The modules that the files define. The `sort` of each is its keyword."""
        return tuple(
            Declaration(unit.name, sort=unit.item.keyword, span=unit.item.name.span)
            for unit in self._last(paths).defined.values()
            if not unit.is_view
        )

    def resolve_path(self, path: Text, directory: str) -> str:
        """The file that `load PATH` means in the directory."""
        if found := find_file(self.files, path.text, directory):
            return found
        wanted = os.path.join(directory, os.path.expanduser(path.text))
        if os.path.isdir(wanted):
            raise MaudlinError(f"`{path}` is a directory, not a Maude file", path.span)
        if os.path.exists(wanted):
            raise MaudlinError(f"`{path}` is not a plain file; save the model in one", path.span)
        folder, name = os.path.split(path.text)
        try:
            near = similar(name, os.listdir(os.path.dirname(wanted)))
        except (OSError, ValueError):
            near = ()
        suggestions = tuple(os.path.join(folder, other) for other in near)
        raise MaudlinError(f"cannot find the file `{path}`", path.span, suggestions)

    def model(
        self, paths: Sequence[Text], module: Text | None, metamodule: Text | None, lenient: bool
    ) -> MaudeModel:
        """The same object for the same module, so that its state spaces are reused."""
        step = self._last(paths)
        name, doubt = step.selected if module is None else Selection(module)
        if module is not None and module.text == CURRENT_MODULE:
            name, doubt = step.current
        if name is None:
            raise MaudlinError(
                "no module is loaded; `load` a file that defines one",
                paths[-1].span if paths else None,
                related=tuple(step.problems),
            )
        if instance := self._instance(name):
            step = replace(step, defined={**step.defined, (False, name.text): instance})
        keys = [*step.defined, *self._loader.prelude]
        if (False, name.text) not in keys:
            raise unknown("module", name, [other for is_view, other in keys if not is_view])
        by_hand = module is not None and module.file not in step.texts
        refusal = self._refusal(step, Selection(name, doubt), metamodule, by_hand)
        model = self._cached(step, name, metamodule, overlooking=False)
        if lenient and (model.damage or refusal):
            model = self._cached(step, name, metamodule, overlooking=True)
        model.refusal = refusal
        model.lenient = lenient
        return model

    def _refusal(
        self, step: LoadRecord, selection: Selection, metamodule: Text | None, by_hand: bool
    ) -> Message | None:
        """The error for a module that skipped text may have been meant to change or to replace."""
        name, doubt = selection
        key, doubts = (False, str(name)), step.doubts
        if doubt is not None:
            problem = f"{name} may not be the module that was meant: {doubt.message}"
            return doubt._replace(message=f"{problem}; mend that, or choose with `module NAME`")
        if not (doubts.altered or doubts.before_load):
            return None
        roots = [key, *reflected(" ".join(str(metamodule or "").split()))]
        used = [(unit.is_view, unit.name) for unit in self._closure(step, roots)]
        if not (found := doubts.about(used, key if by_hand else None)):
            return None
        return found[0]._replace(
            message=f"{name} may not be the module as written: {found[0].message};"
            " mend that, or `set lenient on` to go on without it",
            related=tuple(found[1:MAX_RELATED]),
        )

    def _instance(self, name: Text) -> Unit | None:
        if name.text not in self._instances:
            self._instances[name.text] = self._loader.instance(name)
        return self._instances[name.text]

    def _cached(
        self, step: LoadRecord, name: Text, metamodule: Text | None, overlooking: bool
    ) -> MaudeModel:
        """Overlooking damage takes a model of its own, or its spaces would outlive the setting."""
        key = (name.text, metamodule.text if metamodule else None, overlooking)
        if key not in self._models:
            if metamodule:
                model = self._lowered(step, self._cached(step, name, None, False), metamodule)
            else:
                model = self._model(step, name)
            self._models[key] = model
        return self._models[key]

    def _last(self, paths: Sequence[Text]) -> LoadRecord:
        self.load(paths)
        return self._loader.steps[len(paths) - 1] if paths else LoadRecord("")

    def _changed(self, step: LoadRecord) -> bool:
        try:
            if any(self.files.read(path) != text for path, text in step.texts.items()):
                return True
        except MaudlinError:
            return True
        return any(find_file(self.files, *lookup[:2]) != lookup.found for lookup in step.lookups)

    def _forget(self, step: LoadRecord) -> None:
        """Drops the modules that the step changed, or may have mended."""
        for name, module in list(self._modules.items()):
            stale = self._instances.pop(name, None) or module is None
            if stale or not step.redefined.isdisjoint(self._loader.prelude):
                del self._modules[name]
            elif step.redefined:
                used = self._closure(step, [(False, name)])
                if any((unit.is_view, unit.name) in step.redefined for unit in used):
                    del self._modules[name]
        self._models = {
            (name, meta, overlooking): model
            for (name, meta, overlooking), model in self._models.items()
            if name in self._modules and not (meta and step.redefined)
        }

    def _closure(self, step: LoadRecord, keys: Iterable[Key]) -> list[Unit]:
        """The units with those names and all that they depend on, the prelude apart."""
        found: dict[Key, Unit] = {}
        pending = list(keys)
        while pending:
            key = pending.pop()
            if key not in found and (unit := step.defined.get(key)):
                found[key] = unit
                pending += sorted(unit.mentions | self._loader.automatic_imports(unit))
        return list(found.values())

    def _flattened(self, step: LoadRecord, name: str) -> Module | None:
        if name not in self._modules:
            unit, module = step.defined.get((False, name)), None
            damage = _damage(self._closure(step, [(False, name)]))
            if (unit is None or unit.declared) and not any(_FATAL.match(d.message) for d in damage):
                module, warnings = capture_warnings(maude.getModule, unit.name if unit else name)
                self._loader.units.place(warnings, unit)
            self._modules[name] = module
        return self._modules[name]

    def _model(self, step: LoadRecord, name: Text) -> MaudeModel:
        module = self._flattened(step, name.text)
        if unit := self._instances.get(name.text):  # its own text is written nowhere
            unit.warnings = {
                w._replace(span=name.span): grave for w, grave in unit.warnings.items()
            }
        units = self._closure(step, [(False, name.text)])
        # The prelude's own imports are not known, and a file may have replaced one of them.
        for key in sorted(self._loader.prelude.intersection(step.defined)):
            replacing = self._closure(step, [key])
            if _damage(replacing) and (module is None or self._has_part(module, replacing[0])):
                units += replacing
        if module is None:
            raise self._unusable(step, name, units)
        return _LoadedModel(name.text, module, self._loader.units, _damage(units))

    def _has_part(self, module: Module, unit: Unit) -> bool:
        parts = (*module.getSorts(), *module.getSymbols())
        return any(self._loader.units.owner(part.getLineNumber()) is unit for part in parts)

    def _unusable(self, step: LoadRecord, name: Text, units: list[Unit]) -> MaudlinError:
        damage = set(_damage(units))
        causes = [warning for unit in reversed(units) for warning in unit.warnings]
        causes = [cause for cause in causes if not _CONSEQUENCE.match(cause.message)] or causes
        causes.sort(key=lambda cause: (not _MISSING.match(cause.message), cause not in damage))
        causes.sort(key=lambda cause: not cause.message.startswith("only Full Maude"))
        if causes and (missing := _MISSING.match(causes[0].message)):
            causes[0] = self._with_advice(step, causes[0], missing[1] or missing[2])
            for loaded in self._loader.steps:
                causes += loaded.problems
                if loaded.full_maude:
                    reason = "Full Maude is not loaded, so its own modules cannot be imported"
                    causes.append(Message(reason, loaded.full_maude))
        if not causes:
            return MaudlinError(f"Maude cannot use the module {name}", name.span)
        span: Span = causes[0].span or name.span
        problem = f"Maude cannot use the module {name}: {causes[0].message}"
        return MaudlinError(problem, span, causes[0].suggestions, tuple(causes[1:MAX_RELATED]))

    def _with_advice(self, step: LoadRecord, missing: Message, name: str) -> Message:
        """Projects often leave it to their user to load the files in order."""
        header = re.compile(rf"\b(?:[fso]?(?:mod|th)|view)\s+{re.escape(name)}\s*(?:is|from|{{)")
        folder = os.path.dirname(missing.span.file if missing.span else "")
        for path in sorted(glob.glob(os.path.join(glob.escape(folder), "*.maude")))[
            :MAX_NEIGHBOURS
        ]:
            with suppress(MaudlinError):
                if path not in step.texts and header.search(self.files.read(path)):
                    advice = f"load {os.path.basename(path)} first, which defines it"
                    return missing._replace(message=f"{missing.message}; {advice}")
        near = similar(name, [other for _, other in (*step.defined, *self._loader.prelude)])
        advice = "load the file that defines it first"
        return missing._replace(message=f"{missing.message}; {advice}", suggestions=near)

    def _lowered(self, step: LoadRecord, host: MaudeModel, text: Text) -> MaudeModel:
        term = host.parse_term(text)
        _, reducing = capture_warnings(term.reduce)
        units = self._loader.units.place(reducing, None)
        module, warnings = capture_warnings(maude.downModule, term)
        if module is None and host.module.findSort("Module") is None:
            raise MaudlinError(f"{host.name} must import META-LEVEL for this", text.span)
        if module is None:
            reasons = tuple(Message(" ".join(warning.split())) for warning in warnings)
            raise MaudlinError(
                f"this is not the metarepresentation of a module: it reduces to {host.brief(term)}",
                text.span,
                related=reasons,
            )
        units += self._closure(step, reflected(" ".join(text.text.split())))
        damage = list(dict.fromkeys(host.damage + _damage(units)))
        damage += [Message(" ".join(w.split()), text.span) for w in warnings if "is bound" in w]
        return _LoadedModel(str(module), module, self._loader.units, damage)


def _damage(units: Iterable[Unit]) -> list[Message]:
    """What is wrong in a module, and in all that it depends on. Imports come first, as causes."""
    return [message for unit in reversed(dict.fromkeys(units)) for message in unit.damage]
