"""The choices that shape a state space: its explorer, and the reading of a strategy."""

from typing import Literal, NamedTuple

from maudlin.grammar.spans import Text

ExplorerChoice = Literal["auto", "maude", "compiled"]
Merge = Literal["no", "state", "edge"]


class Control(NamedTuple):
    """It has no effect without a strategy."""

    opaque: tuple[Text, ...] = ()  # strategies whose whole run is one step
    full_matchrew: bool = False  # interleave the subterms of `matchrew` in every way
    kleene: bool = False  # an iteration may not go on forever
    purge: bool = True  # leave out the branches on which the strategy fails
    merge: Merge = "no"  # join successors with the same term, or the same term and rule
    labelled: bool = False  # the question depends on which rules fire
    variables: tuple[str, ...] = ()  # it depends on the values of these variables of rules too
