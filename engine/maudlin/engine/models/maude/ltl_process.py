"""A program that has Maude check the job in a JSON file, and prints the counterexample as JSON."""

import json
import os
import sys
from pathlib import Path

import maude

from maudlin.engine.models.maude import runtime


def lasso(module_text: str, formula_text: str, initial: list[int]) -> list[list[int]] | None:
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


if __name__ == "__main__":
    print(json.dumps(lasso(*json.loads(Path(sys.argv[1]).read_text()))))
