"""The command table. A row here reaches the prompt, scripts, the shell, help and editors."""

from typing import Any

from maudlin.engine.commands.check import specs as check
from maudlin.engine.commands.formulas import specs as formulas
from maudlin.engine.commands.housekeeping import specs as housekeeping
from maudlin.engine.commands.model import specs as model
from maudlin.engine.commands.pcheck import specs as pcheck
from maudlin.engine.commands.reductions import specs as reductions
from maudlin.engine.commands.rewriting import specs as rewriting
from maudlin.engine.commands.scheck import specs as scheck
from maudlin.engine.commands.show import specs as show
from maudlin.engine.commands.spec import CommandSpec, Option
from maudlin.engine.commands.sweep import specs as sweep
from maudlin.engine.commands.walk import specs as walk
from maudlin.grammar.commands import Signatures

GROUPS: dict[str, tuple[CommandSpec, ...]] = {
    "Setting up": (*model.SPECS, *reductions.SPECS, *sweep.SPECS),
    "Maude's own": rewriting.SPECS,
    "Asking": (*check.SPECS, *pcheck.SPECS, *scheck.SPECS, *formulas.SPECS),
    "Looking": (*walk.SPECS, *show.SPECS),
    "The session": housekeeping.SPECS,
}

COMMANDS: dict[str, CommandSpec] = {spec.name: spec for group in GROUPS.values() for spec in group}
SIGNATURES: Signatures = {name: spec.signature for name, spec in COMMANDS.items()}
SETTINGS: dict[str, Option[Any]] = {
    option.name: option for spec in COMMANDS.values() for option in spec.options if option.settable
}
