"""A listed model's names in the editor."""

import shutil

from support.editor import editor_in
from support.paths import EXAMPLES

SCRIPT = "load vending.txt\ninit idle\ncheck < coin > busy\ncheck G served\n"


async def test_completion_hover_and_definitions(tmp_path):
    shutil.copy(EXAMPLES / "vending.txt", tmp_path)
    async with editor_in(tmp_path, timeBudget=50) as editor:
        script = editor.open("script.maudlin", SCRIPT)
        await script.verdicts("✓", "✗")
        assert "served" in await script.completions("G ser‸ved")
        assert "coin" in await script.completions("< co‸in")
        assert "idle" in await script.completions("init id‸le")
        assert "busy" in await script.hover("bu‸sy")
        for marked, name, line in (("bu‸sy", "busy", 2), ("co‸in", "coin", 7)):
            (place,) = await script.definitions(marked)
            assert (editor.text_at(place), place.range.start.line) == (name, line)
