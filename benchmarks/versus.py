"""Maudlin and umaudemc on the same jobs, as whole processes. Their answers must agree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from measuring import MODELS, Row, maudlin, ratio_text, seconds_text, take_turns
from peer import require_agreement, umaudemc
from systems import CTL, LIVENESS, LTL, MU, BenchmarkModel, dining, election, hanoi, peterson

HEADER = ("Job", "Model", "Maudlin", "umaudemc", "Ratio")
SYSTEMS = (dining(10), peterson(4))
OTHERS = (election(7), hanoi(10))
TEN = (
    LTL,
    r"[] ({p} -> ~ {r})",
    r"[] ({p} -> O ~ ({q} /\ {p}))",
    r"~ {p} W {r}",
    r"[] ({r} -> ({r} W {p}))",
    r"[] ({p} -> ({p} W ~ {r}))",
    r"[] <> ~ ({p} /\ {r})",
    LIVENESS,
    r"{r} |-> {p}",
    r"[] <> {q}",
)


def row(job: str, system: BenchmarkModel, ours: float, theirs: float) -> Row:
    return job, str(system), seconds_text(ours), seconds_text(theirs), ratio_text(theirs / ours)


def one_shot(
    job: str,
    system: BenchmarkModel,
    command: str,
    *arguments: str,
    backends: Sequence[str] = (),
    peer_options: Sequence[str] = (),
) -> Row:
    """The median times, beside the fastest of umaudemc's `backends`."""
    words = [command, system.file, system.initial, *map(system.fill, arguments)]
    choices = [[*peer_options, "--backend", name] for name in backends] or [peer_options]
    peers = [partial(umaudemc, *words, *options) for options in choices]
    ours, *theirs = take_turns(partial(maudlin, *words), *peers)
    best = min(theirs, key=lambda each: each.seconds)
    require_agreement(ours.results()[-1], best)
    return row(job, system, ours.seconds, best.seconds)


def ltl() -> Iterator[Row]:
    for system in (dining(3), dining(10), peterson(4), *OTHERS):
        yield one_shot("LTL", system, "check", LTL, backends=["maude"])


def branching() -> Iterator[Row]:
    for system in (*SYSTEMS, *OTHERS):
        yield one_shot("CTL", system, "check", CTL, backends=["pymc", "builtin"])
    for system in (*SYSTEMS, *OTHERS):
        yield one_shot("μ-calculus", system, "check", MU, backends=["builtin"])


def ctl_star() -> Iterator[Row]:
    """A small model and formula, since umaudemc takes minutes on anything more."""
    yield one_shot("CTL\\*", dining(6), "check", "E [] <> {p}", backends=["pymc"])


def scripts() -> Iterator[Row]:
    """umaudemc starts anew for each formula. A further formula is timed inside the script."""
    for system in SYSTEMS:
        ours = system.script([f"check {formula}" for formula in TEN])
        theirs = [umaudemc(*system.check(formula)) for formula in TEN]
        answers = ours.results()
        for mine, other in zip(answers, theirs, strict=True):
            require_agreement(mine, other)
        yield row("Ten LTL properties", system, ours.seconds, sum(r.seconds for r in theirs))
        # By the third formula every proposition has been met.
        further = sum(mine["seconds"] for mine in answers[2:]), sum(r.seconds for r in theirs[2:])
        yield row("A further formula", system, *(total / len(TEN[2:]) for total in further))


def pcheck() -> Iterator[Row]:
    metadata, channel = (
        ("--assign", "metadata"),
        BenchmarkModel("channel.maude", "transfer(10000, 5)"),
    )
    tandem, query = BenchmarkModel("tandem.maude", "start(300)"), "~ {q} U {p}"
    yield one_shot("`metadata`", dining(11), "pcheck", query, *metadata)
    weight = "term(if R:Table |= eats(0) == true then 5 else 1 fi)"
    yield one_shot("`term`", dining(10), "pcheck", query, "--assign", weight)
    yield one_shot("`strategy`", channel, "pcheck", "<> ok", "lossy", "--assign", "strategy")
    yield one_shot(
        "`ctmc-metadata`", tandem, "pcheck", "<> <= 200.0 blocked", "--assign", "ctmc-metadata"
    )
    yield one_shot("`mdp-uniform`", dining(9), "pcheck", query, "--assign", "mdp-uniform")
    yield one_shot("`metadata`", election(7), "pcheck", "<> {p}", *metadata)
    system, further = dining(10), "~ {p} U {q}"
    ours = system.script(["assign metadata", f"pcheck {query}", f"pcheck {further}"]).results()[-1]
    theirs = umaudemc("pcheck", system.file, system.initial, system.fill(further), *metadata)
    require_agreement(ours, theirs)
    yield row("A further query", system, ours["seconds"], theirs.seconds)


def scheck() -> Iterator[Row]:
    eating = str(MODELS / "eating.quatex")
    for system, method, runs, query, *more in (
        (dining(6), "uniform", 100_000, eating),
        (dining(25), "uniform", 1_500, eating),
        (dining(6), "step", 10_000, eating),
        (BenchmarkModel("queue.maude", "idle"), "pmaude", 10_000, "queue.quatex", "-D", "jobs=3"),
    ):
        options = ("--assign", method, "--nsims", str(runs), *more)
        job = f"{runs:,} runs, `{method}`"
        yield one_shot(job, system, "scheck", query, *options, peer_options=["-j", "2"])
