"""What the user is shown is a run of the model, and shows the verdict."""

import re
from random import Random

import pytest

from maudlin.engine.base.results import plain
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.printing import show
from support.cells import cells_in, random_cells, term_of
from support.naive import Naive, core, on_word
from support.systems import formula as parsed
from support.systems import random_ctl, random_ctl_star, random_ltl, random_mu

WIDE = 10_000
ROW = re.compile(r" [ ╭│╰↺] +(?:(\d+) → +)?(\d+)[ )] ((?:[●·?] )*) ?(.*)")
STEP = re.compile(r"(\w|\(line \d+\)) +((?:\w=\d ?)*)")


def replay_table(result, system, states=None):
    """Applies each row's changes to its source, and returns the states by their numbers."""
    states, columns, previous, choices = dict(states or {}), [], None, []
    for line in result.details(WIDE):
        text = plain(line)
        if column := re.fullmatch(r"[ │]+╭ (\D.*)", text):
            columns.append(column[1])
        elif about := re.match(r" +In states? (\d+)", text):
            previous = int(about[1])
        elif whole := re.fullmatch(r" +State (\d+): (.*)", text):
            assert states[int(whole[1])] == cells_in(whole[2])
        elif deadlock := re.search(r"State (\d+) is a deadlock", text):
            assert not system.moves(states[int(deadlock[1])])
        elif row := ROW.fullmatch(text):
            number, is_choice = int(row[2]), text[row.end(2)] == ")"
            if row[4].startswith("{"):
                state = cells_in(row[4])
            else:
                source = states[int(row[1]) if row[1] else previous]
                state = taken(source, line, row[4], system)
            for name, mark in zip(columns, row[3].split(), strict=True):
                if name in "pqr":
                    assert (mark == "●") == (name in system.labels(state))
            if is_choice:
                choices.append(state)
            else:
                assert states.setdefault(number, state) == state
                previous = number
    return states, choices


def taken(source, line, text, system):
    gone, come = (
        cells_in(" ".join(t for s, t in line if s == kind)) for kind in ("removed", "added")
    )
    assert gone <= source
    assert not gone & come, "only what changes is shown"
    target, (name, bindings) = source - gone | come, STEP.match(text).groups()
    bound = {v: int(n) for v, n in re.findall(r"(\w)=(\d)", bindings)}
    assert (None if "line" in name else name, target, bound) in system.moves(source)
    return target


def replay_facts(evidence, system, naive, random):
    steps = evidence["prefix"] + evidence["cycle"]
    states = [cells_in(step["state"]) for step in steps]
    loop = len(evidence["prefix"]) if evidence["cycle"] else None
    following = states[1:] + ([] if loop is None else [states[loop]])
    for step, state, target in zip(steps, states, following, strict=False):
        moves = [move[:2] for move in system.moves(state)] or [(None, state)]
        assert (step["rule"], target) in moves
    region = evidence.get("region", {"moves": []})
    for move in region["moves"]:
        source, target = (cells_in(region["states"][move[end]]) for end in ("source", "target"))
        assert (move["rule"], target) in [one[:2] for one in system.moves(source)]
    formula = parsed(evidence["formula"])
    assert (states[0] in naive.sat(formula)) == evidence["holds"]
    if isinstance(formula, f.Exists if evidence["holds"] else f.ForAll):
        word = list(states)
        while loop is None:  # Whatever follows a finite path must make no difference.
            state = random.choice(system.moves(word[-1]) or [(None, word[-1])])[1]
            if state in word[len(states) - 1 :]:
                loop = word.index(state, len(states) - 1)
            else:
                word.append(state)
        truth = on_word(
            core(formula.operand), len(word), loop, lambda p, n: word[n] in naive.sat(p)
        )
        assert truth == evidence["holds"]
    for part in evidence.get("parts", ()):
        assert cells_in((part["prefix"] + part["cycle"])[0]["state"]) == states[part["position"]]
        replay_facts(part, system, naive, random)


def without_builtins(formula):
    if isinstance(formula, f.Deadlock | f.Enabled):
        return f.Proposition("p")
    return f.map_children(formula, without_builtins)


@pytest.mark.parametrize("generate", [random_ltl, random_ctl, random_ctl_star, random_mu])
def test_evidence_replays(session, tmp_path, generate):
    kinds = set()
    for seed in range(8):
        random = Random(f"{generate.__name__} {seed}")
        text, system = random_cells(random)
        (tmp_path / f"{seed}.maude").write_text(text.replace("CELLS", f"CELLS{seed}"))
        session.execute(f'load "{tmp_path}/{seed}.maude"\ninit {term_of(system.starts[0])}')
        naive = Naive(system)
        for _ in range(12):
            formula = without_builtins(generate(random))
            result = session.execute(f"check {show(formula)}")
            assert result.holds == naive.holds(formula)
            if (evidence := result.facts().get("evidence")) is None:
                continue
            kinds |= {key for key in ("cycle", "parts", "region") if evidence.get(key)}
            replay_facts(evidence, system, naive, random)
            states, _ = replay_table(session.execute("show trace 0..100000"), system)
            assert states[0] == system.starts[0]
            number = random.choice(sorted(states))
            assert cells_in(session.execute(f"goto {number}").state) == states[number]
            walked, _ = replay_table(session.execute("show walk 0..100000"), system)
            assert walked[max(walked)] == states[number]
    wanted = {random_ltl: "cycle", random_mu: "region"}.get(generate, "parts")
    assert wanted in kinds


@pytest.mark.parametrize(
    "strategy", ["off", "(a | b | c) *", "(a | b) ; c ; all | all ; all ; all"]
)
def test_walks_replay(session, tmp_path, strategy):
    walked = 0
    for seed in range(8):
        random = Random(seed)
        text, system = random_cells(random)
        (tmp_path / f"{seed}.maude").write_text(text.replace("CELLS", f"CELLS{seed}"))
        session.execute(f'load "{tmp_path}/{seed}.maude"\ninit {term_of(system.starts[0])}')
        session.execute(f"strategy {strategy}")
        if next(session.run("step")).error:  # The strategy has no execution.
            continue
        states, _ = replay_table(session.execute(f"simulate 2 --seed {seed}"), system)
        for _ in range(4):
            here = session.execute("step")
            states, choices = replay_table(here, system, states)
            state = states[here.position]
            if strategy == "off":
                assert set(choices) == {move[1] for move in system.moves(state)}
                restarted = Naive(type(system)(system.moves, system.labels, [state]))
                formula = without_builtins(random_ctl_star(random))
                assert session.execute(f"check {show(formula)} --here").holds == restarted.holds(
                    formula
                )
            assert session.execute("eval q").text == str("q" in system.labels(state)).lower()
            if not choices:
                break
            number = random.randrange(len(choices))
            assert cells_in(session.execute(f"step {number + 1}").state) == choices[number]
            walked += 1
        before = session.execute("step").facts()
        session.execute(f'save "{tmp_path}/saved"')
        session.execute(f'reset\nrun "{tmp_path}/saved"')
        assert session.execute("step").facts() == before
    assert walked > 5


def test_coverage_counts(session, tmp_path):
    for seed in range(6):
        text, system = random_cells(Random(seed))
        (tmp_path / f"{seed}.maude").write_text(text.replace("CELLS", f"CELLS{seed}"))
        session.execute(f'load "{tmp_path}/{seed}.maude"\ninit {term_of(system.starts[0])}')
        facts = session.execute("show coverage").facts()
        moves = [system.moves(state) for state in system.reachable()]
        assert (facts["states"], facts["deadlocks"]) == (len(moves), moves.count([]))
        for label in ("a", "b", "c", None):
            counted = sum(rule["rewrites"] for rule in facts["rules"] if rule["rule"] == label)
            assert counted == sum(move[0] == label for of_state in moves for move in of_state)
