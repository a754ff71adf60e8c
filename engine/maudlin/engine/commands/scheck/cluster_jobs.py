"""A `scheck` command on its way to a cluster, and once it is there."""

from __future__ import annotations

import os

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation.parallel.cluster import Shipment
from maudlin.engine.checking.simulation.sampler import Batch, Order
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.options import MAX_STATES
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.scheck.setup import Simulation
from maudlin.engine.commands.workspace import Workspace
from maudlin.grammar.commands import Command

_shipped: dict[Workspace, Simulation] = {}


def shipment(request: Request, simulation: Simulation) -> Shipment:
    places = {name: os.environ.get(name, "") for name in ("HOME", "MAUDE_LIB")}
    job = (request.command, request.directory, places, simulation.seed)
    return Shipment(request.context, simulation.texts(), job)


def sample_for_cluster(
    workspace: Workspace, context: Context,
    command: Command, directory: str, places: dict[str, str], seed: int, order: Order,
) -> Batch:  # fmt: skip
    """Runs in a worker on a cluster's machine, which serves one command for all its life.

    `places` are the variables by which the command's own machine found the shipped files.
    """
    if workspace not in _shipped:
        os.environ.update(places)
        request = Request(workspace, context, command, directory)
        workspace.budget, session_budget = Budget(request.option(MAX_STATES)), workspace.budget
        _shipped[workspace] = Simulation(request, seed)
        workspace.budget = session_budget
    sampler = _shipped[workspace].sampler
    sampler.report_to(workspace.budget.tick)
    return sampler.sample(order)
