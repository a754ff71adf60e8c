"""What skipped text may have been meant to do, and which modules that puts in doubt.

Maude passes over text that begins no module or command. Most of it is prose or pasted output and
does no harm, but some is a misspelt module, statement, `select` or `load`.
Nothing here imports Maude.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.loading.scanner import AFTER_PERIOD, END_WORDS, Item, Key
from maudlin.grammar.spans import Message
from maudlin.grammar.spelling import similar

_STATEMENT_WORDS = AFTER_PERIOD - END_WORDS
_MISSPELT_STATEMENT = re.compile(r"[^\W\d]\w* .* (?:=>|->|:?=) .* \.")
_LOAD = re.compile(r"(?i)\bs?load \S+(?: \.)?$")
_SELECTION = re.compile(r"(?i)\b(?:select|show \w+) \S+ ?\.$|\bin \S+ :")
_WORD_AND_NAME = re.compile(r"([^\W\d]+) \S+(?: \.)?")
_HIDDEN_MODULE = re.compile(r"(?m)^[ \t(]*+([fso]?(?:mod|th)|view)[ \t]+([^\s{]+)")
_HIDDEN_DIRECTIVE = re.compile(r"(?m)^[ \t]*+(s?load|select)[ \t]")


@dataclass
class Intent:
    """What a piece of skipped text looks like."""

    statement: bool = False  # it has a statement that is in no module
    defines: set[Key] = field(default_factory=set)  # the names in headers of modules and views
    selects: bool = False
    loads: bool = False

    @property
    def changes_module(self) -> bool:
        return self.selects or self.loads


def intent_of(tokens: Tokens, item: Item) -> Intent:
    """Of an item that is `skipped`."""
    words, intent = tokens.words, Intent()
    starts = [
        index
        for index in range(item.first, item.stop)
        if index == item.first or tokens.begins_line(index) or words[index - 1] == "."
    ]
    last_end = max((index for index in starts if _ends_module(words[index])), default=-1)
    in_module, header_start = False, item.first
    for start, stop in pairwise([*starts, item.stop]):
        if in_module:
            in_module, header_start = not _ends_module(words[start]), start
            continue
        if start < last_end and (header := _header(tokens, header_start, start, stop)):
            in_module, is_view = True, "from" in header
            intent.defines |= {(is_view, word) for word in header}
            intent.selects |= not is_view
            continue
        line, header_start = tokens.one_line(start, stop), start
        named = _WORD_AND_NAME.fullmatch(line)
        meant = similar(named[1], ("load", "select"))[:1] if named else ()
        intent.loads |= meant == ("load",) or bool(_LOAD.search(line))
        intent.selects |= meant == ("select",) or bool(_SELECTION.search(line))
        intent.statement |= words[start] in _STATEMENT_WORDS or _is_misspelt_statement(line)
    return intent


def intent_of_comment(hidden: str) -> Intent:
    """Of the text after a comment's `(` that is never closed."""
    defines = {(keyword == "view", name) for keyword, name in _HIDDEN_MODULE.findall(hidden)}
    directives = set(_HIDDEN_DIRECTIVE.findall(hidden))
    selects = "select" in directives or any(not is_view for is_view, _ in defines)
    return Intent(defines=defines, selects=selects, loads=bool(directives - {"select"}))


def _ends_module(word: str) -> bool:
    return word in END_WORDS or word.casefold().startswith("end")


def _is_misspelt_statement(line: str) -> bool:
    return line.endswith(" .") and bool(_MISSPELT_STATEMENT.fullmatch(line))


def _header(tokens: Tokens, previous: int, start: int, stop: int) -> list[str]:
    """The words before an `is`, if a statement follows it. They may be on the line above."""
    for index in range(start, stop):
        if tokens.words[index] == "is" and tokens.word(index + 1) in AFTER_PERIOD:
            return tokens.words[previous if index == start else start : index]
    return []


class Doubts(NamedTuple):
    """Messages about skipped text, by the modules and views that it may have concerned."""

    altered: dict[Key, Message]  # by a statement, an import or a new definition
    before_load: dict[Key, Message]  # a file that was not loaded may have replaced them
    imports: list[Message]  # skipped `set include` commands, which concern every later module

    def copy(self) -> Doubts:
        return Doubts(dict(self.altered), dict(self.before_load), list(self.imports))

    def redefine(self, key: Key) -> None:
        self.altered.pop(key, None)
        self.before_load.pop(key, None)
        if self.imports:
            self.altered[key] = self.imports[0]

    def about(self, keys: Iterable[Key], chosen: Key | None) -> list[Message]:
        """A user who has `chosen` a module by name is not asking for a later file's version."""
        overruled = self.before_load.get(chosen) if chosen else None
        found = (doubts.get(key) for key in keys for doubts in (self.altered, self.before_load))
        return [doubt for doubt in dict.fromkeys(found) if doubt and doubt is not overruled]
