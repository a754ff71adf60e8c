"""An open file: its text, its commands, and what has been found out about them."""

from __future__ import annotations

import os
from collections.abc import Hashable
from enum import Enum

from maudlin.engine.commands.context import Context
from maudlin.engine.commands.table import SIGNATURES
from maudlin.engine.session.embedded_commands import find_commands
from maudlin.engine.session.worker.supervisor import Limits
from maudlin.engine.statespace.vocabulary import Vocabulary
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.quatex_syntax.parser import load_quatex
from maudlin.grammar.quatex_syntax.tree import Program
from maudlin.grammar.spans import Position, Span, Text
from maudlin.lsp.documents.answers import AnswerCache, SessionConfig
from maudlin.lsp.documents.contexts import ContextPass
from maudlin.lsp.documents.positions import Lines, normalised
from maudlin.lsp.documents.sources import SourceFiles, without_queries
from maudlin.lsp.documents.steps import DocumentStep, carry_over
from maudlin.lsp.documents.worker_queries import ModelReport
from maudlin.lsp.protocol import path_of


class Language(Enum):
    SCRIPT = "maudlin"
    MODEL = "maude"
    QUATEX = "quatex"
    OTHER = "other"  # such as a model in DOT: only its unsaved text matters


_LANGUAGES = {language.value: language for language in Language} | {"multiquatex": Language.QUATEX}


class Document:
    """An open file. If its URI names no file, `path` is the URI and `real_path` is None."""

    def __init__(
        self, uri: str, language_id: str, root: str, encoding: str, sources: SourceFiles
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
        self.steps: list[DocumentStep] = []
        self.cache = AnswerCache(sources)
        self.watched: set[str] = set()  # the files that its answers depend on
        self.program = Program()
        self.report = ModelReport()
        self.report_text = ""  # the text that the report is about
        # Each model's last good vocabulary, which is used while the model has errors.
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

    def reparse(self) -> None:
        """Parses the commands again, and fills in everything that needs no worker."""
        if self.language is Language.QUATEX:
            self.watched = set()
            self.program = load_quatex(Text(self.text, self.path), self.directory, self._import)
        steps = carry_over(self.steps, self._parse())
        contexts = ContextPass(self.cache)
        for step in steps:
            contexts.enter(step)
            contexts.leave(step)
        self.steps = steps

    def _import(self, path: str, span: Span | None) -> str:
        self.watched.add(path)
        return self._sources.read(path, span)

    def _parse(self) -> list[DocumentStep]:
        if self.language is Language.SCRIPT:
            commands = parse_script(Text(self.text, self.path), SIGNATURES)
            return [DocumentStep(command) for command in commands]
        if self.language is Language.MODEL and self.real_path is not None:
            return [
                DocumentStep(command, setup, overlay and without_queries(overlay, self.path))
                for setup, command, overlay in find_commands(self.text, self.path).runnable
            ]
        return []

    def config(self, context: Context, limits: Limits, excerpt: str | None = None) -> SessionConfig:
        excerpts = {self.real_path: excerpt} if self.real_path and excerpt is not None else {}
        assumed = {path: self._sources.fingerprint(path) for path in self.watched}
        overlays = self._sources.overlays(excerpts)
        return SessionConfig(context, self.directory, overlays, limits, assumed)

    def step_at(self, position: Position) -> DocumentStep | None:
        """The command at the position, or else one on its line."""
        spans = [(step, step.command.text.span) for step in self.steps]
        near = [(s, span) for s, span in spans if span.start.line <= position.line <= span.end.line]
        exact = [step for step, span in near if span.covers(position)]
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
