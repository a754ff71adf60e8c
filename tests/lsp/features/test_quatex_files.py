"""`.quatex` and `.multiquatex` files."""

from support.editor import eventually

QUERY = """\
import "shared.quatex" ;
Eating(n) = if s.rval("steps") == n then s.rval("eats(0)") else # Eating(n) fi ;
eval E[ Eating(2) ] ;
"""


async def test_errors_completion_and_navigation(editor):
    (editor.folder / "shared.quatex").write_text("One() = 1 ;\n")
    query = editor.open(
        "q.multiquatex",
        f"{QUERY}eval E[ Eatng(1) ] ;\neval E[ One(1) ] ;\neval E[ 1 + Eating(1) ] ;\n",
    )
    unknown, arity, tail = await query.underlined("Eatng", "One", "Eating")
    assert "did you mean `Eating`" in unknown.message
    assert "takes 0 arguments" in arity.message
    assert "not a tail call" in tail.message
    assert "Change to `Eating`" in await query.actions("Eatng")

    assert {"Eating", "One"} <= (await query.completions("E[ ‸Eating(2)")).keys()
    [imported] = await query.definitions("O‸ne(1)")
    assert (imported.uri.rsplit("/")[-1], editor.text_at(imported)) == ("shared.quatex", "One")
    assert "Eating(n) = if" in await query.hover("Eat‸ing(2)")
    assert (await query.symbols())[0].name == "Eating(n)"
    assert (await query.tokens())[:3] == ["import", '"shared.quatex"', "Eating"]

    (editor.folder / "shared.quatex").write_text("One(x) = 1 ;\n")
    await query.underlined("Eatng", "Eating")


async def test_a_script_lends_its_model_and_follows_unsaved_edits(editor):
    (editor.folder / "shared.quatex").write_text("")
    query = editor.open("q.quatex", QUERY)
    script = editor.open(
        "a.maudlin",
        "load dining\ninit table(3)\nscheck q.quatex --assign uniform --delta 0.1 --seed 1\n",
    )

    async def estimate():
        return [label for label in await script.labels() if not label.startswith("…")]

    [first] = await eventually(estimate)
    assert "eats" in await query.completions('rval("e‸ats')
    query.replace("eats(0)", "eats(nobody)")
    [error] = await eventually(query.diagnostics)
    assert query.covered(error.range) in "eats(nobody)"
    query.replace('s.rval("eats(nobody)")', "42")
    [second] = await eventually(estimate)
    assert "42" in second
    assert "42" not in first
    await query.underlined()
