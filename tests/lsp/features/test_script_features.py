"""Completion, hover and navigation in a script. One server serves them all."""

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from support.editor import editor_in, eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCRIPT = """\
load counter.maude
init 0 of 3
check <> full
load dining.maude
module DINING-CHECK
init table(3)
let safe := [] ~ (eats(0) /\\ eats(1))   --- safe is a comment here
prop stuck := match { seat(0, 1, left) S:Items }
check safe /\\ <> stuck \\/ ~ waits(0) U eats(2) --max-states 1000
check [] <> eats(0)
let safe := safe /\\ True
check nu safe . < release > safe \\/ True
strategy ordered
check safe
"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def opened(tmp_path_factory):
    async with editor_in(tmp_path_factory.mktemp("features"), timeBudget=50) as editor:
        yield editor.open("script.maudlin", SCRIPT)


@pytest_asyncio.fixture(loop_scope="module")
async def script(opened):
    opened.set(SCRIPT)
    await opened.verdicts("✓", "✗", "✗", "✓", "✓")
    return opened


@pytest.mark.parametrize(
    ("above", "typed", "offered", "absent"),
    [
        ("check <> full", "check [] (", ["full", "at"], ["eats", "safe"]),
        ("let safe := []", "check <> ", ["eats", "someone-eats", "deadlock"], ["full", "safe"]),
        ("check safe /\\", "check [] (eats(0) -> s", ["safe", "stuck"], ["eats"]),
        ("check safe /\\", "check < first-left ", ["release", "second-left"], ["eats"]),
        ("check safe /\\", "strategy ", ["ordered", "release", "off"], ["eats"]),
        ("check safe /\\", "module DIN", ["DINING", "DINING-CHECK"], ["CYCLE"]),
        ("check safe /\\", "fair weak rel", ["release"], []),
        ("check safe /\\", "check True --ex", ["--expect"], ["--timeout"]),
        ("check safe /\\", "che", ["check"], ["load"]),
        ("check safe /\\", "load pet", ["peterson.maude"], ["dining.maude"]),
    ],
)
async def test_completion_fits_that_point_of_a_half_typed_script(
    script, above, typed, offered, absent
):
    script.replace(above, f"{typed}\n{above}")
    found = await script.completions(f"{typed}‸\n{above}")
    assert set(offered) <= found.keys()
    assert not set(absent) & found.keys()


async def test_a_proposition_comes_with_a_snippet_for_its_arguments(script):
    script.replace("<> eats(0)", "<> wai")
    item = (await script.completions("<> wai‸"))["waits"]
    assert item.insert_text_format == types.InsertTextFormat.Snippet
    assert (script.covered(item.text_edit.range), item.text_edit.new_text) == (
        "wai",
        "waits(${1:Nat})",
    )


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("‸U eats(2)", "q holds at some point, and p at every point before"),
        ("‸U eats(2)", "((safe /\\ (<> stuck)) \\/ (~ waits(0))) U eats(2)"),
        ("‸U eats(2)", "LTL"),
        ("< rel‸ease", "μ-calculus"),
        ("< rel‸ease", "seat(I, J, both) => seat(I, J, empty)"),
        ("‸< release", "some rewrite"),
        ("wa‸its(0)", "|= waits(I) = H == left or H == right"),
        ("<> st‸uck", "prop stuck := match"),
        ("--max-st‸ates", "Give up after this many states"),
        ("mod‸ule DINING-CHECK", "Select a module"),
        ("ord‸ered", "sd ordered :="),
        ("ta‸ble(3)", "op table : Nat -> Table"),
    ],
)
async def test_hover(script, place, shown):
    assert shown in await script.hover(place)


async def test_hover_and_tooltip_show_the_trace(script):
    shown = await script.hover("‸check [] <> eats(0)")
    assert "✗ fails" in shown
    assert "first-" in shown
    hint = await script.client.inlay_hint_resolve_async((await script.hints())[2])
    assert hint.tooltip.value in shown


@pytest.mark.parametrize(
    ("place", "file", "text"),
    [
        ("wa‸its(0)", "dining.maude", "ops eats waits"),
        ("<> fu‸ll", "counter.maude", "op full"),
        ("0 o‸f 3", "counter.maude", "op _of_"),
        ("< rel‸ease", "dining.maude", "rl [release]"),
        ("ord‸ered", "dining.maude", "strat ordered"),
        ("DINING-CH‸ECK", "dining.maude", "smod DINING-CHECK"),
        ("din‸ing.maude", "dining.maude", "*** Dining philosophers"),
    ],
)
async def test_definition_leads_into_the_model(script, place, file, text):
    [found] = await script.definitions(place)
    path = script.editor.folder / file
    assert found.uri == path.as_uri()
    assert text in path.read_text().split("\n")[found.range.start.line]


async def test_a_name_means_its_latest_definition(script):
    [first] = await script.definitions(":= sa‸fe /\\ True")
    [second] = await script.definitions("ordered\ncheck sa‸fe")
    assert first.range.start == script.at("let ‸safe := []")
    assert second.range.start == script.at("let ‸safe := safe")
    params = types.ReferenceParams(types.ReferenceContext(False), script.id, first.range.start)
    uses = await script.client.text_document_references_async(params)
    assert [use.range.start for use in uses] == [
        script.at("check ‸safe /\\"),
        script.at(":= ‸safe /\\ True"),
    ]


async def test_rename_spares_comments_fixpoint_variables_and_other_definitions(script):
    params = types.PrepareRenameParams(script.id, script.at("<> st‸uck"))
    assert script.covered(await script.client.text_document_prepare_rename_async(params)) == "stuck"
    await script.rename("ordered\ncheck sa‸fe", "sûr")
    await script.rename("prop st‸uck", "left-handed")
    assert script.text == (
        SCRIPT.replace("let safe := safe", "let sûr := safe")
        .replace("ordered\ncheck safe", "ordered\ncheck sûr")
        .replace("stuck", "left-handed")
    )


@pytest.mark.parametrize("name", ["eats", "safe", "two words", "U", "AG", "deadlock", ""])
async def test_rename_refuses_a_name_that_would_change_the_meaning(script, name):
    with pytest.raises(JsonRpcException):
        await script.rename("prop st‸uck", name)


async def test_only_definitions_can_be_renamed(script):
    with pytest.raises(JsonRpcException, match="only a name that `let` or `prop` defines"):
        await script.rename("wa‸its(0)", "pauses")


async def test_symbols(script):
    names = [symbol.name for symbol in await script.symbols()]
    assert names[:3] == ["load counter.maude", "init 0 of 3", "check <> full"]
    assert {"safe", "stuck", "strategy ordered"} < set(names)


async def test_semantic_tokens(script):
    assert (await script.tokens())[:8] == [
        "load", "counter.maude", "init", "0", "3", "check", "<>", "full",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("wrong", "right", "line"),
    [
        ("chek", "check", "chek True"),
        ("eat", "eats", "check [] eat(0)"),
        ("saef", "safe", "check saef"),
        ("relase", "release", "check < relase > True"),
        ("DINING-CHEK", "DINING-CHECK", "module DINING-CHEK"),
        ("--expct", "--expect", "check True --expct true"),
        ("dinning.maude", "dining.maude", "load dinning.maude"),
    ],
)
async def test_a_slip_is_underlined_exactly_and_has_a_quick_fix(script, wrong, right, line):
    script.set(f"{SCRIPT}{line}\n")

    async def errors():
        return [each for each in await script.diagnostics() if each.severity == 1]

    [error] = await eventually(errors)
    assert script.covered(error.range) == wrong
    assert f"did you mean `{right}`" in error.message
    script.apply((await script.actions(line))[f"Change to `{right}`"].edit.changes[script.uri])
    assert script.text.endswith(f"{line.replace(wrong, right)}\n")


async def test_parameters_and_rules_in_formulas(script):
    added = (
        "let often(claim) := [] <> claim\n"
        "check often(stuck) \\/ exists I in 0..2 . often(fired(release[I <- I]))\n"
    )
    script.replace("strategy ordered", added + "strategy ordered")
    await script.verdicts("✓", "✗", "✗", "✓", "✗", "✓")
    assert "let often(claim) := [] <> claim" in await script.hover("check of‸ten")
    assert "for some value" in await script.hover("ex‸ists")
    assert "led to this state" in await script.hover("fi‸red")
    assert "seat(I, J, both) =>" in await script.hover("rel‸ease[I")
    await script.rename("let of‸ten", "recurs")
    await script.rename("prop st‸uck", "jammed")
    assert added.replace("often", "recurs").replace("stuck", "jammed") in script.text


async def test_parameters_and_rewards_have_hover_and_diagnostics(script):
    query = "pcheck @steady --assign uniform --rule-reward release=2, first-lft"
    script.set(f"load dining.maude\ndefine N := 2\ninit table($N)\n{query}\n")
    await script.underlined("first-lft")
    assert "define N := 2" in await script.hover("($‸N)")
    assert "rl [release]" in await script.hover("rel‸ease=2")
    assert "$N" in await script.completions("table($‸N)")
