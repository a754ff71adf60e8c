"""The compiled explorer on large state spaces: its time, its memory and its use of cores."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from measuring import (
    MODELS,
    Json,
    Row,
    TimedRun,
    maudlin,
    ratio_text,
    run,
    seconds_text,
    take_turns,
)
from peer import require_agreement, umaudemc
from systems import LTL, BenchmarkModel, commit, dining, peterson

_COMPARISON = ("States", "Explorer", "Maudlin", "umaudemc", "Ratio")
COLD_HEADER = ("Model", "Formula", *_COMPARISON, "First use")
STRATEGIES_HEADER = ("Model", "Strategy", *_COMPARISON)
OUTSIDE_HEADER = ("Model", "Held out", *_COMPARISON)
MEMORY_HEADER = ("Model", "States", "Edges", "Peak", "Bytes a state", "Bytes a further state")
CORES_HEADER = ("Model", "One core", "Two cores", "Ratio")
SPIN_HEADER = ("Model", "States", "Maudlin", "Spin", "Spin's search alone", "Ratio")
# Each family of models, with a size at which Maude's checker takes 10 s or more.
SIZES = {dining: 12, peterson: 5, commit: 4}
BYTES_AN_EDGE = 6


def _systems() -> list[BenchmarkModel]:
    return [family(size) for family, size in SIZES.items()]


def _holds(ours: TimedRun) -> Json:
    """The result of a check that must hold, since only then is every state explored."""
    result = ours.results()[-1]
    if result["verdict"] is not True:
        raise RuntimeError(f"the formula does not hold:\n{ours.output}")
    return result


def _beside_maude(words: Sequence[str], *our_options: str) -> tuple[Row, float]:
    """The cells that compare one LTL check with Maude's own checker, and their ratio."""
    ours, theirs = take_turns(
        partial(maudlin, *words, *our_options), partial(umaudemc, *words, "--backend", "maude")
    )
    result, ratio = _holds(ours), theirs.seconds / ours.seconds
    require_agreement(result, theirs)
    times = seconds_text(ours.seconds), seconds_text(theirs.seconds), ratio_text(ratio)
    return (f"{result['states']:,}", result.get("explorer", ""), *times), ratio


def cold() -> Iterator[Row]:
    for system in _systems():
        for name, formula in (("invariant", system.invariant), ("liveness", system.liveness)):
            cells, _ = _beside_maude(system.check(formula))
            first_use = maudlin(*system.check(formula), first_use=True)
            _holds(first_use)
            yield str(system), name, *cells, seconds_text(first_use.seconds)


def strategies() -> Iterator[Row]:
    own, table = str(MODELS / "strategies.maude"), dining(12)
    for kind, file, module, initial, formula, strategy in (
        ("conditionals", table.file, "DINING-CHECK", table.initial, table.fill(LTL), "ordered"),
        ("`matchrew`", own, "SCHEDULER", "pool(6)", "[] ~ overworked", "turn(0, 2, 6)"),
        ("rewrite conditions", own, "CALCULUS", "system(7)", "[] ~ stuck", "run"),
    ):
        cells, _ = _beside_maude(["check", file, initial, formula, strategy, "-m", module])
        yield f"{module} `{initial}`", f"`{strategy}`, with {kind}", *cells


def outside(listing: Path, controlled: bool = False) -> Iterator[Row]:
    """The jobs of a JSON file that are marked `timed`, and have a strategy if `controlled`.

    docs/benchmark.md gives its keys.
    """
    jobs = json.loads(listing.read_text(encoding="utf-8"))
    jobs = [job for job in jobs if job.get("timed") and ("strategy" in job) == controlled]
    ratios: dict[str, list[float]] = {"no": [], "yes": []}
    for job in sorted(jobs, key=lambda job: job.get("held_out", False)):
        file = listing.resolve().parent / job["file"]
        words = ["check", str(file), job["initial"], job["formula"]]
        words += [job["strategy"]] if controlled else []
        words += [f"--{key}={job[key]}" for key in ("module", "opaque") if key in job]
        cells, ratio = _beside_maude(words, *(["--lenient"] if job.get("lenient") else []))
        held_out = "yes" if job.get("held_out") else "no"
        ratios[held_out].append(ratio)
        yield f"{job['name']} ({job.get('repository', job['author'])})", held_out, *cells
    for held_out, group in ratios.items():
        if group:
            yield "Geometric mean", held_out, "", "", "", "", ratio_text(geometric_mean(group))


def _footprint(system: BenchmarkModel) -> tuple[int, int, int]:
    """The states, the edges and the peak memory of a check. Another run counts the edges."""
    check = maudlin(*system.check(system.invariant))
    coverage = system.script([f"check {system.invariant}", "show coverage"]).results()[-1]
    edges = sum(rule["rewrites"] for rule in coverage["rules"])
    return _holds(check)["states"], edges, check.peak_bytes


def memory() -> Iterator[Row]:
    """The cost of a further state leaves out what the next smaller model takes as well."""
    for family, size in SIZES.items():
        large, small = _footprint(family(size)), _footprint(family(size - 1))
        growth = [more - less for more, less in zip(large, small, strict=True)]
        costs = [(peak - BYTES_AN_EDGE * edges) / states for states, edges, peak in (large, growth)]
        if min(costs) <= 0:
            raise RuntimeError("the peak does not include the process that explores")
        counts = f"{large[0]:,}", f"{large[1]:,}", f"{large[2] / 1e6:,.0f} MB"
        yield str(family(size)), *counts, *(f"{cost:,.0f}" for cost in costs)


def cores() -> Iterator[Row]:
    first, second, *_ = sorted(os.sched_getaffinity(0))
    for system in _systems():
        check = partial(maudlin, *system.check(system.invariant))
        one, two = take_turns(partial(check, cores=[first]), partial(check, cores=[first, second]))
        if _holds(one)["states"] != _holds(two)["states"]:
            raise RuntimeError(f"the answers differ:\n{one.output}\n{two.output}")
        times = seconds_text(one.seconds), seconds_text(two.seconds)
        yield str(system), *times, ratio_text(one.seconds / two.seconds)


def spin() -> Iterator[Row]:
    size, searches = SIZES[dining], []
    system = dining(size)

    def verify() -> TimedRun:
        with tempfile.TemporaryDirectory() as folder:
            steps = [
                run(command, folder=Path(folder))
                for command in (
                    ["spin", f"-DN={size}", "-a", str(MODELS / "dining.pml")],
                    ["cc", "-O2", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"],
                    # The search may be as deep as there are states, at two steps for each.
                    ["./pan", f"-m{2 * 3**size + 10}"],
                )
            ]
        searches.append(steps[-1].seconds)
        return steps[-1]._replace(seconds=sum(step.seconds for step in steps))

    ours, theirs = take_turns(partial(maudlin, *system.check(system.invariant)), verify)
    states = _holds(ours)["states"]
    if "errors: 0" not in theirs.output or f" {states} states, stored" not in theirs.output:
        raise RuntimeError(f"the answers differ:\n{ours.output}\n{theirs.output}")
    times = map(seconds_text, (ours.seconds, theirs.seconds, median(searches)))
    yield str(system), f"{states:,}", *times, ratio_text(theirs.seconds / ours.seconds)
