"""`scheck`."""

from __future__ import annotations

import os
from contextlib import ExitStack
from functools import partial

from maudlin.engine.base.budget import Interrupted
from maudlin.engine.base.files import replacing
from maudlin.engine.base.results import count
from maudlin.engine.base.spreadsheets import write_csv
from maudlin.engine.checking.simulation.parallel.pools import Alone, Forks, cores
from maudlin.engine.checking.simulation.parallel.scheduling import Scheduler
from maudlin.engine.checking.simulation.statistics.estimation import Estimation
from maudlin.engine.checking.simulation.statistics.intervals import Default, Test
from maudlin.engine.commands.options import HERE, OUTPUT
from maudlin.engine.commands.request import Job, Request
from maudlin.engine.commands.scheck import specs as options
from maudlin.engine.commands.scheck.results import Estimate, Estimates, TestedBound
from maudlin.engine.commands.scheck.setup import Simulation
from maudlin.engine.commands.sweep.sweep import unwritten
from maudlin.engine.reporting.pictures.plots import (
    image_format,
    require_image_or_table,
    write_image,
)
from maudlin.grammar.spans import MaudlinError, Message, Text


def scheck(request: Request) -> Job:
    if request.option(HERE):
        from maudlin.engine.commands.walk.current_state import from_here

        request = from_here(request)
    seed = request.option(options.SEED)
    simulation = Simulation(
        request, int.from_bytes(os.urandom(4)) % 10**9 if seed is None else seed
    )
    if (output := request.option(OUTPUT)) is not None:
        _check_output(request, output, simulation)
    return partial(_run, request, simulation)


def _run(request: Request, simulation: Simulation) -> Estimates:
    simulation.bound_by_states()
    rules = [quantity.rule for quantity in simulation.quantities]
    stated = request.option(options.RANGE)
    estimation = Estimation(rules, simulation.schedule, simulation.fixed_start, stated)
    dump, output = request.option(options.DUMP), request.option(OUTPUT)
    try:
        with ExitStack() as stack:
            if dump is not None:
                scratch = stack.enter_context(replacing(request.path(dump), dump.span))
                estimation.dump = stack.enter_context(open(scratch, "w", encoding="utf-8"))
            scheduler = _scheduler(request, simulation, estimation)
            scheduler.run(request.workspace.budget, lambda: _note(simulation, estimation))
    except Interrupted as interruption:
        if not estimation.runs:
            raise
        request.warnings += [unwritten(name) for name in (dump, output) if name is not None]
        return _result(request, simulation, estimation, str(interruption))
    request.warnings += simulation.idle_warnings()
    result = _result(request, simulation, estimation, "")
    if output is not None:
        _write(request.path(output), output, result)
    return result


def _scheduler(request: Request, simulation: Simulation, estimation: Estimation) -> Scheduler:
    if (address := request.option(options.CLUSTER)) is not None:
        from maudlin.engine.checking.simulation.parallel.cluster import Cluster
        from maudlin.engine.commands.scheck.cluster_jobs import shipment

        request.workspace.budget.note = f"connecting to {address}"
        tick = request.workspace.budget.tick
        return Scheduler(estimation, Cluster(address, shipment(request, simulation), tick))
    jobs = request.option(options.JOBS)
    size = jobs or cores()
    forks = partial(Forks, simulation.sampler, size)
    return Scheduler(estimation, Alone(simulation.sampler), forks if size > 1 else None, jobs > 1)


def _estimate(simulation: Simulation, estimation: Estimation, quantity: int) -> Estimate:
    (rule, blank), tally = simulation.quantities[quantity], estimation.so_far(quantity)
    low, high = estimation.interval(quantity, tally)
    estimate = blank._replace(
        mean=tally.mean, low=low, high=high, deviation=tally.deviation,
        samples=tally.count, discarded=tally.runs - tally.count,
    )  # fmt: skip
    limited = tally.runs == simulation.schedule.most and not simulation.schedule.fixed
    wide = limited and not isinstance(rule, Test) and estimate.radius > rule.target(tally)
    exact = estimation.is_certain(tally)
    approximate = rule.is_approximate and not exact
    return estimate._replace(precise=not wide, exact=exact, approximate=approximate)


def _note(simulation: Simulation, estimation: Estimation) -> str:
    if not estimation.runs or not estimation.open:
        return ""
    estimate = _estimate(simulation, estimation, max(estimation.open))
    note = f"{estimation.runs:,} of about {estimation.expected:,} runs, ≈ {estimate.brief()}"
    several = len(simulation.quantities) > 1
    return note + f", {count(len(estimation.open), 'estimate')} to go" * several


def _result(
    request: Request, simulation: Simulation, estimation: Estimation, stopped: str
) -> Estimates:
    numbers = range(len(simulation.quantities))
    estimates = tuple(_estimate(simulation, estimation, n) for n in numbers)
    alpha, rule = request.option(options.ALPHA), simulation.quantities[0].rule
    facts = (estimates, estimation.runs, simulation.seed, alpha, simulation.method.name, stopped)
    if isinstance(rule, Test):
        return TestedBound(*facts, holds=rule.verdict(estimates[0].low, estimates[0].high))
    # One warning for each query is enough.
    unvaried = {
        estimate.span: estimate
        for estimate, quantity in zip(estimates, simulation.quantities, strict=True)
        if estimate.samples > 1 and not estimate.deviation and not estimate.exact
        if isinstance(quantity.rule, Default) and not quantity.rule.is_bounded
        if not estimate.parameters
    }
    warnings = tuple(
        Message(
            f"all {one.samples:,} samples were {one.mean:g}, and the query shows no bound on other"
            " outcomes; a rare and large one could lie outside the interval, so give `--range` or"
            " raise `--nsims` if there may be one",
            span,
        )
        for span, one in unvaried.items()
    )
    return Estimates(*facts, request.option(options.PLOT), warnings=warnings)


def _check_output(request: Request, output: Text, simulation: Simulation) -> None:
    path = request.path(output)
    require_image_or_table(path, output.span)
    if image_format(path) and not any(one.blank.parameters for one in simulation.quantities):
        raise MaudlinError("only a parametric query can be plotted", output.span)


def _write(path: str, output: Text, result: Estimates) -> None:
    if image_format(path) is None:
        write_csv(path, *result.table(), output.span)
        return
    series = result.series()
    curves = [one for group in series.values() for one in group]
    title = curves[0].name if len(curves) == 1 else ""
    write_image(path, curves, ", ".join(series), title, output.span)
