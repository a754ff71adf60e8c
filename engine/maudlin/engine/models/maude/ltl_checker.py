"""Maude's own LTL checker. Run as a program, it reads the arguments of `on_graph` from a JSON
file and prints the result as JSON.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING

import maude

from maudlin.engine.models.maude import runtime

if TYPE_CHECKING:
    from maudlin.engine.statespace.explorer import Explorer
    from maudlin.grammar.formulas import Formula

# The states of its prefix and of its cycle, or None if the formula holds.
Counterexample = Sequence[list[int]] | None
# Tables are strings, which Maude reads far faster than it does a rule for each transition.
_BASE = 10**9
_MODULE = """
mod GRAPH is
  including MODEL-CHECKER . protecting CONVERSION .
  op at : Nat -> State [ctor] .
  op entry : String Nat -> Nat .
  ops ends targets : -> String .
  sort Edges . subsort Nat < Edges .
  op __ : Edges Edges -> Edges [ctor assoc id: none] . op none : -> Edges [ctor] .
  op range : Nat Nat -> Edges .
  vars N M : Nat . vars Before After : Edges . var Table : String .
  eq entry(Table, N) = sd(rat(substr(Table, 10 * N, 10), 10), {base}) .
  eq range(N, M) = if N == M then none else N range(s N, M) fi .
  crl at(N) => at(entry(targets, M)) if Before M After := range(entry(ends, N), entry(ends, s N)) .
  eq ends = "{ends}" .
  eq targets = "{targets}" .
  {letters}
endm
"""
_LETTER = """op {name} : -> Prop [ctor] . eq at(N) |= {name} = substr("{truth}", N, 1) == "1" .\n"""


def on_module(explorer: Explorer, formula: Formula) -> Callable[[], Counterexample] | None:
    """The check, if Maude explores the module itself and that can express the formula."""
    from maudlin.engine.models.maude.explorer import RewriteExplorer

    if not isinstance(explorer, RewriteExplorer):
        return None
    term = explorer.model.ltl_term(formula)
    return None if term is None else lambda: explorer.counterexample(term)


def on_graph(
    successors: list[list[int]], truth: dict[str, list[bool]], formula_text: str, initial: list[int]
) -> Counterexample:
    """Checks a graph in which each proposition has a `truth` value in each state."""
    module_text = _MODULE.format(
        base=_BASE,
        ends=_table(accumulate(map(len, successors), initial=0)),
        targets=_table(chain.from_iterable(successors)),
        letters="".join(
            _LETTER.format(name=name, truth="".join("01"[value] for value in values))
            for name, values in truth.items()
        ),
    )
    runtime.start()
    maude.load(os.path.join(runtime.BUNDLED, "model-checker.maude"))
    if warnings := runtime.interpret(module_text):
        raise SystemExit(warnings[0])
    module = maude.getModule("GRAPH")
    formula = module.parseTerm(formula_text)
    for state in initial:
        start = module.parseTerm(f"at({state})")
        start.reduce()
        graph = maude.RewriteGraph(start)
        result = graph.modelCheck(formula)
        if not result.holds:
            return [
                [next(graph.getStateTerm(step).arguments()).toInt() for step in part]
                for part in (result.leadIn, result.cycle)
            ]
    return None


def _table(numbers: Iterable[int]) -> str:
    return "".join([str(_BASE + number) for number in numbers])


if __name__ == "__main__":
    print(json.dumps(on_graph(*json.loads(Path(sys.argv[1]).read_text()))))
