"""LTL by Maude's own checker: on the module itself if it can, and else on a copy of the graph."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from itertools import accumulate, chain
from pathlib import Path

from maudlin.engine.algorithms.formulas.fragments import Logic
from maudlin.engine.base.files import scratch_folder
from maudlin.engine.base.stack import stack_limit
from maudlin.engine.checking.external.backends.programs import output_of
from maudlin.engine.checking.external.backends.task import BackendTask
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.truths import truths
from maudlin.engine.models.maude.explorer import RewriteExplorer
from maudlin.grammar import formulas as f

# Its search recurses once for each state of a path.
STACK_BYTES = 1 << 30
_FORMS = {
    f.Not: "~ {}",
    f.And: "{} /\\ {}",
    f.Or: "{} \\/ {}",
    f.Next: "O {}",
    f.Eventually: "<> {}",
    f.Always: "[] {}",
    f.Until: "{} U {}",
    f.Release: "{} R {}",
}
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


def decide(task: BackendTask) -> Decision:
    task.require(Logic.LTL)
    with stack_limit(STACK_BYTES):
        return _on_the_module(task) or _on_a_copy(task)


def _on_the_module(task: BackendTask) -> Decision | None:
    """Maude explores no more than it needs, but nothing can stop it at a number of states."""
    space, explorer = task.space, task.space.explorer
    if not isinstance(explorer, RewriteExplorer) or space.budget.max_states is not None:
        return None
    if (formula := explorer.model.ltl_term(task.formula)) is None:
        return None
    # Maude takes a stuck proposition for false, so each must be seen to have a value.
    truths(space, list(task.letters))
    lasso = explorer.counterexample(formula)
    space.explore(1)  # which also tells the space of the states that Maude has found
    truths(space, list(task.letters))
    return Decision(True) if lasso is None else task.refuted(*lasso)


def _on_a_copy(task: BackendTask) -> Decision:
    """In a process of its own, where no module of the user's can be disturbed."""
    kripke = task.kripke
    module = _MODULE.format(
        base=_BASE,
        ends=_table(accumulate(map(len, kripke.successors), initial=0)),
        targets=_table(chain.from_iterable(kripke.successors)),
        letters="".join(
            _LETTER.format(name=name, truth="".join(map(str, truth.astype(int).tolist())))
            for name, _, truth in kripke.labels
        ),
    )
    with scratch_folder() as folder:
        job = Path(folder, "job.json")
        job.write_text(json.dumps([module, task.written(_FORMS), list(kripke.initial)]))
        command = (sys.executable, "-P", "-m", "maudlin.engine.models.maude.ltl_process", str(job))
        lasso = json.loads(output_of("Maude", command, folder, task.space.budget).splitlines()[-1])
    return Decision(True) if lasso is None else task.refuted(*lasso)


def _table(numbers: Iterable[int]) -> str:
    return "".join([str(_BASE + number) for number in numbers])
