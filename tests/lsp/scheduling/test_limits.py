"""Long checks, bad models, commands that write, and the lives of workers."""

import psutil
import pytest
from lsprotocol.types import WorkDoneProgressCancelParams

from support.editor import editor_in, eventually

UNBOUNDED = "load counter.maude\nmodule UNBOUNDED\ninit 0 of 0\n"
ENDLESS = "check A [] E <> full"
TRAPS = """\
sload model-checker
mod TRAPS is
  including MODEL-CHECKER . protecting NAT .
  ops fine stuck deep : -> State .
  ops spin dive : Nat -> Nat .
  op at : Nat -> State .
  var N : Nat .
  eq spin(N) = spin(N) .
  eq dive(N) = s dive(N) .
  rl stuck => at(spin(0)) .
  rl deep => at(dive(0)) .
endm
"""


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return eventually(lambda: all(map(ended, processes)))


async def test_the_budget_stops_a_check_and_the_lens_runs_it_further(tmp_path):
    async with editor_in(tmp_path, timeBudget=0.3) as editor:
        script = editor.open("a.maudlin", f"{UNBOUNDED}{ENDLESS}\n")
        await script.verdicts("? unknown (stopped at the time limit of 0.3 s")
        [note] = await script.underlined(ENDLESS.removeprefix("check "))
        assert "time limit" in note.message

        await script.click(ENDLESS, "Run without a time limit")
        await eventually(lambda: editor.client.progress_reports)
        [(token, reports)] = editor.client.progress_reports.items()
        await eventually(lambda: len(reports) > 4)  # four a second, so well past the budget
        assert reports[0].cancellable
        assert "states" in reports[-1].message

        # Edits that leave it alone leave it running.
        script.set(f"*** a comment\n{script.text}")
        assert await script.labels() == ["… running"]
        editor.client.window_work_done_progress_cancel(WorkDoneProgressCancelParams(token))
        await script.verdicts("? unknown (interrupted")
        await eventually(lambda: reports[-1].kind == "end")


async def test_everything_else_goes_on_beside_an_endless_check(tmp_path):
    async with editor_in(tmp_path, timeBudget=0) as editor:
        script = editor.open("a.maudlin", f"{UNBOUNDED}{ENDLESS}\n")
        await script.verdicts("… running")
        script.set(f"{script.text}check <> at(true)\ncheck E <> at(2)\n")
        await script.verdicts("… running", "✓ holds")
        await script.problems(1)
        assert "full" in await script.completions("E <> ‸at(2)")

        await script.click(ENDLESS, "Cancel")
        await script.verdicts("? unknown (interrupted", "✓ holds")
        workers = editor.workers()
        assert workers
        script.close()
        await gone(workers)


async def test_a_model_that_hangs_or_crashes_maude_gives_diagnostics(tmp_path):
    (tmp_path / "traps.maude").write_text(TRAPS)
    async with editor_in(tmp_path, timeBudget=0.5, maxMemory=0) as editor:
        script = editor.open("a.maudlin", "load traps\ninit stuck\ncheck [] O ~ deadlock\n")
        [hang] = await script.underlined("[] O ~ deadlock")
        assert "never ends" in hang.message

        editor.configure(timeBudget=0)
        script.replace("stuck", "deep")

        async def crashed():
            return any("crashed" in each.message for each in await script.diagnostics())

        await eventually(crashed)
        editor.configure(timeBudget=1)
        script.replace("deep", "at(spin(0))")
        [hang] = await script.underlined("at(spin(0))")
        assert "did not finish" in hang.message
        script.replace("at(spin(0))", "fine")
        await script.verdicts("✗ fails")


async def test_a_check_stops_at_the_memory_limit(tmp_path):
    async with editor_in(tmp_path, timeBudget=0, maxMemory=200) as editor:
        script = editor.open("a.maudlin", f"{UNBOUNDED}{ENDLESS}\n")
        await script.verdicts("? unknown (stopped at the memory limit of 200 MB")


async def test_nothing_writes_unless_asked(editor):
    (editor.folder / "inner.maudlin").write_text("save inner.out\n")
    script = editor.open(
        "a.maudlin",
        "load dining.maude\ninit table(2)\n"
        "save saved.maudlin\nrun inner.maudlin\nshow graph -o graph.dot\n"
        "scheck O eats(0) --assign uniform --dump runs.txt\ncheck True\n",
    )
    before = set(editor.folder.iterdir())
    await script.verdicts("✓ holds")
    assert await script.diagnostics() == []
    assert set(editor.folder.iterdir()) == before

    await script.execute((await script.actions("save saved"))["Run"])
    await eventually((editor.folder / "saved.maudlin").exists)
    await script.click("run inner", "Run")
    await eventually((editor.folder / "inner.out").exists)


async def test_with_automatic_checks_off_only_the_lens_runs_one(tmp_path):
    async with editor_in(tmp_path, autoCheck=False) as editor:
        script = editor.open("a.maudlin", f"{UNBOUNDED}check <> at(1)\ncheck E <> at(1)\ncheck a\n")
        await script.underlined("a")
        await script.click("check E", "Run")
        await script.verdicts("✓ holds")


async def test_workers_are_bounded_and_every_document_gets_its_turn(tmp_path):
    async with editor_in(tmp_path, maxWorkers=2, timeBudget=50) as editor:
        scripts = [
            editor.open(f"{n}.maudlin", f"load counter\ninit 0 of {n}\ncheck <> at(2)\n")
            for n in (1, 2, 3)
        ]
        counts = []

        async def answered():
            counts.append(len(editor.workers()))
            labels = [label[0] for script in scripts for label in await script.labels()]
            return labels == ["✗", "✓", "✓"]

        await eventually(answered)
        # For an instant, one that is being killed may overlap with the next.
        assert max(counts) <= 3
        assert counts[-1] <= 2


@pytest.mark.parametrize("how", ["shutdown", "kill"])
async def test_workers_end_with_the_server(tmp_path, how):
    async with editor_in(tmp_path, timeBudget=0) as editor:
        await editor.open("a.maudlin", f"{UNBOUNDED}{ENDLESS}\n").verdicts("… running")
        workers = editor.workers()
        if how == "kill":
            editor.process.kill()
            await editor.process.wait()
    assert editor.process.returncode == (0 if how == "shutdown" else -9)
    await gone(workers)


async def test_memory_stays_flat_over_many_edits(editor):
    script = editor.open("a.maudlin", "")
    server = psutil.Process(editor.process.pid)

    async def type_away(numbers):
        for number in numbers:
            script.set(
                f"*** {number} {'x' * 2000}\nload counter\ninit 0 of 9\ncheck <> at({number})"
            )
            await script.hints()
        await script.verdicts("✗ fails")
        return server.memory_info().rss

    before = await type_away(range(10, 210))
    assert await type_away(range(210, 2210)) - before < 2 << 20


async def test_a_bad_setting_is_named_and_left_out(tmp_path):
    async with editor_in(tmp_path, timeBudget="soon", maxWorkers=1) as editor:
        await eventually(lambda: len(editor.client.messages) == 2)
        assert "maudlin.timeBudget must be a number" in editor.client.messages[0].message
