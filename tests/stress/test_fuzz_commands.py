"""Whole commands, with odd arguments and options, never end in an internal error or a crash."""

import json
import re
import shutil

from maudlin.engine import Session
from maudlin.engine.commands.table import COMMANDS as SPECS
from maudlin.engine.commands.table import SETTINGS, SIGNATURES
from maudlin.engine.session.worker.supervisor import Limits
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.spans import Text
from support.fuzzing import COMMANDS, METHODS, ODD, mangled, rounds
from support.paths import EXAMPLES

SYSTEMS = [
    "load counter\ninit 0 of 3\nlet p := at(1)\nlet q := full",
    "load counter\ninit 0 of 3\nlet p := at(1)\nlet q := full\nstrategy up * ; wrap",
    "load dining\ninit table(2)\nlet p := waits(0)\nlet q := eats(0)",
    "load dining\ninit table(2)\nlet p := waits(0)\nlet q := eats(0)\nstrategy ordered",
    "load channel\ninit transfer(1, 2)\nlet p := ok\nlet q := over\nassign metadata",
    "load vending.txt\nlet p := busy\nlet q := served",
    "load lights.kripke\nlet p := red\nlet q := amber",
]
NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "0.5",
    "1e-99",
    "1e18",
    "1e19",
    "1e99",
    "9" * 400 + "/1",
    "1/" + "9" * 400,
]
ENDINGS = "txt json dot html svg tex csv smv pml prism jani"
VALUES = {
    "assign": METHODS,
    "passign": METHODS,
    "for": ["K in 1..3", "K in 0.5, 2", "K in 3..1", "K in 1..2 by 0.5"],
    "aprops": ["p", "p,q", "p U q", "deadlock"],
    "slabel": ["%t", "{%t}", "%s %i", "%.3t", "{1 + 2}"],
    "elabel": ["%l", "%s %n", "%o", "%.2s"],
    "reward": ["1", "2.5", "S:Counter", "-1", "1e308"],
    "opaque": ["ordered", "up"],
    "define": ["K=1", "a=2,b=3"],
    "nsims": ["10", "5-20", "-9"],
    "expect": ["0..1", "0.5", "inf"],
    "backend": ["spot", "builtin", "spot,builtin"],
}
# These say where to write and how many processes to start, so they are never mangled.
FIXED = {
    "output": ["/dev/null", "no/such.dot", ".", *(f"out.{ending}" for ending in ENDINGS.split())],
    "dump": ["/dev/null", "runs.txt", "."],
    "jobs": ["0", "1", "2", "-1", "1e9"],
    "max-memory": ["1GB", "0", "lots"],
}


def value(rng, option):
    if option.name in FIXED:
        return rng.choice(FIXED[option.name])
    usual = [*option.choices, *VALUES.get(option.name, ())] or NUMBERS
    text = rng.choice(usual if rng.random() < 0.9 else ODD + NUMBERS)
    return mangled(rng, text) if rng.random() < 0.1 else text


def command(rng):
    if rng.random() < 0.05:
        option = rng.choice([option for option in SETTINGS.values() if not option.writes])
        return f"set {option.name} {value(rng, option)}"
    text = rng.choice(COMMANDS) if rng.random() < 0.95 else f"assign {rng.choice(METHODS)}"
    spec = SPECS[parse_script(Text(text), SIGNATURES)[0].name.text]
    if rng.random() < 0.3 and spec.name != "save":
        text = spec.name + mangled(rng, text.removeprefix(spec.name))
    elif rng.random() < 0.2:
        text = re.sub(
            r"\b\d\b", lambda _: rng.choice([*NUMBERS, "9" * 19, "9" * 30]), text, count=1
        )
    offered = [option for option in spec.options if option.name != "cluster"]
    for option in rng.sample(offered, min(len(offered), rng.choice([0, 1, 1, 2, 3]))):
        flag = option.choices == ("on", "off")
        text += f" --{option.name}" + ("" if flag else f" {value(rng, option)}")
    return text


def test_commands(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    faults, answered = [], 0
    with Session(tmp_path) as session:
        for rng in rounds(25):
            session.ceiling, lines = Limits(), ["reset", rng.choice(SYSTEMS), "set nsims 20"]
            session.execute("\n".join(lines))
            session.ceiling = Limits(seconds=2, memory=1 << 30)
            for _ in range(20):
                lines.append(command(rng))
                try:
                    for outcome in session.run(lines[-1]):
                        outcome.summary(), list(outcome.result.details(80))
                        json.dumps(outcome.facts(), allow_nan=False)
                        said = outcome.error.message if outcome.error else ""
                        assert not re.match("internal error|the worker process", said), said
                        answered += not said
                except Exception as error:
                    faults.append(f"{lines!a}\n{error!r}")
                    print("FAULT", faults[-1], flush=True)
    assert faults == [] and answered > 100
    assert list(tmp_path.glob(".*")) == []
