"""The command table. A row here reaches the prompt, scripts, the shell, help and editors."""

from typing import Any

from maudlin.engine.commands.check import specs as checking
from maudlin.engine.commands.formulas import specs as without_model
from maudlin.engine.commands.housekeeping import specs as housekeeping
from maudlin.engine.commands.model import specs as modelling
from maudlin.engine.commands.pcheck import specs as probability
from maudlin.engine.commands.scheck import specs as simulation
from maudlin.engine.commands.show import specs as pictures
from maudlin.engine.commands.spec import CommandSpec, Option
from maudlin.engine.commands.walk import specs as evidence
from maudlin.grammar.commands import Signatures

GROUPS: dict[str, tuple[CommandSpec, ...]] = {
    "Setting up": modelling.SPECS,
    "Asking": (*checking.SPECS, *probability.SPECS, *simulation.SPECS, *without_model.SPECS),
    "Looking": (*evidence.SPECS, *pictures.SPECS),
    "The session": housekeeping.SPECS,
}

COMMANDS: dict[str, CommandSpec] = {spec.name: spec for group in GROUPS.values() for spec in group}
SIGNATURES: Signatures = {name: spec.signature for name, spec in COMMANDS.items()}
SETTINGS: dict[str, Option[Any]] = {
    option.name: option for spec in COMMANDS.values() for option in spec.options if option.settable
}
