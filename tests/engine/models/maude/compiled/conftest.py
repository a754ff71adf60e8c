import pytest

from maudlin.engine.models.maude.compiled.runtime.library import runtime


@pytest.fixture(scope="session", autouse=True)
def loaded_runtime():
    """Once, rather than in the process of each test."""
    runtime()
