"""The transport: write first, then send for a short while."""

import errno
import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from airflow_ol_ext._time_limit import OutOfTimeError, within
from airflow_ol_ext.protocol.typed import typed_event
from airflow_ol_ext.protocol.wire import stored_form, wire_form
from airflow_ol_ext.transports._base import AnyEvent, BaseTransport, DeliveryError, seconds, whole_number
from airflow_ol_ext.transports._spool.backend import Backend, address_of, with_long_timeouts
from airflow_ol_ext.transports._spool.drain import Drain
from airflow_ol_ext.transports._spool.entry import Entry, describe, run_key
from airflow_ol_ext.transports._spool.folder import SpoolFolder
from airflow_ol_ext.transports._spool.queues import other_queues

log = logging.getLogger(__name__)

# A send that is cut off by the fork's exit may arrive twice, so the last part of the time limit starts none.
_SHARE_OF_TIME_FOR_STARTING = 0.7
_SECONDS_BETWEEN_WARNINGS = 30

_REFILL_SECONDS = 20


class SpoolTransport(BaseTransport):
    """Keeps each event in ``directory`` until ``transport`` (a transport, or its config) has taken it.

    Once `emit` returns, the event is on disk or delivered. Each emit also sends up to ``share`` waiting events, and
    waits at most ``time_limit`` seconds for that. The folder holds at most ``max_bytes`` of events.
    """

    kind = "ol_ext_spool"

    def __init__(
        self,
        directory: str | os.PathLike[str],
        transport: object,
        *,
        time_limit: float = 2,
        share: int = 100,
        max_bytes: int = 2**30,
    ) -> None:
        if not isinstance(directory, (str, os.PathLike)) or not str(directory).strip() or "://" in str(directory):
            raise ValueError("directory must be the path of a folder on a local or mounted disk")
        self.directory = Path(directory).expanduser().absolute()
        self._time_limit = seconds("time_limit", time_limit)
        self._share = whole_number("share", share, least=1)
        self._backend = Backend(with_long_timeouts(transport))
        max_bytes = whole_number("max_bytes", max_bytes, least=1)
        self._folder = SpoolFolder(self.directory, max_bytes, address_of(transport))
        self._has_looked_around = self._ran_out_of_time = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Threads do not survive a fork, and their locks would stay locked in it."""
        self._pid = os.getpid()
        self._sender = Sender(self._send_a_share)
        self._allowance = Allowance(self._time_limit)
        self._backend_in_use = threading.Lock()
        self._fresh: dict[Entry, object] = {}
        self._quiet_until = -math.inf

    def emit(self, event: AnyEvent) -> AnyEvent:
        """Raises `DeliveryError` only if the event could be neither kept nor sent."""
        if self._pid != os.getpid():
            self._start_afresh()
        run = run_key(event)
        model = typed_event(wire_form(event)) if isinstance(event, dict) else event
        try:
            entry = self._folder.add(run, stored_form(model) + b"\n")
            self._sync_and_send(entry, model)
        except OSError as error:
            self._send_directly(model, error)
        if not self._has_looked_around:
            self._has_looked_around = True
            with suppress(OSError):
                for queue in filter(lambda queue: queue.waiting, other_queues(self.directory, self._folder.find())):
                    log.warning("%s", queue)
        return event

    def close(self, timeout: float = -1) -> bool:
        """Send what waits, until the backend fails or ``timeout`` (if not negative) is up. True if nothing is left."""
        if self._pid != os.getpid():
            self._start_afresh()

        def finish() -> None:
            with self._backend_in_use:
                Drain(self._folder, self._backend, deadline=deadline, retrying=True).run()
                self._backend.close()

        deadline = time.monotonic() + timeout if timeout >= 0 else math.inf
        try:
            within(timeout if timeout >= 0 else None, finish)
            return next(self._folder.entries(), None) is None
        except OSError:
            return False

    def __repr__(self) -> str:
        return f"SpoolTransport(directory={str(self.directory)!r}, transport={self._backend.name})"

    def _sync_and_send(self, entry: Entry, model: object) -> None:
        self._fresh[entry] = model
        try:
            with suppress(FileNotFoundError):  # A send of our own would be cut off, and the event sent twice.
                if Path(self._folder.courier_file).stat().st_size:
                    self._call_courier()
            round_over = self._sender.request()
            self._folder.make_durable(entry)  # The disk works while the network does.
            with self._allowance.spending() as patience:
                if not round_over.wait(patience / 2) or self._ran_out_of_time:
                    self._call_courier()  # Not from the sender's thread, which the fork's end could cut off.
                is_done = round_over.wait(patience / 2)
        finally:
            del self._fresh[entry]  # From here on the caller may change it.
        if not is_done and patience > self._time_limit / 2:
            self._warn(f"the backend has not finished in {patience:.1f} s")

    def _call_courier(self) -> None:
        if self._folder.address:  # Any other transport may deliver to this very process.
            from airflow_ol_ext.transports._spool import courier

            courier.start(self._folder, self._backend.source, slow=self._time_limit * _SHARE_OF_TIME_FOR_STARTING)

    def _send_a_share(self) -> None:
        try:
            while self._folder.has_courier():  # We still wait for it, as a pod ends with its task.
                if not any(Path(entry.path).exists() for entry in list(self._fresh)):
                    return
                time.sleep(0.02)
            with self._backend_in_use:
                deadline = time.monotonic() + self._time_limit * _SHARE_OF_TIME_FOR_STARTING
                drain = Drain(self._folder, self._backend, self._share, deadline, self._fresh).run()
            self._ran_out_of_time = time.monotonic() > deadline
            if drain.setback:
                self._warn(drain.setback.reason)
        except BaseException as error:  # The thread must live to tell those who wait.
            self._warn(f"{type(error).__name__}: {error}")

    def _warn(self, reason: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
            log.warning("OpenLineage events are waiting in %s, and will be sent later: %s", self.directory, reason)

    def _send_directly(self, model: object, cause: OSError) -> None:
        def send() -> str | None:
            with self._backend_in_use:
                with suppress(OSError):  # What waits of the same run goes first.
                    Drain(self._folder, self._backend, deadline=deadline, only_run=run_key(model)).run()
                setback = self._backend.send(model, retrying=True)
            return setback.reason if setback else None

        trouble = f"{self.directory} could not keep the {describe(model)}: {cause.strerror or cause}"
        deadline = time.monotonic() + self._time_limit
        try:
            with self._allowance.spending() as patience:
                # With no disk to fall back on we wait longer, and a little even when the allowance is used up.
                failure = within(max(2 * patience, self._time_limit / 8), send)
        except OutOfTimeError as error:
            failure = str(error)
        if failure:
            message = f"LOST an OpenLineage event. {trouble}. Sending it directly failed too: {failure}"
            log.error("%s", message)
            raise DeliveryError(message)
        log.warning("%s. It was sent directly.", trouble)
        if cause.errno in (errno.EFBIG, errno.ENOSPC, errno.EDQUOT):
            with self._allowance.spending() as patience:
                self._sender.request().wait(patience)  # To make room.


class Sender:
    """Runs ``work`` in the background, one round at a time. Requests made during a round share the next one."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._next_round: threading.Event | None = None
        self._is_running = False

    def request(self) -> threading.Event:
        """Return an event that is set when a round that began after this call has ended."""
        with self._lock:
            done = self._next_round = self._next_round or threading.Event()
            if not self._is_running:
                try:
                    threading.Thread(target=self._run, name="airflow-ol-ext-spool", daemon=True).start()
                    self._is_running = True
                except RuntimeError:  # The interpreter is exiting. What is on disk can wait.
                    self._next_round = None
                    done.set()
        return done

    def _run(self) -> None:
        while True:
            with self._lock:
                done, self._next_round = self._next_round, None
                if done is None:
                    self._is_running = False
                    return
            self._work()
            done.set()


class Allowance:
    """Seconds of waiting, shared by consecutive emits and slowly earned back.

    One of the provider's forks may emit dozens of child events before the task's own, and is killed after 10 s. A limit
    for each emit would add up to more than that.
    """

    def __init__(self, seconds: float) -> None:
        self._most = self._left = seconds
        self._updated = time.monotonic()

    @contextmanager
    def spending(self) -> Iterator[float]:
        started = time.monotonic()
        self._left = min(self._most, self._left + (started - self._updated) * self._most / _REFILL_SECONDS)
        self._updated = started
        try:
            yield max(self._left, 0)
        finally:
            self._left -= time.monotonic() - started
