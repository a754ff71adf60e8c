"""LTL by Spot's own product and emptiness check."""

from __future__ import annotations

from importlib import import_module

from maudlin.engine.algorithms.automata.translation import spot_version
from maudlin.engine.algorithms.formulas.fragments import Logic
from maudlin.engine.checking.external.backends.task import BackendTask, Inapplicable
from maudlin.engine.checking.temporal.decision import Decision

SPELLINGS = "! & | X F G U R"


def decide(task: BackendTask) -> Decision:
    task.require(Logic.LTL)
    if spot_version() is None:
        raise Inapplicable("is not installed; its wheel needs Linux and Python 3.11 to 3.13")
    import spot

    buddy = getattr(spot, "buddy", None) or import_module("buddy")  # spottl's, or conda-forge's
    kripke, names = task.kripke, spot.make_bdd_dict()
    model = spot.make_kripke_graph(names)
    variables = [model.register_ap(label.identifier) for label in kripke.labels]
    cubes: dict[tuple[bool, ...], object] = {}
    for values in zip(*(label.truth.tolist() for label in kripke.labels), strict=True):
        if values not in cubes:
            cube = buddy.bddtrue
            for variable, value in zip(variables, values, strict=True):
                cube &= (buddy.bdd_ithvar if value else buddy.bdd_nithvar)(variable)
            cubes[values] = cube
        model.new_state(cubes[values])
    for state, targets in enumerate(kripke.successors):
        task.space.budget.tick()
        for target in targets:
            model.new_edge(state, target)
    automaton = spot.translate(f"!{task.written(SPELLINGS)}", dict=names)
    for state in kripke.initial:
        model.set_init_state(state)
        if run := model.intersecting_run(automaton):
            parts = (run.prefix, run.cycle)
            return task.refuted(*([model.state_number(step.s) for step in part] for part in parts))
    return Decision(True)
