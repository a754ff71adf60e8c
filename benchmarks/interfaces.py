"""Each command through each interface, on a tiny, a medium and a nine times larger model."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from statistics import median

import editor
import pexpect
from measuring import ENVIRONMENT, EXAMPLES, GIVE_UP_SECONDS, MAUDLIN, Row, run, seconds_text
from systems import BenchmarkModel, hanoi

from maudlin.engine import Session, Status
from maudlin.engine.commands.spec import Effect
from maudlin.engine.commands.table import COMMANDS, SIGNATURES
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.spans import Text

HEADER = ("Command", "Prompt", "Script", "One-shot", "Editor")
LATENCY_HEADER = ("Wait", "Time")
SYSTEMS = (hanoi(3), hanoi(8), hanoi(10))
SETUP = ('load "{file}"', "init {initial}")
# In one session, so the first check explores and the others reuse its states.
WORK = (
    "check A [] E <> solved",
    "check [] (solved -> O started)",
    "check [] <> solved",
    "show trace",
    "show automaton",
    "pcheck <> <= 30 started",
    "scheck <> <= 30 solved --seed 1",
    "show graph --depth 3",
    "show coverage",
    "simulate 20 --seed 1",
    "step",
    "eval solved",
    "sat G F a & F G !b",
    "equiv F G a ; G F a",
    "show rules",
)
# The prompt has given the keyboard back when it turns bracketed paste on again.
READY = "\x1b[?2004h"
Times = list[float | None]


def _commands(system: BenchmarkModel) -> list[str]:
    return [line.format(file=system.file, initial=system.initial) for line in SETUP] + list(WORK)


def _open_prompt(home: str) -> pexpect.spawn:
    environment = {**ENVIRONMENT, "TERM": "xterm", "XDG_STATE_HOME": home}
    environment["PROMPT_TOOLKIT_NO_CPR"] = "1"
    prompt = pexpect.spawn(
        MAUDLIN, cwd=EXAMPLES, env=environment, encoding="utf-8", timeout=GIVE_UP_SECONDS
    )
    prompt.delaybeforesend = prompt.delayafterread = None
    prompt.expect_exact("maudlin>")
    return prompt


def at_prompt(system: BenchmarkModel) -> Times:
    """From Enter to the next prompt, after a pause for typing."""
    times: Times = []
    with tempfile.TemporaryDirectory() as home, _open_prompt(home) as prompt:
        for command in _commands(system):
            prompt.send(command)
            prompt.expect(pexpect.TIMEOUT, timeout=0.4)
            started = time.perf_counter()
            prompt.send("\r")
            prompt.expect_exact(READY)
            times.append(time.perf_counter() - started)
    return times


def in_script(system: BenchmarkModel) -> Times:
    """As `maudlin run` reports them; the first includes starting the worker."""
    with Session() as session:
        outcomes = list(session.run("\n".join(_commands(system))))
    assert outcomes[-1].status is Status.OK, outcomes[-1]
    return [outcome.seconds for outcome in outcomes]


def one_shot(system: BenchmarkModel) -> Times:
    """Whole processes, for the commands that the shell has."""
    times: Times = []
    for command in parse_script(Text("\n".join(_commands(system))), SIGNATURES):
        spec = COMMANDS[command.name.text]
        if not spec.shell:
            times.append(None)
            continue
        needs_system = spec.shell not in ("sat", "equiv")
        words = [system.file, system.initial] * needs_system + [command.argument.text]
        words += [text.text for option in command.options for text in option]
        timed = run([MAUDLIN, spec.shell, *filter(None, words)])
        assert "error" not in timed.output, timed.output
        times.append(timed.seconds)
    return times


def in_editor(system: BenchmarkModel) -> Times:
    """From typing a query at the end of a script to seeing its answer beside it."""
    client, times, lines = editor.MinimalClient(), [], []
    try:
        client.ask("initialize", capabilities={}, initializationOptions={"timeBudget": 0})
        item = {"uri": editor.URI, "languageId": "maudlin", "version": 0, "text": ""}
        client.send(method="textDocument/didOpen", params={"textDocument": item})
        for command in parse_script(Text("\n".join(_commands(system))), SIGNATURES):
            effect = COMMANDS[command.name.text].effect
            lines.append(command.text.text)
            started = client.replace("\n".join(lines))
            if effect is not Effect.QUERY:
                times.append(None)
                time.sleep(0.4)
                continue
            while not any(label[0] != "…" for label in client.labels(*[len(lines) - 1] * 2)):
                assert time.perf_counter() - started < GIVE_UP_SECONDS, command.text
                time.sleep(0.01)
            times.append(time.perf_counter() - started)
    finally:
        client.server.kill()
        client.server.communicate()
    return times


def matrix() -> Iterator[Row]:
    interfaces = (at_prompt, in_script, one_shot, in_editor)
    tables = [[interface(system) for system in SYSTEMS] for interface in interfaces]
    for number, command in enumerate(("load", "init", *WORK)):
        cells = [[times[number] for times in by_size] for by_size in tables]
        texts = [" / ".join(f"{t * 1000:,.0f}" for t in cell if t is not None) for cell in cells]
        yield f"`{command}`", *texts


def latency() -> Iterator[Row]:
    waits = []
    for _ in range(7):
        with tempfile.TemporaryDirectory() as home:
            started = time.perf_counter()
            with _open_prompt(home):
                waits.append(time.perf_counter() - started)
    yield "The prompt appears", seconds_text(median(waits))
    for name, seconds in editor.measure().items():
        yield f"Editor: {name.replace('_p95', '').replace('_', ' ')}", seconds_text(seconds)
