"""Maude's state is global, so each test that has a `maude_files` runs in a process of its own."""

import os
import signal
import traceback
from functools import cached_property

import pytest

from maudlin.engine.base.files import Files
from maudlin.engine.models.maude.loading.library import Library
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.spans import Text

SECONDS = 60


class MaudeFiles:
    """Writes files, loads them one after another, and gives their models."""

    def __init__(self, folder):
        self.folder, self.paths = folder, []

    @cached_property
    def library(self):
        return Library(Files())

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Text(str(path))

    def load(self, content, name=None):
        """Takes text or a path, and returns the warnings."""
        if isinstance(content, os.PathLike):
            self.paths.append(Text(str(content)))
        else:
            self.paths.append(self.write(name or f"file{len(self.paths)}.maude", content))
        return self.library.load(self.paths)

    def model(self, module=None, metamodule=None, lenient=False):
        names = (name and Text(name) for name in (module, metamodule))
        return self.library.model(self.paths, *names, lenient)

    def space(self, initial, module=None, **options):
        space = StateSpace(self.model(module, **options).explorer(Text(initial)))
        space.explore()
        return space

    def states(self, initial, module=None, **options):
        space = self.space(initial, module, **options)
        return [space.explorer.text(state) for state in range(space.size)]


@pytest.fixture
def maude_files(tmp_path):
    return MaudeFiles(tmp_path)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "maude_files" not in pyfuncitem.funcargs:
        return None
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(SECONDS)
            names = pyfuncitem._fixtureinfo.argnames
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
        except BaseException:
            os.write(writing, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        failure = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if failure or status:
        pytest.fail(failure or f"the process ended with status {status}", pytrace=False)
    return True
