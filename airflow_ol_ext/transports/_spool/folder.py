"""The queue on disk::

    DIRECTORY/v1/            the format's version
        backend              the address that the events are for
        courier
        ledger
        incoming/            events that are being written
        waiting/BATCH/       events in order, a few hundred to a subfolder, so that no listing is ever long
        strikes/             how often an event has failed while others got through
        set-aside/           refused and damaged events, each with a .reason file

Paths are strings here: at this rate, building ``Path`` objects costs as much as the system calls.
"""

import errno
import os
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from airflow_ol_ext.transports._spool.entry import DIGITS, Entry, entry_name
from airflow_ol_ext.transports._spool.files import LockedError, is_locked, locked, make_folder, sync, write_private
from airflow_ol_ext.transports._spool.queues import address_in, claim_queue, find_queue, is_ours, is_queue

_NUMBERS = struct.Struct("<5q")
_PATIENCE = 4
"""Seconds. The lock is held for microseconds, but on a crowded machine its holder may have to wait for the CPU."""

# ruff: noqa: PTH104, PTH106, PTH108, PTH112, PTH116, PTH208

REASON = ".reason"
_MODES = {".": 0o711, "incoming": 0o700, "strikes": 0o700, "set-aside": 0o755, "waiting": 0o755}
_BATCH_LENGTH = 256
_ABANDONED_AFTER_SECONDS = 3600


@dataclass
class Ledger:
    """Lets a process add an event without looking at those that wait. Its lock orders all writers."""

    descriptor: int
    last_number: int = 0
    """Of the newest event. Numbers are the clock's nanoseconds, made to rise even if the clock steps back."""
    batch: int = 0
    """The number of the subfolder that new events go to. 0 means that the ledger is new or was damaged."""
    batch_length: int = 0
    size: int = 0
    """Bytes of events. A process that is killed can leave this too high, so it is measured before it turns one away."""
    measure_after: int = 0

    def save(self) -> None:
        numbers = _NUMBERS.pack(self.last_number, self.batch, self.batch_length, max(self.size, 0), self.measure_after)
        os.pwrite(self.descriptor, numbers + _checksum(numbers), 0)


@contextmanager
def _open_ledger(path: str) -> Iterator[Ledger]:
    with locked(path, patience=_PATIENCE, create=True) as descriptor:
        content = os.pread(descriptor, _NUMBERS.size + 4, 0)
        numbers, checksum = content[: _NUMBERS.size], content[_NUMBERS.size :]
        yield Ledger(descriptor, *_NUMBERS.unpack(numbers)) if checksum == _checksum(numbers) else Ledger(descriptor)


def _checksum(numbers: bytes) -> bytes:
    return zlib.crc32(numbers).to_bytes(4, "little")


class SpoolFolder:
    def __init__(self, directory: Path, max_bytes: int, address: str = "") -> None:
        """``directory`` holds queues, of which that for ``address`` is used. Or it is a queue, for whatever address."""
        self.directory = directory
        self.max_bytes = max_bytes
        self.address = address
        self._root = self._synced_batch = ""

    def find(self) -> Path | None:
        """The queue, if there is one yet."""
        if not is_queue(self.directory):
            return find_queue(self.directory, self.address)
        if not is_ours(self.directory):
            raise PermissionError(f"{self.directory} belongs to another user")
        return self.directory

    @property
    def root(self) -> str:
        """The queue, made if need be."""
        if not self._root:
            root = self.find() if is_queue(self.directory) else claim_queue(self.directory, self.address)
            for name, mode in _MODES.items():
                make_folder(f"{root}/{name}", mode)
            with _open_ledger(f"{root}/ledger") as ledger:
                # The ledger is never synced, so after a power cut it may be behind the files.
                if any(int(batch) > ledger.batch for batch in filter(str.isdecimal, os.listdir(f"{root}/waiting"))):
                    ledger.batch = 0
                    ledger.save()
            self._root = str(root)
        return self._root

    @property
    def courier_file(self) -> str:
        return f"{self.root}/courier"

    def has_courier(self) -> bool:
        return is_locked(self.courier_file)

    def add(self, run: str, content: bytes) -> Entry:
        """Queue an event so that it outlives this process, or raise `OSError`. `make_durable` outlives a power cut."""
        if self._root and address_in(Path(self._root)) != self.address:  # Another backend has claimed it since.
            self._root = ""
        try:
            return self._add(run, content)
        except FileNotFoundError:  # Someone has cleared the folder.
            self._root = ""
        except OSError as error:
            if error.errno != errno.EFBIG or not self._measure_if_due():
                raise
        return self._add(run, content)

    def make_durable(self, entry: Entry) -> None:
        with suppress(FileNotFoundError):  # It has been delivered meanwhile.
            sync(entry.path)
            sync(entry.folder)
            if entry.folder != self._synced_batch:
                sync(f"{self.root}/waiting")
                self._synced_batch = entry.folder

    def entries(self) -> Iterator[Entry]:
        """The waiting events, oldest first. Listing under the lock means that none is seen before an older one."""
        if not (os.path.isdir(f"{self._root}/waiting") if self._root else self.find()):
            return
        with self._ledger():
            batches = self._batches()
        for batch in batches:
            folder = f"{self.root}/waiting/{batch}"
            names: list[str] = []
            with suppress(FileNotFoundError, NotADirectoryError):
                if batch == batches[-1]:
                    with self._ledger():
                        names = os.listdir(folder)
                elif not (names := os.listdir(folder)):
                    os.rmdir(folder)
            yield from (Entry(folder, name) for name in sorted(names) if not name.startswith("."))

    def remove(self, entry: Entry, size: int) -> None:
        os.unlink(entry.path)
        self._forget_strikes(entry)
        with suppress(LockedError):  # The size is then too high, which is put right when it matters.
            self.release(size)

    def release(self, size: int) -> None:
        with self._ledger() as ledger:
            ledger.size -= size
            ledger.save()

    def set_aside(self, entry: Entry, reason: str) -> str:
        destination = f"{self.root}/set-aside/{entry.name}"
        make_folder(f"{self.root}/set-aside", 0o755)
        with suppress(OSError):  # On a full disk, the log alone has the reason.
            write_private(destination + REASON, f"{reason}\n".encode(errors="replace"))
        os.rename(entry.path, destination)
        self._forget_strikes(entry)
        return destination

    def strike(self, entry: Entry) -> int:
        """Count a failure against an event, and return how many it has."""
        path = f"{self.root}/strikes/{entry.name}"
        write_private(path, b"x", append=True)
        return os.stat(path).st_size

    def _forget_strikes(self, entry: Entry) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self.root}/strikes/{entry.name}")

    def _ledger(self) -> AbstractContextManager[Ledger]:
        return _open_ledger(f"{self.root}/ledger")

    def _batches(self) -> list[str]:
        return sorted(filter(str.isdecimal, os.listdir(f"{self.root}/waiting")))

    def _add(self, run: str, content: bytes) -> Entry:
        draft = f"{self.root}/incoming/{os.urandom(8).hex()}"
        try:
            write_private(draft, content)
            with self._ledger() as ledger:
                entry = self._place(ledger, run, content)
                os.rename(draft, entry.path)
        except OSError:
            with suppress(OSError):
                os.unlink(draft)
            raise
        return entry

    def _place(self, ledger: Ledger, run: str, content: bytes) -> Entry:
        if not ledger.batch:
            self._rebuild(ledger)
        if ledger.size + len(content) > self.max_bytes:
            raise OSError(errno.EFBIG, f"the spool is at its limit of {self.max_bytes:,} bytes")
        ledger.last_number = max(ledger.last_number + 1, time.time_ns())
        ledger.size += len(content)
        ledger.batch_length += 1
        folder = f"{self.root}/waiting/{ledger.batch:0{DIGITS}}"
        if ledger.batch_length <= _BATCH_LENGTH and os.path.isdir(folder):
            ledger.save()
        else:
            ledger.batch, ledger.batch_length = ledger.last_number, 1
            folder = f"{self.root}/waiting/{ledger.batch:0{DIGITS}}"
            ledger.save()
            make_folder(folder, 0o755)
        return Entry(folder, entry_name(ledger.last_number, run, content))

    def _rebuild(self, ledger: Ledger) -> None:
        newest = self._batches()[-1:]
        names = [*newest, *(name for batch in newest for name in os.listdir(f"{self.root}/waiting/{batch}"))]
        ledger.last_number = max((Entry("", name).number for name in names), default=0)
        ledger.size = self._bytes_on_disk()

    def _measure_if_due(self) -> bool:
        """Correct the ledger's size, which knows nothing of files deleted by hand. Takes 1% of the time at most."""
        with self._ledger() as ledger:
            before, started = ledger.size, time.time_ns()
            if started < ledger.measure_after:
                return False
        measured = self._bytes_on_disk()
        with self._ledger() as ledger:
            ledger.size += measured - before
            ledger.measure_after = started + 100 * (time.time_ns() - started)
            ledger.save()
        return True

    def _bytes_on_disk(self) -> int:
        self.sweep()
        total = 0
        for top in ("waiting", "set-aside"):
            for folder, _, names in os.walk(f"{self.root}/{top}"):
                for name in names:
                    with suppress(FileNotFoundError):
                        total += 0 if name.endswith(REASON) else os.lstat(f"{folder}/{name}").st_size
        return total

    def sweep(self) -> None:
        """Delete what processes were still writing when they were killed."""
        for draft in Path(self.root, "incoming").glob("*"):
            with suppress(FileNotFoundError):
                if draft.lstat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                    draft.unlink()
