"""What a spool holds, for people."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from airflow_ol_ext.transports._spool.entry import Entry, describe, run_key
from airflow_ol_ext.transports._spool.folder import REASON, SpoolFolder
from airflow_ol_ext.transports._spool.queues import FORMAT, OtherQueue, is_queue, other_queues

_SHOWN = 10


@dataclass
class Backlog:
    directory: str
    max_bytes: int
    waiting: int = 0
    runs: int = 0
    bytes: int = 0
    oldest: str | None = None
    """When the oldest waiting event was written."""
    next_events: list[str] = field(default_factory=list)
    set_aside: list[dict[str, str]] = field(default_factory=list)
    """The ``file`` and ``reason`` of each."""
    other_formats: list[str] = field(default_factory=list)
    other_queues: list[OtherQueue] = field(default_factory=list)


def backlog_of(folder: SpoolFolder) -> Backlog:
    backlog, queue, runs = Backlog(str(folder.directory), folder.max_bytes), folder.find(), set()
    names = sorted(path.name for path in folder.directory.glob("v*"))
    backlog.other_formats = [name for name in names if re.fullmatch(r"v\d+", name) and name != FORMAT]
    backlog.other_queues = other_queues(folder.directory, queue)
    # By its own path, so that a look does not claim it.
    for entry in SpoolFolder(queue, folder.max_bytes).entries() if queue and is_queue(queue) else ():
        with suppress(FileNotFoundError):
            backlog.bytes += Path(entry.path).lstat().st_size
            backlog.waiting += 1
            runs.add(entry.run)
            if backlog.oldest is None and entry.number:
                backlog.oldest = datetime.fromtimestamp(entry.number // 10**9, timezone.utc).isoformat()
            if len(backlog.next_events) < _SHOWN:
                backlog.next_events.append(_summary(entry))
    backlog.runs = len(runs)
    backlog.set_aside = [{"file": str(path), "reason": _reason(path)} for path in set_aside_files(folder)]
    return backlog


def requeue(folder: SpoolFolder) -> int:
    """Put back the set-aside events that are readable JSON, as they now stand. Return how many."""
    count = 0
    for path in set_aside_files(folder):
        try:
            content = path.read_bytes()
            run = run_key(json.loads(content))
        except (OSError, ValueError, TypeError):
            continue
        folder.release(len(content))  # It only moves, so it fits even in a full spool.
        folder.make_durable(folder.add(run, content))
        path.unlink(missing_ok=True)
        Path(f"{path}{REASON}").unlink(missing_ok=True)
        count += 1
    return count


def set_aside_files(folder: SpoolFolder) -> list[Path]:
    queue = folder.find()
    return sorted(path for path in queue.glob("set-aside/*") if path.suffix != REASON) if queue else []


def _reason(path: Path) -> str:
    try:
        return Path(f"{path}{REASON}").read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return "the reason was not recorded"


def _summary(entry: Entry) -> str:
    try:
        return describe(json.loads(Path(entry.path).read_bytes()))
    except (OSError, ValueError, TypeError):
        return f"a damaged file, {entry.name}"
