"""Fixtures for the tests of simulation."""

import pytest

from maudlin.engine.commands.context import Context


@pytest.fixture
def run(shared_session):
    """Executes commands with a fixed seed, in a worker that the module's tests share."""
    shared_session.context = Context()
    shared_session.execute("set seed 1\nset jobs 1\nset alpha 0.0001")
    return lambda *commands: [shared_session.execute(command) for command in commands][-1]
