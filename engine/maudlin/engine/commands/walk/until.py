"""`simulate --until`: makes runs until one satisfies a formula."""

from __future__ import annotations

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.base.restart import NeedsOtherExplorer
from maudlin.engine.checking.simulation.chain_walker import ChainWalker
from maudlin.engine.checking.simulation.parallel.pools import InProcessPool
from maudlin.engine.checking.simulation.parallel.scheduling import Scheduler
from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.checking.simulation.queries.evaluation import RunEvaluator
from maudlin.engine.checking.simulation.queries.formula_monitor import compile_formula
from maudlin.engine.checking.simulation.sampler import Batch, Sampler
from maudlin.engine.checking.simulation.statistics.estimation import Estimation, Hit, RunLimits
from maudlin.engine.checking.simulation.statistics.stopping_rules import Gaffke
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.scheck.acceleration import acceleration
from maudlin.engine.commands.scheck.witness import route_of_run
from maudlin.engine.reporting.evidence.routes import Route
from maudlin.engine.statespace.runs import TRUTH, Walker
from maudlin.grammar import formulas as f
from maudlin.grammar.spans import Text

# The search gives up after this many runs, or sooner if that could take more steps than this.
MOST_RUNS, MOST_STEPS = 10_000, 2_000_000


class _FirstHit(Estimation):
    def take(self, batch: Batch) -> None:
        super().take(batch)
        if self.first_hit is not None:
            self.open = {}


class RunSearch:
    """Among runs of at most so many steps. A formula about one state may hold in any of them."""

    def __init__(self, request: Request, written: Text, steps: int, continuous: bool) -> None:
        self._request, self._budget, self.steps = request, request.workspace.budget, steps
        formula = request.formula(written)
        query = compile_formula(formula, continuous, self._budget)  # for its errors
        if is_state_formula(formula):
            query = compile_formula(f.Until(f.TRUE, formula), continuous, self._budget)
        cut = (each._replace(body=self._cut_short(each.body)) for each in query.functions)
        self._query = query._replace(functions=tuple(cut))
        # How many runs it may make, and after a search, how many it has needed.
        self.runs = min(MOST_RUNS, MOST_STEPS // max(1, steps))

    def _cut_short(self, node: ir.Node) -> ir.Node:
        if isinstance(node, ir.If):
            return ir.If(node.condition, *map(self._cut_short, node[1:]))
        if isinstance(node, ir.TailCall) and node.next:
            is_early = ir.Operate("<", (ir.Clock("steps"), ir.Const(float(self.steps))))
            return ir.If(is_early, node, ir.Const(0.0))
        return node

    def on_chain(self, walker: ChainWalker, may_compile: bool) -> Route | None:
        faster = acceleration(self._request, walker, self._query) if may_compile else None
        sampler = Sampler(self._query, walker, self._budget, self.steps + 1, faster)
        found = _FirstHit(
            [Gaffke(0.05, None, TRUTH, False)], RunLimits(self.runs, self.runs), False
        )
        scheduler = Scheduler(found, InProcessPool(sampler))
        try:
            scheduler.run(self._budget, lambda: f"{found.runs:,} runs", sampler)
        except NeedsOtherExplorer:
            return self.on_chain(walker, may_compile=False)
        if (hit := found.first_hit) is None:
            return None
        self.runs = hit.run + 1
        return route_of_run(sampler.walker_of(hit.compiled), hit, self._budget)

    def among_seeds(self, walker: Walker) -> Hit | None:
        """The first run of each seed from the walker's on. The hit's `run` is that seed."""
        first, evaluator = (
            walker.seed,
            RunEvaluator(self._query, walker, self._budget, self.steps + 1),
        )
        self.runs = 1 if walker.is_deterministic else self.runs
        walker.require_steps()
        with walker.running():
            for tried in range(self.runs):
                walker.seed = (first + tried) % (1 << 64)
                (value,), (steps,) = walker.checked(lambda: evaluator.run(0, (0,)))
                if value:
                    self.runs = tried + 1
                    return Hit(walker.seed, steps, False)
        return None
