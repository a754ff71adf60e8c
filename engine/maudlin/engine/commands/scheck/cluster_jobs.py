"""A command as a job for a cluster, and how a worker there runs that of `scheck`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation.sampler import Batch, BatchRequest
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.options import MAX_STATES
from maudlin.engine.commands.pcheck.specs import ASSIGN
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.scheck.setup import Simulation
from maudlin.engine.commands.workspace import Workspace
from maudlin.grammar.commands import Command

_simulations: dict[Workspace, Simulation] = {}


class ClusterJob(NamedTuple):
    """All that another machine needs to make a command's runs, so that it reads no file.

    `texts` has the files by path, and `environment` the variables that led to those paths.
    `function` names what makes a batch there, in the manner of `sample_in_worker`.
    """

    function: str
    command: Command
    context: Context
    directory: str
    seed: int
    texts: Mapping[str, str]
    environment: Mapping[str, str]


def cluster_job(
    request: Request, function: Callable[..., object], seed: int, files: Sequence[str] = ()
) -> ClusterJob:
    """`files` are those that the command reads besides the model."""
    context, workspace = request.context, request.workspace
    paths = [*files, *context.paths]
    if request.model.is_maude:
        from maudlin.engine.models.maude.runtime import BUNDLED

        sources = workspace.library.sources(context.files)
        paths += [path for path in sources if os.path.dirname(path) != BUNDLED]
    if (method := request.option(ASSIGN) or context.method) and method.text.startswith("@"):
        paths.append(request.path(method.slice(1)))
    texts = {path: workspace.files.read(path) for path in paths}
    environment = {name: os.environ.get(name, "") for name in ("HOME", "MAUDE_LIB")}
    name = f"{function.__module__}:{function.__name__}"
    return ClusterJob(name, request.command, context, request.directory, seed, texts, environment)


def sample_in_worker(
    workspace: Workspace, context: Context, job: ClusterJob, wanted: BatchRequest
) -> Batch:
    """Runs in a worker on a cluster's machine, which serves one job for all its life."""
    if workspace not in _simulations:
        os.environ.update(job.environment)
        request = Request(workspace, context, job.command, job.directory)
        workspace.budget, session_budget = Budget(request.option(MAX_STATES)), workspace.budget
        _simulations[workspace] = Simulation(request, job.seed)
        workspace.budget = session_budget
    sampler = _simulations[workspace].sampler
    sampler.report_to(workspace.budget.tick)
    return sampler.sample(wanted)
