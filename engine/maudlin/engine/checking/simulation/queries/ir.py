"""The intermediate representation of queries: functions of numbers that make only tail calls.

QuaTEx and path formulas both compile to it. `evaluation` runs it on one run at a time, and
`lockstep` on arrays of runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.statespace.runs import ClosedRegion, Observable
from maudlin.grammar.spans import Span


class Const(NamedTuple):
    value: float


class Parameter(NamedTuple):
    place: int


class Observe(NamedTuple):
    observable: Observable


class Clock(NamedTuple):
    """`time` is when the run entered its state, and `exit` when it will leave it."""

    reading: Literal["steps", "time", "exit"]


class ObserveComputed(NamedTuple):
    """An observation that is known only once `code` has a value."""

    code: Node
    meaning: Callable[[float], Observe | Clock]


class PureCall(NamedTuple):
    """A pure function, which is called once for each distinct tuple of operands among many runs."""

    function: Callable[..., float]
    operands: tuple[Node, ...]


class Operate(NamedTuple):
    """QuaTEx's operators. `&&` and `||` give the last operand that they evaluate."""

    operator: str
    operands: tuple[Node, ...]
    span: Span | None = None


class If(NamedTuple):
    condition: Node
    then: Node
    otherwise: Node


class TailCall(NamedTuple):
    """A call, which is made in the run's next state if `next`."""

    function: int
    arguments: tuple[Node, ...]
    next: bool


class DiscardRun(NamedTuple):
    """The run gives no sample. Like a call, it stands only in tail position."""


Node = (
    Const
    | Parameter
    | Observe
    | Clock
    | ObserveComputed
    | PureCall
    | Operate
    | If
    | TailCall
    | DiscardRun
)


class Procedure(NamedTuple):
    name: str
    body: Node
    span: Span | None = None


class PendingCall(NamedTuple):
    """A function, by its index, with values for its parameters."""

    function: int
    arguments: tuple[float, ...]


class AlmostSureCheck(Protocol):
    """Tells what a run that is confined to a region will give, without finishing it."""

    # Whether runs are likely to need this, so that it is worth asking early.
    eager: bool

    def outcomes(self, call: PendingCall, region: ClosedRegion) -> NDArray[np.float64]:
        """For each of the region's states, the almost sure value of the call; NaN if none is."""


class CompiledQuery(NamedTuple):
    """Each of the `starts` is a quantity to estimate. If not `timed`, none reads the time."""

    functions: tuple[Procedure, ...]
    starts: tuple[PendingCall, ...]
    timed: bool
    almost_sure: AlmostSureCheck | None = None
    # The same query without its running sum, which would keep any call from recurring.
    skeleton: CompiledQuery | None = None

    @property
    def takes_steps(self) -> bool:
        """Whether some quantity may go on to a next state."""
        called = list({start.function for start in self.starts})
        for function in called:
            for node in tails(self.functions[function].body):
                if isinstance(node, TailCall) and node.next:
                    return True
                if isinstance(node, TailCall) and node.function not in called:
                    called.append(node.function)
        return False

    @property
    def first_checkpoint(self) -> int:
        """After this many steps, and each doubling of them, a run's closed region is looked for."""
        return 8 if self.almost_sure is not None and self.almost_sure.eager else 1024


def tails(node: Node) -> Iterator[Node]:
    """The nodes in tail position, which are left when each `If` has chosen a branch."""
    pending = [node]
    while pending:
        if isinstance(node := pending.pop(), If):
            pending += (node.then, node.otherwise)
        else:
            yield node
