"""Private files, durable writes, and locks that die with their process."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_open_locks: set[int] = set()


def _drop_inherited_locks() -> None:
    """A fork shares its parent's locks, and would hold them on if the parent were killed."""
    while _open_locks:
        with suppress(OSError):
            os.close(_open_locks.pop())


os.register_at_fork(after_in_child=_drop_inherited_locks)


class LockedError(OSError):
    """Another process or thread holds the file."""


@contextmanager
def locked(path: str, *, patience: float = 0, create: bool = False, is_handed_on: bool = False) -> Iterator[int]:
    """Open a file for this thread alone, or a program that it starts. Wait at most ``patience`` seconds for it."""
    descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | (os.O_CREAT if create else 0), 0o600)
    _open_locks.add(descriptor)
    try:
        _acquire(descriptor, path, patience)
        try:
            yield descriptor
        finally:
            if not is_handed_on:
                fcntl.flock(descriptor, fcntl.LOCK_UN)
    finally:
        _open_locks.discard(descriptor)
        os.close(descriptor)


def is_locked(path: str) -> bool:
    """Those who only ask do not hold each other up."""
    try:
        with suppress(FileNotFoundError), Path(path).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_UN)
    except BlockingIOError:
        return True
    return False


def _acquire(descriptor: int, path: str, patience: float) -> None:
    give_up, pause = time.monotonic() + patience, 0.0002
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= give_up:
                raise LockedError(f"another process keeps {path} locked") from None
            time.sleep(pause)
            pause = min(pause * 2, 0.005)


def write_private(path: str, content: bytes, *, append: bool = False, durable: bool = False) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC), 0o600)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
        if durable:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(path: str, mode: int) -> None:
    """Whatever the umask."""
    Path(path).mkdir(mode, exist_ok=True)
    with suppress(OSError):  # The volume sets the modes.
        Path(path).chmod(mode)
