"""Position encodings, line endings, and clients that can do little."""

import pytest
from lsprotocol import types

from support.editor import editor_in, eventually

MODEL = """\
sload model-checker
mod CAFÉ is including MODEL-CHECKER .
  ops 😀 ü : -> State . op 𝔭 : -> Prop .
  eq ü |= 𝔭 = true . rl [größer] : 😀 => ü .
endm
"""
# Only CR and LF end lines: a form feed and U+2028 do not.
SCRIPT = """\
*** page \f break \u2028 here
load "mö del.maude"
init 😀
let 𝔮 := ¬ 𝔭
check □ (𝔮 ∧ ¬ 𝔭) --- 😀
check ◇ 𝔭 ∧ 𝔮 ∧ < größr > ⊤
"""


@pytest.mark.parametrize(
    ("encoding", "eol"), [("utf-8", "\r\n"), ("utf-16", "\n"), ("utf-32", "\r")]
)
async def test_places_in_each_encoding(tmp_path, encoding, eol):
    (tmp_path / "mö del.maude").write_text(MODEL, "utf-8", newline=eol)
    async with editor_in(tmp_path, encoding=encoding, timeBudget=50) as editor:
        script = editor.open("ä #1.maudlin", SCRIPT.replace("\n", eol))
        await script.verdicts("✗ fails")
        failed, _ = await script.underlined("□ (𝔮 ∧ ¬ 𝔭)", "größr")
        assert (await script.hints())[0].position == script.at("¬ 𝔭)‸ ---")
        assert editor.text_at(failed.related_information[0].location) == "rl [größer] : 😀 => ü ."
        assert "q holds" not in await script.hover("𝔮 ‸∧ <")
        assert "both hold" in await script.hover("𝔮 ‸∧ <")
        assert (await script.tokens())[-9:] == ["◇", "𝔭", "∧", "𝔮", "∧", "<", "größr", ">", "⊤"]
        item = (await script.completions("< grö‸ßr"))["größer"]
        assert script.covered(item.text_edit.range) == "grö"
        await script.rename("𝔭 ∧ ‸𝔮", "quiet")
        assert script.text == SCRIPT.replace("𝔮", "quiet").replace("\n", eol)


async def test_a_client_that_declares_nothing(tmp_path):
    async with editor_in(tmp_path, capabilities={}, timeBudget=50) as editor:
        script = editor.open("a.maudlin", "load dining\ninit table(2)\ncheck [] eats(0)\n")
        await script.underlined("[] eats(0)")
        item = (await script.completions("[] ea‸ts"))["eats"]
        assert "$" not in item.text_edit.new_text
        assert "```" not in await script.hover("ea‸ts")
        assert isinstance((await script.symbols())[0], types.SymbolInformation)
        # The protocol's first version has the kinds up to 18.
        model = editor.open("dining.maude")
        items = [*(await script.completions("check ‸")).values()]
        items += [*(await model.completions("rl [‸")).values()]
        kinds = [*items, *await script.symbols(), *await model.symbols()]
        assert max(each.kind for each in kinds) <= 18
        assert (await script.diagnostics())[0].related_information is None
        actions = await script.actions("check")
        assert list(actions) == ["Run"]
        await script.execute(actions["Run"])
        [told] = await eventually(lambda: editor.client.messages)
        assert told.message.startswith("✗ fails")
        assert (editor.refreshes, editor.client.progress_reports) == (0, {})


@pytest.mark.parametrize("panel", [True, False])
async def test_show_trace_gives_a_page(tmp_path, panel):
    async with editor_in(tmp_path, tracePanel=panel, timeBudget=50) as editor:
        script = editor.open(
            "a.maudlin", "load dining\ninit table(2)\ncheck <> eats(0)\ncheck True"
        )
        await script.verdicts("✗ fails", "✓ holds")
        assert "Show trace" not in await script.lenses("check True")
        await script.click("check <>", "Show trace")
        if panel:
            [trace] = await eventually(lambda: editor.traces)
            assert trace.title == "Trace of check <> eats(0)"
            page = trace.html
        else:
            [shown] = await eventually(lambda: editor.client.shown_documents)
            page = (tmp_path / shown.uri.removeprefix("file://")).read_text("utf-8")
        assert page.lower().startswith("<!doctype html>")
        assert "first-" in page


async def test_the_trace_panel_hears_when_its_page_is_outdated(tmp_path):
    async with editor_in(tmp_path, tracePanel=True, timeBudget=50) as editor:
        model = editor.open("dining.maude")
        script = editor.open("a.maudlin", "load dining\ninit table(2)\ncheck <> eats(0)\n")
        await script.click("check", "Show trace")
        await eventually(lambda: editor.traces)
        script.set(f"*** a note\n{script.text}")
        await script.hints()
        assert editor.outdated == []
        model.set(f"\n{model.text}")
        model.set(model.text[1:])
        await eventually(lambda: editor.outdated == [True, False])
        script.replace("table(2)", "table(3)")
        await eventually(lambda: editor.outdated == [True, False, True])


async def test_completion_closes_on_a_finished_word(editor):
    script = editor.open("a.maudlin", "load dining\ncheck [] ~ deadlock\n")
    assert "deadlock" in await script.completions("deadloc‸k")
    assert await script.completions("deadlock‸") == {}


async def test_odd_documents_and_positions_get_answers(editor):
    for name in ("a.maudlin", "a.maude", "a.quatex"):
        buffer = editor.open(name, "")
        for text in (
            "",
            "\ufeff(",
            'let := "\n  \0 \ud800 ***(',
            "check " + "(" * 3000,
            "mod is op",
        ):
            buffer.set(text)
            for at in (types.Position(0, 0), types.Position(0, 5), types.Position(9, 99)):
                client, id = buffer.client, buffer.id
                await client.text_document_hover_async(types.HoverParams(id, at))
                await client.text_document_definition_async(types.DefinitionParams(id, at))
                found = await client.text_document_completion_async(types.CompletionParams(id, at))
                assert found is not None
            assert await buffer.symbols() is not None
        buffer.close()
        await eventually(lambda: not editor.client.diagnostics[buffer.uri])  # noqa: B023
