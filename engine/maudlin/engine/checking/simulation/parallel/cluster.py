"""Batches on a Dask cluster. Each of its threads runs them in a Maudlin worker of its own."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from maudlin.engine.base.budget import POLL_SECONDS
from maudlin.engine.checking.simulation.parallel.pools import Crew
from maudlin.engine.checking.simulation.sampler import Batch, Order
from maudlin.engine.commands.context import Context
from maudlin.engine.session.session import Session
from maudlin.grammar.spans import MaudlinError, Text

CONNECT_SECONDS = 10
# A scheduler that leaves a question unanswered for this long is taken to be frozen.
ANSWER_SECONDS = 30
CLOSE_SECONDS = 0.5
# A cluster may be without workers for this long, as while one restarts.
PATIENCE_SECONDS = 60
# A cluster's worker ends its Maudlin workers when they have had nothing to do for this long.
IDLE_SECONDS = 30


class Shipment(NamedTuple):
    """All that another machine needs to make a command's runs: it reads no file of its own."""

    context: Context
    texts: Mapping[str, str]
    job: tuple[object, ...]  # the arguments of `sample_for_cluster`, but for the order


class Cluster(Crew):
    """Dask makes a batch again elsewhere if its worker is lost, and it comes out the same."""

    pace = 0.4

    def __init__(self, address: Text, shipment: Shipment, tick: Callable[[], None]) -> None:
        if not address:  # Dask would look for one in its own settings.
            raise MaudlinError("expected an address, as in `tcp://HOST:8786`", address.span)
        try:
            from distributed import Client
        except ImportError:
            problem = "`--cluster` needs Dask; install it with `pip install 'maudlin[cluster]'`"
            raise MaudlinError(problem, address.span) from None
        self._address, self._job = address, uuid.uuid4().hex
        self._futures: list[Any] = []
        self._arrived = threading.Event()
        connect = partial(Client, address.text, timeout=CONNECT_SECONDS, set_as_default=False)
        connecting, deadline = _in_background(connect), monotonic() + CONNECT_SECONDS
        try:
            while not wait([connecting], POLL_SECONDS).done and monotonic() < deadline:
                tick()
            self._client = connecting.result(0)
        except (OSError, ValueError, TypeError) as error:
            reason = "nothing answers there" if isinstance(error, OSError) else error
            raise MaudlinError(
                f"cannot reach a Dask scheduler at {address}: {reason}; `dask scheduler` starts"
                " one, and prints its address",
                address.span,
            ) from None
        # As a task's result, it reaches each worker once and is made again if it is lost.
        self._shipment = self._client.submit(_unpack, _Parcel(shipment), pure=False)
        self._threads, self._staffed = 0, monotonic()
        self._ask_for_threads()
        wait([self._question], 1)
        self._count_threads()

    def _ask_for_threads(self) -> None:
        self._asked, self._question = monotonic(), _in_background(self._client.nthreads)

    def _count_threads(self) -> None:
        waited = monotonic() - self._asked
        if not self._question.done():
            if waited > ANSWER_SECONDS:
                raise self._error(f"has a scheduler that has not answered for {waited:.0f} s")
            return
        try:
            self._threads = sum(self._question.result().values())
        except Exception:
            raise self._error("lost its scheduler") from None
        if waited > 1:
            self._ask_for_threads()
        if self._threads:
            self._staffed = monotonic()
        elif monotonic() - self._staffed > PATIENCE_SECONDS:
            raise self._error(f"has no workers; start some with `dask worker {self._address}`")

    def _error(self, problem: str) -> MaudlinError:
        return MaudlinError(f"the cluster {problem}", self._address.span)

    @property
    def size(self) -> int:
        return max(1, self._threads)

    @property
    def room(self) -> int:
        return 2 * self.size - len(self._futures)

    def submit(self, order: Order) -> None:
        future = self._client.submit(
            _sample, self._job, self._shipment, _Parcel(order), pure=False, retries=2
        )
        future.add_done_callback(lambda _: self._arrived.set())
        self._futures.append(future)

    def collect(self) -> list[Batch]:
        self._arrived.wait(POLL_SECONDS)
        self._arrived.clear()
        self._count_threads()
        batches = []
        for future in [future for future in self._futures if future.done()]:
            try:
                # Its worker may have been lost since, and then Dask is making it again.
                batches.append(future.result(timeout=0.5).content)
            except TimeoutError:
                break
            except MaudlinError:
                raise
            except Exception as error:
                raise self._error(
                    f"failed ({type(error).__name__}: {error}); each of its machines needs this"
                    " version of Maudlin"
                ) from None
            self._futures.remove(future)
        return batches

    def close(self) -> None:
        wait([_in_background(self._leave)], CLOSE_SECONDS)

    def _leave(self) -> None:
        with suppress(Exception):
            self._client.run(_dismiss, self._job, wait=False, on_error="ignore", callback_timeout=2)
        with suppress(Exception):
            self._client.close(timeout=2)


def _in_background(call: Callable[[], Any]) -> Future[Any]:
    """Dask's calls wait for a frozen scheduler without limit, so each gets a thread to leave."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class _Parcel:
    """Keeps Dask from looking for its own tasks inside tuples."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unpack(parcel: _Parcel) -> _Parcel:
    return parcel


class _Hand:
    """A session on a cluster's machine, used by one thread for one job."""

    def __init__(self, shipment: Shipment) -> None:
        self.session = Session()
        self.session.context, self.session.overlays = shipment.context, shipment.texts
        self.lock = threading.Lock()
        self.timer: threading.Timer | None = None

    def dismiss(self) -> None:
        self.session.interrupt()
        with self.lock:
            self.session.close()


_hands: dict[tuple[str, int], _Hand] = {}


def _sample(job: str, shipment: _Parcel, order: _Parcel) -> _Parcel:
    key = (job, threading.get_ident())
    hand = _hands[key] = _hands.get(key) or _Hand(shipment.content)
    if hand.timer is not None:
        hand.timer.cancel()
    try:
        with hand.lock:
            function = "maudlin.engine.commands.scheck.cluster_jobs:sample_for_cluster"
            return _Parcel(hand.session.call(function, *shipment.content.job, order.content))
    finally:
        # In case the job's owner dies, and so never dismisses it.
        hand.timer = threading.Timer(IDLE_SECONDS, lambda: _hands.pop(key, hand).dismiss())
        hand.timer.daemon = True
        hand.timer.start()


async def _dismiss(job: str) -> None:
    for key in [key for key in list(_hands) if key[0] == job]:
        if (hand := _hands.pop(key, None)) is not None:
            threading.Thread(target=hand.dismiss, daemon=True).start()
