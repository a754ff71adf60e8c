"""What runs on a Dask cluster's machines. Each thread has a session of its own for each job."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from maudlin.engine.session.session import Session

if TYPE_CHECKING:
    from maudlin.engine.commands.scheck.cluster_jobs import ClusterJob

# A session that has had nothing to do for this long is closed, in case the job's owner has died.
IDLE_SECONDS = 30


class _JobSession:
    def __init__(self, job: ClusterJob) -> None:
        self.session = Session()
        self.session.context, self.session.overlays = job.context, job.texts
        self.lock = threading.Lock()
        self.timer: threading.Timer | None = None

    def close(self) -> None:
        self.session.interrupt()
        with self.lock:
            self.session.close()


_sessions: dict[tuple[str, int], _JobSession] = {}


def sample(job_id: str, job: ClusterJob, request: object) -> object:
    """Makes one batch of the job."""
    key = (job_id, threading.get_ident())
    own = _sessions[key] = _sessions.get(key) or _JobSession(job)
    if own.timer is not None:
        own.timer.cancel()
    try:
        with own.lock:
            return own.session.call(job.function, job._replace(texts={}), request)
    finally:
        own.timer = threading.Timer(IDLE_SECONDS, lambda: _sessions.pop(key, own).close())
        own.timer.daemon = True
        own.timer.start()


def end_job(job_id: str) -> None:
    """Closes the job's sessions, without waiting for them."""
    for key in list(_sessions):
        if key[0] == job_id and (own := _sessions.pop(key, None)) is not None:
            threading.Thread(target=own.close, daemon=True).start()
