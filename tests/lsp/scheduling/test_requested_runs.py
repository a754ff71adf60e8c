"""What the Run link does, and what edits do to its run."""

import subprocess

from support.editor import editor_in, eventually
from support.paths import MAUDLIN

WRITING = """\
load dining
init table(3)
check [] ~ deadlock -o first.html --expect false
show graph -o graph.html
show trace -o trace.html
simulate 3 --seed 1
show trace -o run.html
check [] ~ eats($N) --for N in 1, 2 --expect false
show graph -o sweep.html
check [] ~ eats(2) --expect false
"""


async def test_run_writes_what_maudlin_run_writes(editor):
    (editor.folder / "a.maudlin").write_text(WRITING)
    subprocess.run([MAUDLIN, "run", "a.maudlin"], cwd=editor.folder, capture_output=True)
    pages = {page: page.read_text("utf-8") for page in editor.folder.glob("*.html")}
    assert len(pages) == 5
    for page in pages:
        page.unlink()
    script = editor.open("a.maudlin")
    await script.verdicts("✗", "✗")
    for page, expected in pages.items():
        if page.name != "first.html":
            await script.click(page.name, "Run")
            await eventually(page.exists)
            assert page.read_text("utf-8") == expected, page.name
    assert not (editor.folder / "first.html").exists()


async def test_no_edit_ends_a_requested_run_silently(tmp_path):
    async with editor_in(tmp_path, autoCheck=False) as editor:
        model, told = editor.open("counter.maude"), editor.client.messages
        text = "load counter\nmodule UNBOUNDED\ninit 0 of 0\ncheck A [] E <> full"
        script = editor.open("a.maudlin", text)
        await script.click("check", "Run")
        await script.verdicts("… running")

        # Until its third star, a comment is an error.
        original = model.text
        model.set(f"**\n{original}")
        script.set(f"{text} **")
        model.set(f"*** a note\n{original}")
        script.set(f"{text} *** a note")
        assert await script.verdicts("… running") == ["… running"]
        await script.click("check", "Cancel")
        await script.verdicts("? unknown (interrupted")
        assert told == []

        await script.click("check", "Run without a time limit")
        await script.verdicts("… running")
        model.replace("=> 0 of N", "=> 1 of N")
        await script.verdicts("… running on the model as it was")
        await script.click("check", "Cancel")
        await eventually(lambda: told)
        assert "as it was before the edit: ? unknown" in told.pop().message

        await script.click("check", "Run")
        await script.verdicts("… running")
        script.replace("full", "at(1)")
        await eventually(lambda: told)
        assert told[0].message == "Stopped `check A [] E <> full`, since the script has changed."


async def test_a_requested_answer_outlives_comments_but_not_code(tmp_path):
    async with editor_in(tmp_path, autoCheck=False) as editor:
        model = editor.open("counter.maude")
        script = editor.open("a.maudlin", "load counter\ninit 0 of 3\ncheck [] ~ full")
        await script.click("check", "Run")
        [failed] = await script.underlined("[] ~ full")
        assert failed.related_information
        model.set(f"--- a note\n\n{model.text}".replace("N of N =>", "N of N  ***( x ) =>"))
        await script.verdicts("✗ fails")
        [failed] = await script.underlined("[] ~ full")
        assert not failed.related_information  # the rules have moved
        model.replace("if M < N", "if s M < N")
        await script.verdicts("… was ✗ fails")
