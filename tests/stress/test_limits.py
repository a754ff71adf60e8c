"""Input past a limit of docs/limits.md is refused at its place, in little time and memory."""

import pickle
from multiprocessing.connection import Connection

import pytest

from maudlin.engine import Status
from maudlin.engine.session.worker.supervisor import Limits

DOUBLING = "let a0 := full\n" + "".join(f"let a{n + 1} := a{n} U a{n}\n" for n in range(40))
CHAIN = "let a0 := full\n" + "".join(f"let a{n + 1} := {'O ' * 900}a{n}\n" for n in range(3))
REFUSED = {
    "length": ("check " + "full /\\ " * 70_000 + "full", "500,000"),
    "operators": ("check " + "O " * 100_000 + "full", "1,000"),
    "brackets": ("check " + "(" * 100_000 + "full" + ")" * 100_000, "1,000"),
    "size with names": (DOUBLING, "200,000"),
    "depth with names": (CHAIN, "2,000"),
    "quatex": ("scheck eval E[ " + "-(" * 6000 + "1" + ")" * 6000 + " ] ;", "5,000"),
    "estimates": ("scheck eval parametric(E[ x ], x, 0, 1, 1e15) ;", "10,000"),
    "run": ("module UNBOUNDED\ninit 1 of 0\nscheck <> at(0) --max-steps 5000", "5,000"),
    "calls": ("scheck F(n) = F(n + 1) ; eval E[ F(0) ] ;", "1,000,000"),
    "simulate": ("simulate 1000001", "1,000,000"),
    "sweep": ("check at($K) --for K in 1..999999999999", "10,000"),
    "bound": ("check full --bound 10000001", "10,000,000"),
    "automaton": ("show automaton <> <= 1000000000 full", "200"),
    "number": (f"scheck O full --alpha {'9' * 400}/1", "1e300"),
    "jobs": ("scheck O full --jobs 1025", "1,024"),
}


@pytest.fixture
def refusal(session):
    session.ceiling = Limits(seconds=30, memory=500 << 20)

    def refuse(script):
        *_, outcome = session.run(f"reset\nload counter\ninit 0 of 3\n{script}")
        assert outcome.status is Status.ERROR, script[:50]
        assert session.execute("reset\nload counter\ninit 0 of 3\ncheck <> full").holds
        return outcome.error.message

    return refuse


def test_commands_past_a_limit(refusal):
    said = {name: refusal(script) for name, (script, _) in REFUSED.items()}
    assert {name: said[name][:200] for name in said if REFUSED[name][1] not in said[name]} == {}


def test_formulas_at_the_limit(session):
    session.execute("load counter\ninit 0 of 3")
    for formula in ("~ " * 998 + "at(0)", "(" * 998 + "at(0)" + ")" * 998, "E O " * 496 + "at(0)"):
        result = session.execute(f"check {formula}")
        assert result.holds and result.details(80) is not None


@pytest.mark.parametrize("name", ["big.maude", "big.dot", "big.maudlin", "big.quatex"])
def test_files_past_the_limit(refusal, folder, name):
    with (folder / name).open("wb") as file:
        file.truncate((8 << 20 if name == "big.maudlin" else 1 << 30) + 1)  # sparse
    command = {"big.maudlin": "run", "big.quatex": "scheck"}.get(name, "load")
    assert "over the limit" in refusal(f"{command} {name}")


def test_an_endless_piped_script(shell):
    done = shell("yes 'check True' | maudlin")
    assert done.returncode == 2 and "limit of 8 MiB" in done.stderr


def test_a_maude_file_past_its_own_limit(refusal, folder):
    (folder / "big.maude").write_bytes(b" " * 50_000_001)
    assert "50,000,000" in refusal("load big")
    (folder / "big.maude").unlink()


def test_scripts_nested_past_the_limit(refusal, folder):
    for n in range(60):
        (folder / f"{n}.maudlin").write_text(f"run {n + 1}")
    assert "limit of 50" in refusal("run 0")


@pytest.mark.parametrize(
    "module",
    [
        "fmod A is sorts G N . subsort G < N . op _,_ : N Lst -> N [assoc id: nil] . endfm",
        "fmod A{X :: TRIV} is sort S{X} . op e : -> S{X} . op _,_ : S{X} S{Y} -> S{X}"
        " [assoc comm id: e] . endfm",
    ],
)
def test_a_misspelt_sort_that_would_crash_maude(refusal, folder, module):
    (folder / "slip.maude").write_text(module)
    assert "undeclared sort" in refusal("load slip\nset lenient on\nshow rules")


def test_a_wrong_hook_that_crashes_maude(refusal, folder):
    (folder / "hook.maude").write_text(
        "mod A is sorts A C O . op _,_ : A A -> A [assoc comm] . op <_:_|_> : C A -> O [object"
        " special (id-hook ObjectConstructorSymbol op-hook attributeSetSymbol (_,_ : A A ~> A))] ."
        " endm"
    )
    assert "`special` hook" in refusal("load hook")


def test_a_command_does_not_send_every_definition_again(session, monkeypatch):
    session.execute("load counter\ninit 0 of 3")
    session.execute("\n".join(f"let a{n} := at({n})" for n in range(300)))
    sizes, send = [], Connection.send_bytes

    def measured(connection, data):
        sizes.append(len(data))
        send(connection, data)

    monkeypatch.setattr(Connection, "send_bytes", measured)
    assert session.execute("check <> a3\nlet a3 := at(9)\ncheck <> a3").holds is False
    assert max(sizes[:2]) < len(pickle.dumps(session.context.definitions)) / 10
