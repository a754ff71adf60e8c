"""The results of highlighting and of completion, for scripts and QuaTEx alike."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Kind(StrEnum):
    COMMENT = auto()
    COMMAND = auto()
    OPTION = auto()
    KEYWORD = auto()
    OPERATOR = auto()
    CONSTANT = auto()
    NUMBER = auto()
    STRING = auto()
    PATH = auto()
    MODULE = auto()
    SETTING = auto()
    DEFINITION = auto()  # a name where `let` or `prop` defines it
    PROPOSITION = auto()
    VARIABLE = auto()
    LABEL = auto()
    FUNCTION = auto()  # of QuaTEx
    PARAMETER = auto()  # of QuaTEx
    UNKNOWN = auto()  # a command or an option that does not exist


class Highlight(NamedTuple):
    start: int
    end: int
    kind: Kind


class CompletionKind(Enum):
    KEYWORD = auto()  # also the name of a command
    OPTION = auto()  # also the name of a setting
    VALUE = auto()
    FILE = auto()
    FOLDER = auto()
    MODULE = auto()
    SORT = auto()
    PROPOSITION = auto()
    DEFINITION = auto()
    VARIABLE = auto()
    OPERATOR = auto()  # of formulas
    FUNCTION = auto()  # an operator of the model, or a function of QuaTEx
    LABEL = auto()
    STRATEGY = auto()


class Completion(NamedTuple):
    """`text` replaces the offsets from `start` to `end`, which is the cursor.

    `snippet`, if not empty, is the same text with placeholders for its arguments, in the syntax of
    the Language Server Protocol.
    """

    text: str
    kind: CompletionKind
    detail: str = ""
    snippet: str = ""
    start: int = 0
    end: int = 0
