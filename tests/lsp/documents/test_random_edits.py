"""Whatever the edits, a verdict on show is the one that running the script afresh gives."""

import random
from functools import partial

from maudlin.engine.base.results import plain
from maudlin.engine.commands.context import Context
from support.editor import eventually

START = "load counter.maude\ninit 0 of 3\nlet p := at(1)\nlet q := p\nprop r := match 9 of 9\n"
LINES = (
    "", "*** note", "init 0 of 1", "init 2 of 4", "init nothing", "let p := at(4)", "let p := ~ p",
    "let q := p \\/ full", "let q := at(0)", "prop r := match 2 of N:Nat", "fair weak up",
    "fair off", "check <> p", "check <> p", "  check q", "check [] <> q", "check <> r",
    "check O O full", "check <> at(4)", "quit",
)  # fmt: skip


def verdicts_of(session, text):
    """By line, from 0."""
    session.context, found = Context(), {}
    for outcome in session.run(text):
        if headline := plain(outcome.result.headline()):
            found[outcome.command.text.start.line - 1] = headline
    return found


async def agrees(script, expected):
    hints = await script.hints()
    shown = {h.position.line: h.label.split(" (")[0] for h in hints if h.label[0] != "…"}
    assert shown.items() <= expected.items(), script.text
    return shown == expected


async def test_random_edits(editor, session):
    chance, lines = random.Random(7), []
    script, checked = editor.open("a.maudlin", START), 0
    for _ in range(120):
        if len(lines) > 9 or (lines and chance.random() < 0.3):
            del lines[chance.randrange(len(lines))]
        else:
            lines.insert(chance.randint(0, len(lines)), chance.choice(LINES))
        script.set(START + "\n\n".join(lines))
        expected = verdicts_of(session, script.text)
        if chance.random() < 0.4:
            await eventually(partial(agrees, script, expected))
            checked += len(expected)
        else:
            await agrees(script, expected)
    assert checked > 30
