"""A spool's directory has a queue for each backend and user: ``v1``, then ``v1-2`` and so on.

Whoever can write to a queue can send events with our key, and whoever can read its files sees our SQL. So a process
uses only a queue that its user owns. Others can count its events, and no more.
"""

import glob
import os
import re
import shlex
import stat
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from airflow_ol_ext.transports._spool.files import locked, write_private

FORMAT = "v1"


class OtherQueue(NamedTuple):
    """One that this process does not send from."""

    path: str
    backend: str | None
    """None in another user's."""
    waiting: int | None
    """None if it is closed to us."""
    set_aside: int | None

    def __str__(self) -> str:
        counts = f"{self.waiting} waiting, {self.set_aside} set aside" if self.waiting is not None else "closed to us"
        holds = f"{self.path} is a queue of OpenLineage events ({counts})"
        if self.backend is None:
            return (
                f"{holds} of another user. That user's next task sends them, or `airflow-ol-ext replay` as that user."
            )
        command = f"airflow-ol-ext replay --directory {shlex.quote(self.path)}"
        return f"{holds} for {self.backend or 'another backend'}. If that has moved to this one, run `{command}`."


def other_queues(directory: Path, own: Path | None) -> list[OtherQueue]:
    """Those that may hold events."""
    others = []
    for queue in filter(lambda queue: queue != own, queues_in(directory)):
        counts = [len(glob.glob(files, root_dir=queue)) for files in ("waiting/*/*.json", "set-aside/*.json")]  # noqa: PTH207
        if any(counts) or not os.access(queue, os.X_OK):
            backend = address_in(queue) if is_ours(queue) else None
            others.append(OtherQueue(str(queue), backend, *(counts if any(counts) else (None, None))))
    return others


def queues_in(directory: Path) -> list[Path]:
    named = [path for path in directory.glob(f"{FORMAT}*") if re.fullmatch(rf"{FORMAT}(-\d+)?", path.name)]
    return sorted(named, key=lambda path: (len(path.name), path.name))


def is_queue(path: Path) -> bool:
    return path in queues_in(path.parent) and (path / "waiting").is_dir()


def address_in(queue: Path) -> str:
    """Empty if no backend has claimed the queue. The next one that has none will."""
    try:
        return (queue / "backend").read_bytes().decode(errors="replace")
    except FileNotFoundError:
        return ""


def find_queue(directory: Path, address: str) -> Path | None:
    addresses = {address_in(queue): queue for queue in reversed(queues_in(directory)) if is_ours(queue)}
    return addresses.get(address) or addresses.get("")


def claim_queue(directory: Path, address: str) -> Path:
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # A folder that is not ours, or holds other things too, is left as it is.
        mode, is_mine = directory.stat().st_mode & 0o7777, directory.lstat().st_uid == os.geteuid()
        if is_mine and not mode & stat.S_ISVTX and set(directory.iterdir()) <= set(queues_in(directory)):
            # Like /tmp, for tasks with run_as_user: all can add a queue, and none can remove another's.
            directory.chmod(stat.S_ISVTX | (mode if mode & stat.S_IWGRP else 0o777))
    for _ in range(20):  # Another backend may claim it first.
        if queue := find_queue(directory, address):
            with locked(f"{queue}/backend", patience=4, create=True) as descriptor:
                if address and not os.read(descriptor, 1):
                    os.write(descriptor, address.encode())
                    os.fsync(descriptor)
            if address_in(queue) == address:
                return queue
        else:
            names = (directory / f"{FORMAT}-{number}".removesuffix("-1") for number in count(1))
            next(name for name in names if not os.path.lexists(name)).mkdir(0o711, exist_ok=True)
    raise PermissionError("no queue in it can be made this user's own")


def is_ours(queue: Path) -> bool:
    found = queue.lstat()
    return stat.S_ISDIR(found.st_mode) and (found.st_uid == os.geteuid() or found.st_uid == _new_owner(queue.parent))


def _new_owner(directory: Path) -> int | None:
    """Who owns what we make there. Some volumes, such as EFS access points, force one owner on all their clients."""
    probe = directory / f".{os.urandom(8).hex()}"
    with suppress(OSError):
        write_private(str(probe), b"")
        owner = probe.lstat().st_uid
        probe.unlink()
        return owner
    return None
