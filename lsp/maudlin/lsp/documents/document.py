"""An open file: its text, its commands, and what has been found out about them."""

from __future__ import annotations

import os
from collections.abc import Hashable
from enum import Enum

from maudlin.engine.commands.context import Context
from maudlin.engine.commands.table import SIGNATURES
from maudlin.engine.session.embedded_checks import find_checks
from maudlin.engine.session.worker.supervisor import Limits
from maudlin.engine.statespace.vocabulary import Vocabulary
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.quatex_syntax.parser import load_quatex
from maudlin.grammar.quatex_syntax.tree import Program
from maudlin.grammar.spans import Position, Span, Text
from maudlin.lsp.documents.answers import Conditions, Memory
from maudlin.lsp.documents.contexts import Walk
from maudlin.lsp.documents.positions import Lines, covers, normalised
from maudlin.lsp.documents.sources import Sources, essence
from maudlin.lsp.documents.steps import Step, carry_over
from maudlin.lsp.documents.worker_queries import ModelReport
from maudlin.lsp.protocol import path_of


class Language(Enum):
    SCRIPT = "maudlin"
    MODEL = "maude"
    QUATEX = "quatex"
    OTHER = "other"  # such as a model in DOT: only its unsaved text matters


_LANGUAGES = {language.value: language for language in Language} | {"multiquatex": Language.QUATEX}


class Document:
    """`path` is the URI itself where that names no file."""

    def __init__(
        self, uri: str, language_id: str, root: str, encoding: str, sources: Sources
    ) -> None:
        path = path_of(uri)
        self.uri = uri
        self.path = path or uri
        self.real_path = os.path.realpath(path) if path else None
        self.directory = os.path.dirname(self.path) if path else root
        extension = os.path.splitext(self.path)[1][1:].lower()
        self.language = _LANGUAGES.get(extension) or _LANGUAGES.get(language_id, Language.OTHER)
        self.version = 0
        self.lines = Lines("", encoding)
        self.steps: list[Step] = []
        self.memory = Memory(sources)
        self.watched: set[str] = set()  # the files that its answers depend on
        self.program = Program()
        self.report = ModelReport()
        self.report_text = ""  # the text that the report is about
        # The last good one of each model, which serves while the model is being edited.
        self.vocabularies: dict[Hashable, Vocabulary] = {}
        self._encoding = encoding
        self._sources = sources

    @property
    def text(self) -> str:
        return self.lines.text

    def edit(self, text: str, version: int) -> None:
        self.lines, self.version = Lines(normalised(text), self._encoding), version
        if self.real_path is not None:
            self._sources.texts[self.real_path] = self.text

    def survey(self) -> None:
        """Reads the commands afresh, and fills in all that needs no worker."""
        if self.language is Language.QUATEX:
            self.watched = set()
            self.program = load_quatex(Text(self.text, self.path), self.directory, self._import)
        steps = carry_over(self.steps, self._parse())
        walk = Walk(self.memory)
        for step in steps:
            walk.enter(step)
            walk.leave(step)
        self.steps = steps

    def _import(self, path: str, span: Span | None) -> str:
        self.watched.add(path)
        return self._sources.read(path, span)

    def _parse(self) -> list[Step]:
        if self.language is Language.SCRIPT:
            commands = parse_script(Text(self.text, self.path), SIGNATURES)
            return [Step(command) for command in commands]
        if self.language is Language.MODEL and self.real_path is not None:
            checks = find_checks(self.text, self.path)
            return [
                Step(
                    each.check,
                    each.commands[:-1],
                    each.overlay and essence(each.overlay, self.path),
                )
                for each in checks
            ]
        return []

    def conditions(
        self, context: Context, limits: Limits, excerpt: str | None = None
    ) -> Conditions:
        excerpts = {self.real_path: excerpt} if self.real_path and excerpt is not None else {}
        assumed = {path: self._sources.fingerprint(path) for path in self.watched}
        overlays = self._sources.overlays(excerpts)
        return Conditions(context, self.directory, overlays, limits, assumed)

    def step_at(self, position: Position) -> Step | None:
        """The command at the position, or else one on its line."""
        spans = [(step, step.command.text.span) for step in self.steps]
        near = [(s, span) for s, span in spans if span.start.line <= position.line <= span.end.line]
        exact = [step for step, span in near if covers(span, position)]
        return exact[0] if exact else near[0][0] if near else None

    def context_at(self, position: Position) -> Context:
        context = Context()
        for step in self.steps:
            span = step.command.text.span
            if span.start.line > position.line:
                break
            context = step.after if span.end.line < position.line else step.context
        return context

    def vocabulary(self, context: Context) -> Vocabulary:
        return self.vocabularies.get(context.selection, Vocabulary())
