"""The completion menu."""

from __future__ import annotations

from collections.abc import Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from maudlin.engine import Session
from maudlin.repl.prompt.highlighting import MAX_COLOURED
from maudlin.repl.prompt.vocabulary import VocabularyCache
from maudlin.repl.terminal import Stream


class CommandCompleter(Completer):
    """Completes commands. It may wait for the worker, so it must run in a thread."""

    def __init__(self, session: Session, vocabulary: VocabularyCache, stream: Stream) -> None:
        self._session = session
        self._vocabulary = vocabulary
        self._stream = stream

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        from maudlin.engine.session.completion import complete

        asked, cursor = event.completion_requested, document.cursor_position
        # Without Tab, the menu opens only in the middle of a word.
        if len(document.text) > MAX_COLOURED or not (asked or _in_word(document)):
            return
        vocabulary = self._vocabulary.current()
        session, shown = self._session, self._stream.shown
        for found in complete(
            document.text, cursor, session.context, vocabulary, session.directory
        ):
            if asked or (
                found.start < cursor and found.text != document.text[found.start : cursor]
            ):
                yield Completion(
                    found.text, found.start - cursor, shown(found.text), shown(found.detail)
                )


def _in_word(document: Document) -> bool:
    before = document.text_before_cursor
    return before[-1:].isalpha() or before.endswith(("--", "/"))
