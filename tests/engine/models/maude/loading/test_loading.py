import os

import pytest

from maudlin.engine.base.files import Files
from maudlin.engine.base.restart import NeedsFreshWorker
from maudlin.engine.models.maude.loading.search_path import require_file
from maudlin.grammar.spans import MaudlinError, Text
from support.paths import EXAMPLES

AB = "mod AB is\n  sort S .\n  ops a b c : -> S .\n  rl [go] : a => b .\nendm\n"


def at(message):
    """The text that a message points at, on its first line."""
    file, start, end = message.span
    with open(file, encoding="utf-8") as source:
        line = source.read().split("\n")[start.line - 1]
    return line[start.column - 1 : end.column - 1 if end.line == start.line else None]


def refusal(maude_files, initial="a", module=None):
    with pytest.raises(MaudlinError) as error:
        maude_files.states(initial, module)
    return error.value.detail


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + AB.encode(),
        AB.replace("\n", "\r\n").encode(),
        ("*** Jos\xe9\n" + AB).encode("latin-1"),
        AB.replace(" ", "\xa0").encode(),
        AB.replace("\n", " ").strip().encode(),
        f"load full-maude\n({AB})\n(rew a .)".encode(),
        AB.replace("S .\n  rl", 'S [latex (\\left("a---"\\right))] .\n  rl').encode(),
        f"fmod FIRST is endfm\n\ufeff{AB}".encode(),
        f'load model-checker "--- (\nls --- ( `\n{AB}'.encode(),
        f"pwd {AB}".encode(),
        AB.replace("b .", 'b [metadata "Jos\xe9"] .').encode("latin-1"),
        f"{AB}eof\nmod LATER is \x01".encode(),
    ],
)
def test_files_as_people_save_them(maude_files, content):
    assert maude_files.load(content, "mi modelo é/ñ.maude") == []
    assert maude_files.states("a") == ["a", "b"]
    assert maude_files.model().name == "AB"


def test_commands_do_not_run(maude_files, capfd):
    marker = maude_files.folder / "marker"
    commands = f"ls > {marker}\nrew in LOOP : a .\ndebug red a .\nshow modules .\nset trace on .\n"
    maude_files.load(AB + "mod LOOP is inc AB . rl b => a . endm\n" + commands)
    assert maude_files.states("a") == ["a", "b"]
    assert not marker.exists()
    assert capfd.readouterr() == ("", "")


def test_loads_are_followed(maude_files, monkeypatch):
    maude_files.write("parts/ab.maude", "load ../main\n" + AB)
    maude_files.write("parts/more.maude", "sload ab\nmod MORE is inc AB . rl b => c . endm")
    maude_files.write("lib/shared file.maude", "fmod SHARED is endfm")
    monkeypatch.setenv("MAUDE_LIB", str(maude_files.folder / "lib"))
    text = 'in "shared file"\ncd parts\nload more.maude\nload absent\nsload time\nselect MORE .'
    warnings = maude_files.load(text, "main.maude")
    assert [at(warning) for warning in warnings] == ["../main", "absent"]
    assert maude_files.states("a", lenient=True) == ["a", "b", "c"]
    read = [os.path.basename(path) for path in maude_files.library.sources(maude_files.paths)]
    assert read == ["main.maude", "shared file.maude", "more.maude", "ab.maude", "time.maude"]


def test_automatic_imports_are_obeyed(maude_files):
    maude_files.load(
        "set include NAT on .\nmod N is op f : Nat -> Nat . endm\nset include NAT off."
    )
    assert maude_files.states("f(1 + 1)") == ["f(2)"]
    assert maude_files.load("mod M is rl 1 => 2 . endm")
    odd = AB.replace("AB", "2PC/v1.0?")
    assert maude_files.load(f"{odd}set protect 2PC/v1.0? on .\nmod LATER is endm") == []
    assert maude_files.states("a") == ["a", "b"]


def test_redefined_prelude_module(maude_files):
    maude_files.load(AB.replace("AB", "LIST") + "sload model-checker\nmod M is inc LIST . endm")
    assert maude_files.states("a") == ["a", "b"]


def test_modules_as_terms(maude_files):
    assert not maude_files.load("""mod HOST is
        pr META-LEVEL .
        op m : -> Module .
        eq m = mod 'G is nil sorts 'S . none
          (op 'a : nil -> 'S [none] .
           op 'b : nil -> 'S [none] .) none none (rl 'a.S => 'b.S [label('go)] .)
        endm .
      endm""")
    assert maude_files.states("a", metamodule="m") == ["a", "b"]
    vocabulary = maude_files.model(metamodule="m").vocabulary()
    assert [rule.label for rule in vocabulary.rules] == ["go"]
    assert [operator.name for operator in vocabulary.operators] == ["a", "b"]
    with pytest.raises(MaudlinError, match="not the metarepresentation"):
        maude_files.model(metamodule="1 + 1")


def test_full_maude_objects(maude_files):
    assert not maude_files.load("""load full-maude.maude
      (omod BANK is pr NAT . class Account | bal : Nat . op me : -> Oid . msg pay : Oid -> Msg .
         var N : Nat .
         rl [pay] : pay(me) < me : Account | bal : s N > => < me : Account | bal : N > .
       endom)""")
    assert (
        maude_files.states("pay(me) < me : Account | bal : 2 >")[1] == "< me : Account | bal : 1 >"
    )
    assert maude_files.model().rules[0].variables == ("N",)
    (warning,) = maude_files.load("(tomod CLOCK is sort S . endtom)")
    assert "extension of Full Maude" in warning.message
    maude_files.load("load full-maude\nmod MINE is inc FULL-MAUDE . endm")
    assert "Full Maude is not loaded" in refusal(maude_files).related[-1].message


@pytest.mark.parametrize(
    ("statement", "place", "words"),
    [
        ("rl [r] : b => cc .", "cc", "`cc` is not declared, so Maude drops the rule `r`"),
        ("eq b = c a .", "a", "`a` does not fit here, so Maude drops this equation"),
        ("rl b => X:S .", "rl b => X:S .", "`X:S` is not bound, so Maude disables this rule"),
        ("op d : -> S [ctro] .", "ctro", "so Maude drops this declaration"),
        ("r1 b => c .", "r1 b => c .", "`r1` does not fit here"),
        ("rl b = c .", "rl b = c .", "lacks its `=>`"),
        ("rl b => (c .", "(", "never closed"),
        ("load other", "load other", "cannot stand inside a module"),
        ("op d : -> T .", "T", "undeclared sort T"),
        ("inc ABSENT .", "ABSENT", "does not exist"),
        ("op d : -> S [id: a .", "mod BAD is", "runs past its end"),
    ],
)
def test_damage_is_named(maude_files, statement, place, words):
    text = AB + f"mod BAD is inc AB .\n {statement}\nendm\nmod TOP is inc BAD . endm"
    warnings = maude_files.load(text)
    assert [at(warning) for warning in warnings if words in warning.message] == [place]
    error = refusal(maude_files)
    assert any(words in message.message for message in (error, *error.related))
    assert maude_files.states("a", "AB") == ["a", "b"]


@pytest.mark.parametrize(
    "rest",
    [
        "mod M is inc BAD * (op c to d) . endm",
        "mod M is inc (AB + BAD). endm",
        "view V from TRIV to BAD is sort Elt to S . endv mod M is inc LIST{V} . endm",
        "mod P{X :: TRIV} is inc BAD . endm mod M is inc P{Nat} . endm",
        "set include BAD on .\nmod M is endm",
        "mod M is inc AB . pr META-LEVEL . op m : -> Module . eq m = upModule('BAD, true) . endm",
        "fmod EXT-BOOL is pr BOOL . sort E . eq x = y . endfm mod M is inc AB . pr EXT-BOOL . endm",
        "fmod LIST{X :: TRIV} is sorts List{X} NeList{X} . op nil : -> List{X} . eq x = y . endfm"
        " mod M is inc NAT-LIST . endm",
    ],
)
def test_damage_in_what_is_imported(maude_files, rest):
    maude_files.load(AB + "mod BAD is inc AB . rl b => d . endm\n" + rest)
    assert "is not declared" in refusal(maude_files).message


def test_lenient_takes_what_is_left(maude_files):
    maude_files.load(AB.replace("endm", "rl b => d . endm"))
    assert maude_files.states("a", lenient=True) == ["a", "b"]
    assert maude_files.model(lenient=True) is not maude_files.model()
    assert refusal(maude_files).span.start == (5, 9)


@pytest.mark.parametrize(
    "harmless",
    [
        "var X : S . var X : S .",
        "op d : -> S",
        "op _+_ : S S -> S . eq a + b + c = a .",
        "sorts T U . subsorts T U < S . op d : -> T . op d : -> U .",
        "op d : -> S [prec 3] .",
        "op d : -> S [msg] .",
        "op d : -> S [object] .",
        "op d : S -> S [object msg] .",
        "op d : S -> S [config] .",
        "op d : -> S [frozen] .",
        "op d : S S -> S [iter] .",
        "op d : S -> S [strat] .",
        "op d : S -> S [pconst] .",
        "sort T . subsort T < S . op d : S -> S [frozen] . op d : T -> T [ditto frozen] .",
    ],
)
def test_harmless_warnings_do_not_block(maude_files, harmless):
    assert maude_files.load(AB.replace("endm", harmless + "\nendm"))
    assert maude_files.states("a") == ["a", "b"]


def test_objects_that_maude_leaves_incomplete(maude_files):
    (warning,) = maude_files.load("""omod O is class C . class D . var O : Oid .
        rl < O : C | > < O : D | > => none . endom""")
    assert "object completion" in warning.message
    assert warning.span.start.line == 2


@pytest.mark.parametrize("text", ["ops \xe9 \xe8 : -> S .", 'pr STRING . rl "\xe9" => "\xe8" .'])
def test_names_and_strings_in_latin_1_are_refused(maude_files, text):
    maude_files.load(AB.replace("endm", f"{text} endm").encode("latin-1"))
    with pytest.raises(MaudlinError, match="UTF-8"):
        maude_files.model(lenient=True)
    maude_files.load("mod TEXT is pr STRING . endm")
    assert "UTF-8" in refusal(maude_files, '"\ufffd"').message


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings_get_one_message(maude_files, encoding):
    maude_files.write("wide.maude", AB.encode(encoding))
    (warning,) = maude_files.load("load wide")
    assert "UTF-16" in warning.message
    with pytest.raises(MaudlinError, match=r"UTF-16.*save it as UTF-8"):
        maude_files.load(maude_files.folder / "wide.maude")


def test_headers_without_is(maude_files):
    view = "view V from TRIV to AB sort Elt to S . endv\nmod P\n{X :: TRIV} is endm\n"
    warnings = maude_files.load(AB.replace(" is", "") + view + "mod M inc P{V} . endm")
    assert [warning.message for warning in warnings] == ["this header lacks its `is`"] * 3
    assert maude_files.states("a") == ["a", "b"]


def test_the_directory_stack(maude_files):
    for folder in ("", "one/", "two/"):
        maude_files.write(f"{folder}part.maude", "")
    maude_files.write("one/up.maude", "cd ../two\n")
    text = "pushd one\nload up\nload part\ncd ../two\nload part\npopd load part"
    assert maude_files.load(text) == []
    read = maude_files.library.sources(maude_files.paths)[2:]
    folders = [os.path.relpath(os.path.dirname(path), maude_files.folder) for path in read]
    assert folders == ["one", "two", "."]


def test_models_are_kept_until_a_module_changes(maude_files):
    library, paths = maude_files.library, maude_files.paths
    maude_files.load(EXAMPLES / "dining.maude")
    dining = maude_files.model()
    maude_files.load(AB + "mod TOP is inc AB . endm")
    top = maude_files.model()
    maude_files.load(EXAMPLES / "dining.maude")
    assert maude_files.model() is dining is maude_files.model("DINING-CHECK")
    assert library.model(paths[:2], None, None, False) is top
    with pytest.raises(MaudlinError, match="unknown module"):
        library.model(paths[:1], Text("TOP"), None, False)
    paths.pop()
    maude_files.load(AB.replace("=> b", "=> c"))
    assert maude_files.states("a", "TOP") == ["a", "c"]
    assert library.model(paths[:1], None, None, False) is dining
    with pytest.raises(NeedsFreshWorker):
        library.load(paths[:2])


def test_changes_need_a_fresh_worker(maude_files):
    library = maude_files.library
    inner = maude_files.write("inner.maude", AB)
    first = maude_files.load("load inner\nload later")
    assert library.load(maude_files.paths) == first != []
    library.files.overlays = {inner.text: AB + " "}
    with pytest.raises(NeedsFreshWorker):
        library.load(maude_files.paths)
    library.files.overlays = {}
    assert library.load(maude_files.paths) == first
    maude_files.write("later.maude", "")
    with pytest.raises(NeedsFreshWorker):
        library.load(maude_files.paths)


def test_a_missing_file_gets_suggestions(maude_files):
    assert require_file(Files(), Text("dining"), str(EXAMPLES)).endswith("dining.maude")
    with pytest.raises(MaudlinError) as error:
        require_file(Files(), Text("dinning.maude"), str(EXAMPLES))
    assert error.value.detail.suggestions[0] == "dining.maude"


def test_a_file_that_loads_exponentially_many_is_cut_short(maude_files):
    for level in range(40):
        maude_files.write(f"f{level}.maude", f"load f{level + 1}\nload f{level + 1}\n")
    maude_files.write("f40.maude", "")
    assert "the limit is" in maude_files.load("load f0")[0].message


def test_the_bundled_library_loads_cleanly(maude_files):
    names = ("model-checker", "linear", "machine-int", "metaInterpreter", "smt", "socket")
    assert maude_files.load("".join(f"sload {name}\n" for name in names)) == []
    assert maude_files.library.all_warnings(maude_files.paths) == []
