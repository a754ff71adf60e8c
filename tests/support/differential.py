"""Compares the compiled explorer's graph of a model with Maude's."""

from collections import Counter

import numpy as np

from maudlin.engine.models.maude.compiled.explorer import CompiledExplorer
from maudlin.engine.models.maude.explorer import RewriteExplorer
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.formulas import Proposition, subformulas
from maudlin.grammar.spans import MaudlinError, Text


def truth(space, proposition, states):
    try:
        return space.holds(proposition, np.array(states, dtype=np.int32)).tolist()
    except MaudlinError:
        return "error"


def compare_graphs(model, initial, atoms=(), limit=None, threads=None, tests=()):
    """Asserts that the first states have the same rewrites, counted, and the same propositions.

    Gives the compiled explorer.
    """
    start = model.parse_term(Text(initial))
    start.reduce()
    ours = StateSpace(CompiledExplorer(model, start, threads))
    theirs = StateSpace(RewriteExplorer(model, start))
    ours.explore(limit)
    expanded = np.flatnonzero(ours.graph().expanded).tolist()
    # Maude's number for each of our states, found by following the edges and comparing terms.
    twin, theirs_by_term = {0: 0}, {}
    assert ours.explorer.term(0) == theirs.explorer.term(0)
    for state in expanded:
        row, their_row = ours.successors(state), theirs.successors(twin[state])
        if new := [target for target in row if target not in twin]:
            theirs_by_term = {theirs.explorer.term(target): target for target in their_row}
            twin.update((n, theirs_by_term.get(ours.explorer.term(n))) for n in new)
        found = Counter(zip(ours.explorer.rule_ids(state, row), map(twin.get, row), strict=True))
        rules = theirs.explorer.rule_ids(twin[state], their_row)
        assert found == Counter(zip(rules, their_row, strict=True)), difference(
            ours, state, theirs, twin[state]
        )
    assert len(set(twin.values())) == len(twin) == ours.size == theirs.size
    propositions = [model.defined_proposition("test", Text(test)) for test in tests]
    for atom in atoms:
        parts = subformulas(model.atom(Text(atom)))
        propositions += [part for part in parts if isinstance(part, Proposition)]
    for proposition in propositions:
        expected = truth(theirs, proposition, list(twin.values()))
        assert truth(ours, proposition, list(twin)) == expected, proposition
    return ours.explorer


def difference(ours, state, theirs, twin):
    def edges(space, source):
        row, explorer = space.successors(source), space.explorer
        return Counter(zip(explorer.rule_ids(source, row), map(explorer.text, row), strict=True))

    found, expected = edges(ours, state), edges(theirs, twin)
    return f"{ours.explorer.text(state)}\nextra: {found - expected}\nmissing: {expected - found}"
