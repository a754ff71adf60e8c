"""Long use leaves memory flat. `MAUDLIN_SOAK=2000` sets the number of commands and of edits."""

import os

import psutil

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.logic.resolve import resolve
from maudlin.engine.commands import workspace
from maudlin.engine.commands.context import Context
from maudlin.engine.statespace.control import Control
from maudlin.grammar.spans import Text
from support.editor import editor_in
from support.paths import EXAMPLES
from support.terminal import Terminal, plain_environment

LENGTH = int(os.environ.get("MAUDLIN_SOAK", "0"))
# Growth allowed in the second half. In the first, libraries load, and caches and Maude's heap fill.
PARENT_MEGABYTES, WORKER_MEGABYTES = 4, 16


class Gauge:
    def __init__(self, pid):
        self.parent, self.readings = psutil.Process(pid), []

    def read(self):
        workers = [each.memory_info().rss for each in self.parent.children()]
        self.readings.append((self.parent.memory_info().rss / 2**20, max(workers) / 2**20))

    def assert_flat(self):
        parent, worker = zip(*self.readings, strict=True)
        half = len(parent) // 2
        print([(round(a, 1), round(b)) for a, b in self.readings[:: len(parent) // 10 or 1]])
        assert max(parent) - max(parent[: half + 1]) < PARENT_MEGABYTES
        assert max(worker) - max(worker[: half + 1]) < WORKER_MEGABYTES


def test_the_truth_of_old_propositions_is_forgotten(monkeypatch):
    monkeypatch.setattr(workspace, "KEPT_TRUTH_BYTES", 10)
    kept, context = workspace.Workspace(), Context(files=(Text(str(EXAMPLES / "vending.txt")),))
    for name, states in [("busy", 3), ("served", 2), ("idle", 1), ("busy", 3)]:
        kept.budget = Budget()
        space = kept.space(context, Control())
        space.explore()
        assert space.holds(resolve(Text(name), kept.model(context))).sum() == states
        assert len(space._truth) <= 2


def test_commands_at_the_prompt(folder):
    environment = plain_environment(folder / "state")
    terminal, model = Terminal(["counter.maude"], folder, environment), folder / "counter.maude"
    terminal.wait_for_prompt()
    gauge, rounds = Gauge(terminal.process.pid), (LENGTH or 80) // 10
    for n in range(rounds):
        if n == 2:  # this replaces the worker
            model.write_text(f"{model.read_text()}\n*** edited")
        for command in (
            f"init {n % 50} of {50 + n % 7}",
            f"prop near := match N:Nat of M:Nat s.t. N:Nat > {n}",
            f"let goal := near /\\ at({n + 1})",
            f"check [] <> goal /\\ ~ at({n + 1})",
            f"check A [] E <> at({n + 2})",
            f"check [] ~ at({n % 47})",
            f"pcheck <> <= {n % 50} goal",
            f"scheck O at({n}) --nsims 20",
            "simulate 5",
            f"check nothing{n}",
        ):
            terminal.enter(command)
        gauge.read()
    assert b"internal error" not in terminal.raw and terminal.raw.count(b"fails") >= rounds
    terminal.process.close(force=True)
    gauge.assert_flat()


async def test_edits_in_an_editor(tmp_path):
    async with editor_in(tmp_path, timeBudget=50) as editor:
        model, script = editor.open("counter.maude"), editor.open("a.maudlin", "")
        gauge, source = Gauge(editor.process.pid), model.text
        for n in range(LENGTH or 120):
            if n % 40 == 39 and n < (LENGTH or 120) / 2:  # each one replaces the workers
                model.set(source.replace("op full", f"op extra{n} : -> Prop . op full"))
            script.set(  # the verdict changes with each edit
                f"load counter\ninit {n % 47} of {50 + n % 2}\n"
                f"prop near := match N:Nat of M:Nat s.t. N:Nat < {n + 99}\n"
                f"check <> (near /\\ at(51)) \\/ at({n + 99})\n"
            )
            await script.verdicts("✓" if n % 2 else "✗")
            await script.hover("near /"), await script.completions("at(‸")
            if n % 10 == 5:
                gauge.read()
        gauge.assert_flat()
