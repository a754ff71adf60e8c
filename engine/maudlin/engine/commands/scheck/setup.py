"""From a `scheck` command to what makes its samples and what judges them. Nothing runs yet."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from math import nan
from typing import Any, NamedTuple

from maudlin.engine.checking.simulation.chain_walker import ChainWalker, Spaces
from maudlin.engine.checking.simulation.machine import Machine
from maudlin.engine.checking.simulation.observations import read_observation
from maudlin.engine.checking.simulation.reachable import reachable_bounds
from maudlin.engine.checking.simulation.sampler import Sampler
from maudlin.engine.checking.simulation.statistics.estimation import SMALLEST_BLOCK, Schedule
from maudlin.engine.checking.simulation.statistics.intervals import Default, Rule, Test, make_rule
from maudlin.engine.checking.simulation.statistics.ranges import ANY, TRUTH, bounds_of
from maudlin.engine.checking.simulation.tables import Tables
from maudlin.engine.checking.simulation.walker import Walker
from maudlin.engine.checking.temporal.vacuity import no_rule_fires
from maudlin.engine.commands.options import given
from maudlin.engine.commands.pcheck.assign import method_for, method_of, weights_of
from maudlin.engine.commands.pcheck.specs import ASSIGN
from maudlin.engine.commands.pcheck.unsupported import (
    object_to_random,
    pass_over_fairness,
    uses_random,
)
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.scheck import specs as options
from maudlin.engine.commands.scheck.results import Estimate
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method
from maudlin.grammar.formulas import Formula, Probability
from maudlin.grammar.quatex_syntax import tree as quatex
from maudlin.grammar.spans import MaudlinError, Message, Span, Text

NO_ESTIMATE = Estimate(nan, nan, nan, nan, 0)


class Quantity(NamedTuple):
    """`blank` is its estimate without the numbers."""

    rule: Rule
    blank: Estimate


class Simulation:
    def __init__(self, request: Request, seed: int) -> None:
        self._request, self.seed = request, seed
        least, most = request.option(options.NSIMS)
        least = min(SMALLEST_BLOCK, most or SMALLEST_BLOCK) if least is None else max(1, least)
        self.schedule = Schedule(least, most, request.option(options.BLOCK))
        self._read: list[str] = []
        source = _quatex_source(request, self._text)
        self._constants = {
            name: number
            for value in given(request.command, options.DEFINE)
            for name, number in options.DEFINE.read(value).items()
        }
        query = self._program(*source) if source else request.formula(request.argument)
        asked = method_of(request)
        self.method = asked or _default_method(request)
        self.walker, example = _walker(request, self.method, asked is not None, seed)
        pass_over_fairness(request)
        self.quantities: list[Quantity] = []
        if isinstance(query, quatex.Program):
            machine = self._queries(query, example)
        else:
            machine = self._formula(query)
        self._machine = machine
        if machine.steps:
            self.walker.require_steps()
        max_steps = request.option(options.MAX_STEPS)
        self.sampler = Sampler(machine, self.walker, request.workspace.budget, max_steps)
        # A formula with time bounds may ask how long the run stays in its first state.
        self.fixed_start = not (self.walker.random_start or (machine.judge and machine.timed))

    def bound_by_states(self) -> None:
        """Gives the quantities that the query does not bound the bounds of the reachable states."""
        rules = [quantity.rule for quantity in self.quantities]
        wanted = [n for n, r in enumerate(rules) if isinstance(r, Default) and not r.is_bounded]
        if wanted and isinstance(self.walker, ChainWalker):
            starts = [self._machine.starts[n] for n in wanted]
            found = reachable_bounds(self._machine, starts, self.walker.shared)
            for n, (low, high) in zip(wanted, found, strict=True):
                bounds = max(low, rules[n].bounds[0]), min(high, rules[n].bounds[1])
                self.quantities[n] = self.quantities[n]._replace(
                    rule=replace(rules[n], bounds=bounds)
                )

    def idle_warnings(self) -> list[Message]:
        """A warning if no rule ever fires."""
        space = self.walker.space()
        return [] if space is None else no_rule_fires(space)

    def _text(self, path: str, span: Span) -> str:
        self._read.append(path)
        return self._request.workspace.files.read(path, span)

    def texts(self) -> dict[str, str]:
        """The text of every file that the command depends on, but for Maude's own library."""
        request, paths = self._request, [*self._read]
        paths += [path.text for path in request.context.files]
        if request.model.is_maude:
            from maudlin.engine.models.maude.runtime import BUNDLED

            sources = request.workspace.library.sources(request.context.files)
            paths += [path for path in sources if os.path.dirname(path) != BUNDLED]
        written = request.option(ASSIGN) or request.context.method
        if written and written.text.startswith("@"):
            paths.append(request.path(written.slice(1)))
        return {path: request.workspace.files.read(path) for path in paths}

    def _program(self, source: Text, directory: str) -> quatex.Program:
        from maudlin.grammar.quatex_syntax.checks import errors
        from maudlin.grammar.quatex_syntax.parser import load_quatex

        program = load_quatex(source, directory, self._text)
        if found := errors(program, self._constants):
            first = found[0]
            raise MaudlinError(*first._replace(related=(*first.related, *found[1:10])))
        if not program.queries:
            raise MaudlinError("there is no query here; add `eval E[ … ] ;`")
        return program

    def _queries(self, program: quatex.Program, example: Any) -> Machine:
        from maudlin.engine.checking.simulation.quatex import quatex_machine

        request, model = self._request, self._request.model
        machine, instances = quatex_machine(
            program,
            self._constants,
            lambda text: read_observation(text, model, request.context.definitions, example),
            numbered=self.method.source == "pmaude",
        )
        stated = request.option(options.RANGE)
        for (query, value, delta), start in zip(instances, machine.starts, strict=True):
            request.workspace.budget.tick()
            low, high = bounds_of(machine, start)
            low, high = max(low, stated[0]), min(high, stated[1])
            if low > high:
                raise MaudlinError("no sample of this query can lie in `--range`", query.text.span)
            bounds = TRUTH if low >= 0 and high <= 1 and stated == ANY else (low, high)
            rule = self._rule(bounds, query.text, delta, query.method)
            parameters = ((query.sweep.variable.text, value),) if query.sweep else ()
            self._add(rule, query.text, query=start.function, parameters=parameters)
        return machine

    def _formula(self, formula: Formula) -> Machine:
        from maudlin.engine.checking.simulation.monitor import formula_machine

        request = self._request
        rule = self._rule(TRUTH, request.argument)
        if isinstance(formula, Probability):
            if written := given(request.command, options.SMETHOD):
                problem = "a bound has its own sequential test; leave out `P` to use this method"
                raise MaudlinError(problem, written[-1].span)
            rule = Test(rule.alpha, rule.delta, TRUTH, True, bound=formula.bound)
            formula = formula.operand
        self._add(rule, request.argument)
        return formula_machine(formula, self.method.kind == "ctmc", request.workspace.budget)

    def _rule(
        self,
        bounds: tuple[float, float],
        text: Text,
        delta: float | None = None,
        method: Text | None = None,
    ) -> Rule:
        option = self._request.option
        delta = delta or option(options.DELTA)
        plain = Default(option(options.ALPHA), delta, bounds, not self.schedule.fixed, text.span)
        chosen = option(options.SMETHOD) if method is None else options.SMETHOD.read(method)
        return make_rule(*chosen, plain)

    def _add(self, rule: Rule, text: Text, **identity: Any) -> None:
        name = " ".join(text.text.split())
        self.quantities.append(
            Quantity(rule, NO_ESTIMATE._replace(name=name, span=text.span, **identity))
        )


def _quatex_source(request: Request, read: Callable[[str, Span], str]) -> tuple[Text, str] | None:
    """The QuaTEx and the directory of its imports, or None if the argument is a formula."""
    argument, files = request.argument, request.workspace.files
    named = argument.text.strip("\"'").lower().endswith(quatex.EXTENSIONS)
    if not named and quatex.is_quatex(argument.text):
        return argument, request.directory
    if not named and not re.fullmatch(r"[\w./~+@-]+|\"[^\"\n]+\"", argument.text):
        return None
    path = request.path(argument)
    if not named:
        # A proposition keeps its meaning when a file has the same name.
        defined = any(one.name.text == argument.text for one in request.context.definitions)
        found = [path + end for end in ("", *quatex.EXTENSIONS) if files.exists(path + end)]
        if not found or defined or request.model.declares(argument.text):
            return None
        path = found[0]
    return Text(read(path, argument.span), path), os.path.dirname(path)


def _default_method(request: Request) -> Method:
    """`step` under a strategy whose runs are random, and otherwise what `pcheck` would take."""
    if request.context.strategy is not None and _draws(request):
        return Method("step")
    return method_for(request)


def _draws(request: Request) -> bool:
    """Whether the strategy has weights, or the system calls `random`."""
    from maudlin.engine.models.maude.strategies.program import Program

    strategy = request.context.strategy
    weighted = strategy is not None and Program.of(request.model, strategy).analysis.weighted  # type: ignore[arg-type]
    return weighted or uses_random(request)


def _walker(request: Request, method: Method, asked: bool, seed: int) -> tuple[Walker, Any]:
    """What makes the runs, and a term of the kind of their states."""
    if method.kind == "mdp":
        raise MaudlinError(
            f"`{method.name}` leaves choices free, and a simulation cannot make them; use"
            f" `--assign {method.source}`, or `pcheck` for the best and the worst case"
        )
    if method.simulation_only:
        return _term_walker(request, method, asked, seed)
    object_to_random(request, method, asked)
    model, weights = request.model, weights_of(request, method)
    explorer = weights.space.explorer
    if len(explorer.initial) != 1:
        raise MaudlinError("a simulation needs a model with exactly one initial state")

    def explore(term: Any) -> StateSpace:
        from maudlin.engine.models.maude.explorer import RewriteExplorer

        return StateSpace(RewriteExplorer(model, term))  # type: ignore[arg-type]

    plain = model.is_maude and request.context.strategy is None
    timed = method.source != "strategy" or method.kind == "ctmc"
    spaces = Spaces(explore, request.workspace.forget_systems) if plain else None
    walker = ChainWalker(Tables.of(weights), seed, timed, spaces)
    return walker, explorer.term(explorer.initial[0])


def _term_walker(request: Request, method: Method, asked: bool, seed: int) -> tuple[Walker, Any]:
    from maudlin.engine.checking.simulation.rewriting import stepping_walker
    from maudlin.engine.models.maude.model import MaudeModel

    model, initial, strategy = request.model, request.context.initial, request.context.strategy
    if not isinstance(model, MaudeModel):
        raise MaudlinError(f"`{method.name}` needs a Maude model")
    if method.source == "pmaude" and strategy is not None:
        request.warnings.append(Message("`pmaude` ignores the strategy", strategy.span))
    if method.source != "strategy-fast":
        walker = stepping_walker(model, method.source, initial, strategy, seed, ordered=asked)
    elif strategy is None:
        raise MaudlinError("`strategy-fast` needs a strategy; set one with `strategy EXPR`")
    else:
        from maudlin.engine.checking.simulation.strategic import FastStrategyWalker

        control, budget = request.control(), request.workspace.budget
        walker = FastStrategyWalker(model, initial, seed, strategy, control, budget)
    if method.source == "step" and not _draws(request):
        problem = (
            "nothing is random under `step`, where Maude always takes its first choice;"
            " `--assign uniform` makes the choices at random"
        )
        request.warnings.append(Message(problem, request.command.name.span))
    return walker, walker.example
