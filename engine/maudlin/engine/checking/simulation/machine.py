"""What queries compile to: functions of numbers that call each other in tail position.

QuaTEx and path formulas both become a `Machine`. `stepwise` runs one on a single run at a time,
and `lockstep` on arrays of runs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from maudlin.grammar.spans import Span

if TYPE_CHECKING:
    from maudlin.engine.checking.simulation.observations import Observation
    from maudlin.engine.checking.simulation.walker import Region


class Constant(NamedTuple):
    value: float


class Argument(NamedTuple):
    place: int


class Reading(NamedTuple):
    observation: Observation


class Clock(NamedTuple):
    """`time` is when the run entered its state, and `exit` when it will leave it."""

    hand: Literal["steps", "time", "exit"]


class ChosenReading(NamedTuple):
    """An observation that is known only once `code` has a value."""

    code: Node
    meaning: Callable[[float], Reading | Clock]


class Lookup(NamedTuple):
    """A pure function, which is called once for each distinct tuple of operands among many runs."""

    function: Callable[..., float]
    operands: tuple[Node, ...]


class Operation(NamedTuple):
    """QuaTEx's operators. `&&` and `||` give the last operand that they evaluate."""

    operator: str
    operands: tuple[Node, ...]
    span: Span | None = None


class Choice(NamedTuple):
    condition: Node
    then: Node
    otherwise: Node


class Jump(NamedTuple):
    """A call, in the run's next state if `next`. Like `Drop`, it stands only in tail position."""

    function: int
    arguments: tuple[Node, ...]
    next: bool


class Drop(NamedTuple):
    """The run gives no sample."""


Node = (
    Constant
    | Argument
    | Reading
    | Clock
    | ChosenReading
    | Lookup
    | Operation
    | Choice
    | Jump
    | Drop
)


class Function(NamedTuple):
    name: str
    body: Node
    span: Span | None = None


class Call(NamedTuple):
    """A function, by its index, with values for its parameters."""

    function: int
    arguments: tuple[float, ...]


class Judge(Protocol):
    """Tells what a run that is confined to a region will give, without finishing it."""

    # Whether runs are likely to need this, so that it is worth asking early.
    eager: bool

    def fates(self, call: Call, region: Region) -> Sequence[float]:
        """For each of the region's states, the almost sure value of the call; NaN if none is."""


class Machine(NamedTuple):
    """Each of the `starts` is a quantity to estimate. If not `timed`, none reads the time."""

    functions: tuple[Function, ...]
    starts: tuple[Call, ...]
    timed: bool
    judge: Judge | None = None

    @property
    def steps(self) -> bool:
        """Whether some quantity may go on to a next state."""
        called = {start.function for start in self.starts}
        tails = [self.functions[function].body for function in called]
        for node in tails:
            if isinstance(node, Choice):
                tails += (node.then, node.otherwise)
            elif isinstance(node, Jump):
                if node.next:
                    return True
                if node.function not in called:
                    called.add(node.function)
                    tails.append(self.functions[node.function].body)
        return False

    @property
    def first_checkpoint(self) -> int:
        """After this many steps, and after each doubling, a run is tested for being stuck."""
        return 8 if self.judge is not None and self.judge.eager else 1024
