"""The prompt for a capable terminal, on prompt_toolkit."""

from __future__ import annotations

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import ColorDepth

from maudlin.engine import Session
from maudlin.grammar.spelling import did_you_mean
from maudlin.repl.prompt.completer import CommandCompleter
from maudlin.repl.prompt.entries import CONTINUATION, PROMPT, awaits_more
from maudlin.repl.prompt.highlighting import CommandLexer, visible_errors
from maudlin.repl.prompt.history import PrivateHistory
from maudlin.repl.prompt.status import status
from maudlin.repl.prompt.vocabulary import VocabularyCache
from maudlin.repl.terminal import Stream

MENU_HEIGHT = 6
INDENT = "  "


class LineEditor:
    def __init__(self, session: Session, stream: Stream) -> None:
        self._session = session
        self._stream = stream
        self._vocabulary = VocabularyCache(session, lambda: self._prompt.app.invalidate())
        self._prompt: PromptSession[str] = PromptSession(
            [("bold ansiblue", PROMPT)],
            multiline=True,
            prompt_continuation=self._continuation,
            lexer=CommandLexer(),
            completer=ThreadedCompleter(CommandCompleter(session, self._vocabulary, stream)),
            reserve_space_for_menu=MENU_HEIGHT,
            history=PrivateHistory(),
            # With no colour, a suggestion could not be told from what was typed.
            auto_suggest=AutoSuggestFromHistory() if stream.coloured else None,
            bottom_toolbar=self._status_bar,
            key_bindings=_key_bindings(),
            enable_suspend=True,
            color_depth=None if stream.coloured else ColorDepth.MONOCHROME,
            include_default_pygments_style=False,
        )

    def read(self) -> str:
        """One entry. Raises `EOFError` at Ctrl-D and `KeyboardInterrupt` at Ctrl-C."""
        self._vocabulary.resume()
        try:
            return self._prompt.prompt()
        finally:
            self._vocabulary.pause()

    def _continuation(self, width: int, line: int, wraps: int) -> StyleAndTextTuples:
        return [("ansiblue", "" if wraps else CONTINUATION)]

    def _status_bar(self) -> StyleAndTextTuples:
        width, shown = self._stream.width - 1, self._stream.shown
        if found := visible_errors(self._prompt.default_buffer.text):
            advice = f"; {did_you_mean(found[0].suggestions)}" if found[0].suggestions else ""
            pieces = [("bold", (found[0].message.partition("\n")[0] + advice)[: width - 1])]
        else:
            pieces = status(self._session.context, self._vocabulary.latest.module, width)
        return [("", " "), *((style, shown(text)) for style, text in pieces)]


def _key_bindings() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus(DEFAULT_BUFFER))
    def enter(event: KeyPressEvent) -> None:
        buffer, waiting = event.current_buffer, event.app.key_processor.input_queue
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif waiting and waiting[0].data in (" ", "\t"):
            buffer.insert_text("\n")  # an indented line, pasted by a terminal that does not say so
        elif awaits_more(buffer.text):
            buffer.insert_text("\n" if waiting else "\n" + INDENT)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter", filter=has_focus(DEFAULT_BUFFER))
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n" + INDENT)

    return keys
