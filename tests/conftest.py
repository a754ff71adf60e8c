import os

import pytest

from maudlin.engine import Session
from support.paths import EXAMPLES

os.environ.setdefault("MAUDLIN_DEBUG", "1")
os.environ.setdefault("MAUDLIN_CACHE", str(EXAMPLES.parent / ".pytest_cache" / "maudlin"))


@pytest.fixture
def session():
    """A fresh session in `examples/`."""
    with Session(EXAMPLES) as fresh:
        yield fresh


@pytest.fixture(scope="module")
def shared_session():
    """A session in `examples/` whose worker the tests of one file share."""
    with Session(EXAMPLES) as shared:
        yield shared


@pytest.fixture
def model(session, tmp_path):
    """Loads Maude text into the session, and returns the file's path."""

    def load(text, name="model.maude"):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        session.execute(f'load "{path}"')
        return path

    return load


def pytest_sessionfinish(session):
    """In CI every outside program is installed, so a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MAUDLIN_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("MAUDLIN_NO_SKIPS is set, and tests were skipped")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
