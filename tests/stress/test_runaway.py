"""Every kind of command survives a model that never ends, and a worker that is killed."""

import os
import random
import signal
import threading

import psutil
import pytest

from maudlin.engine import MaudlinError, Status
from maudlin.engine.session import session as sessions
from maudlin.engine.session.worker import supervisor
from support.terminal import have_ended

EXPLORERS = [
    "check A [] E <> p",
    "pcheck <> p",
    "scheck <> p --jobs 2 --max-steps 1000000000",
    "show graph -o graph.dot",
    "show graph -o graph.smv",
    "show product <> p",
    "show coverage",
    "simulate 1000000",
]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)


def said(outcome):
    if outcome.status is Status.OK:  # a random run keeps the steps that it has taken
        assert outcome.command.name.text == "simulate"
        return outcome.result.warnings[0].message
    assert outcome.status in (Status.UNKNOWN, Status.ERROR)
    return outcome.error.message if outcome.error else outcome.result.reason


def watch(session):
    """Collects the processes that the worker starts."""
    seen = set()
    session.on_progress = lambda _: seen.update(psutil.Process(session.worker_pid).children(True))
    return seen


@pytest.mark.parametrize("initial", ["stuck", "at(0)"])
def test_the_time_limit_ends_every_command(session, folder, initial):
    session.execute(f"load traps\ninit {initial}\nset max-states 1000000000")
    seen = watch(session)
    for command in EXPLORERS + ["step 1", "eval spin(0)"] * (initial == "stuck"):
        session.execute("eval 0")
        (outcome,) = session.run(f"{command} --timeout 400ms")
        assert "time limit" in said(outcome), command
        assert have_ended(seen)
    assert session.execute("init fine\ncheck [] p").holds
    assert list(folder.glob("graph.*")) == []


@pytest.mark.parametrize("command", ["init at(spin(0))", "metamodule spin(0)"])
def test_the_default_time_limit_ends_setting_up(session, monkeypatch, command):
    session.execute("load traps\nset timeout 100ms")
    monkeypatch.setattr(sessions, "SPARE_SECONDS", 0.1)
    with pytest.raises(MaudlinError, match=r"did not finish.*time limit"):
        session.execute(command)
    monkeypatch.undo()
    assert session.execute("set timeout default\ninit fine\ncheck [] p").holds


def test_limits_given_in_the_shell_end_an_initial_term(shell):
    done = shell("maudlin run --timeout 100ms -", "load traps\ninit at(spin(0))\ncheck p")
    assert done.returncode == 2 and "time limit" in done.stderr and "<stdin>:2" in done.stderr
    done = shell("maudlin check traps 'at(swell(0, nil))' p --max-memory 200MB --timeout 20")
    assert done.returncode == 2 and "memory limit of 500 MB" in done.stderr


def test_memory_that_the_system_refuses(session):
    session.execute("load traps\ninit fine\ncheck p\ninit fat")
    worker = psutil.Process(session.worker_pid)
    worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + (100 << 20),) * 2)
    (outcome,) = session.run("check <> p")
    assert "memory" in said(outcome)
    assert session.execute("init fine\ncheck p").holds


def test_the_memory_limit_counts_every_process(session):
    session.execute("load traps\ninit fat")
    sizes = []

    def measure(_):
        worker = psutil.Process(session.worker_pid)
        sizes.append([each.memory_info().rss >> 20 for each in worker.children()])

    session.on_progress = measure
    result = session.execute("scheck <> p --jobs 4 --max-memory 400MB --timeout 30")
    assert "memory limit" in result.reason
    assert max(map(len, sizes)) == 4 and max(max(each, default=0) for each in sizes) < 400


def test_a_killed_worker_is_missed_while_its_forks_are_stuck(session):
    session.execute("load traps\ninit stuck")
    forks = []

    def kill(_):
        if not forks and len(found := psutil.Process(session.worker_pid).children()) == 2:
            forks.extend(found)
            os.kill(session.worker_pid, signal.SIGKILL)

    session.on_progress = kill
    with pytest.raises(MaudlinError, match="was killed"):
        session.execute("scheck <> p --jobs 2 --timeout 30")
    assert have_ended(forks)


def test_a_worker_killed_at_any_moment_never_changes_an_answer(session, folder):
    rng = random.Random(1)
    session.execute("load counter\ninit 0 of 3000")
    commands = [
        "check <> full --expect true",
        "check [] ~ full --format json --expect false",
        "pcheck <> full --expect 1",
        "scheck O at(1) --nsims 50 --jobs 2 --expect 1",
        "show graph -o graph.dot",
        "simulate 2000 --format json",
    ]
    for command in commands * 2:
        session.execute("eval 0")
        killer = threading.Timer(rng.random() / 5, psutil.Process(session.worker_pid).kill)
        killer.start()
        (outcome,) = session.run(command)
        killer.join()
        assert outcome.status is Status.OK or "was killed" in said(outcome)
        assert all(file.read_text().endswith("}\n") for file in folder.glob("graph.dot"))
        assert session.worker_pid is None or have_ended([psutil.Process(session.worker_pid)])
