"""A child process keeps a journal of its own, and leaves its steps in a private folder for the task's process."""

import atexit
import os
import pickle
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.lineage.steps import RunSql, Step, Unseen

# It must be harmless on any Python. The package is loaded from the task's own copy: capture needs only the standard
# library, and the environment may lack us, or have another release.
_SOURCE = """

def _airflow_ol_ext():
    import importlib.util, sys
    if "airflow_ol_ext" not in sys.modules:
        spec = importlib.util.spec_from_file_location("airflow_ol_ext", {package!r})
        sys.modules["airflow_ol_ext"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["airflow_ol_ext"])
    importlib.import_module("airflow_ol_ext.capture.children").join({folder!r}, {names!r}, {name!r})
try:
    _airflow_ol_ext()
except Exception:
    pass
del _airflow_ol_ext
"""


class Invitation:
    """It travels on a ``Process``, and takes effect when that is forked, or unpickled in a new interpreter."""

    def __init__(self, folder: str, names: list[str]) -> None:
        self.folder = folder
        self.names = names
        self.expected: list[str] = []
        """The files of the children that are the task's whole work."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _join_if_new, (self.folder, self.names, os.getpid())

    def as_source(self) -> str:
        self.expected.append(uuid.uuid4().hex)
        package = sys.modules["airflow_ol_ext"].__file__
        return _SOURCE.format(package=package, folder=self.folder, names=self.names, name=self.expected[-1])

    def collect(self, notes: journal.Journal) -> None:
        try:
            files = {file.name: file for file in sorted(Path(self.folder).glob("[!.]*"))}
            for name in dict.fromkeys([*self.expected, *files]):
                for step in _read(files.get(name), notes, is_in_order=name in self.expected):
                    notes.add(step, False) if notes.has_room(None, 0) else None
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)


def invitation(notes: journal.Journal) -> Invitation:
    with notes.lock:
        if notes.invitation is None:
            notes.invitation = Invitation(tempfile.mkdtemp(prefix="airflow-ol-ext-"), sorted(notes.libraries))
            notes.at_end.append(wrapping.never_raising(notes.invitation.collect))
            _join_after_forks()
    found: Invitation = notes.invitation
    return found


def _read(file: Path | None, notes: journal.Journal, *, is_in_order: bool) -> Iterator[Step]:
    try:
        steps: list[Step] = pickle.loads(file.read_bytes()) if file else []
    except Exception:
        file = None
    if file is None:
        yield Unseen("its function ran in another Python process, which could not be watched", "process")
        return
    sessions = {0: 0}
    for step in steps:
        if isinstance(step, RunSql) and step.sent:
            number = sessions.get(step.sent.session)
            number = sessions[step.sent.session] = next(notes.session_numbers) if number is None else number
            sent = step.sent._replace(session=number, is_in_order=is_in_order and step.sent.is_in_order)
            step = step._replace(sent=sent)
        yield step


@cache
def _join_after_forks() -> None:
    def after_fork() -> None:
        if journal.current and (invited := journal.current.invitation):
            join(invited.folder, invited.names)

    os.register_at_fork(after_in_child=after_fork)


def _join_if_new(folder: str, names: list[str], parent: int) -> None:
    if os.getpid() != parent and journal.current is None:
        join(folder, names)


@wrapping.never_raising
def join(folder: str, names: list[str], name: str = "") -> None:
    """In the child. With a ``name``, it saves once, at its end."""
    if parents := journal.current:  # A fork has the wrappers already.
        notes = journal.begin(None, frozenset(), parents.libraries)
    else:
        notes = import_module("airflow_ol_ext.capture").watch(None, frozenset(), frozenset(names))
    notes.invitation = Invitation(folder, names)  # Its own children use the same folder.
    _join_after_forks()
    save = wrapping.never_raising(_Saver(notes, Path(folder, name or uuid.uuid4().hex), is_once=bool(name)).save)
    if name:
        atexit.register(save)
        return
    from multiprocessing import connection, util

    def sending(original: Any) -> Any:
        def send(*arguments: Any) -> Any:
            save()
            return original(*arguments)

        return send

    # A pool's workers are killed once they have sent their results.
    wrapping.replace(connection.Connection, "_send_bytes", sending)
    wrapping.replace(util, "_exit_function", sending, only_there=True)


class _Saver:
    def __init__(self, notes: journal.Journal, file: Path, *, is_once: bool) -> None:
        self._notes = notes
        self._file = file
        self._is_once = is_once
        self._saved = b"" if is_once else pickle.dumps([], protocol=4)

    def save(self) -> None:
        if self._notes is not journal.current:  # This is a fork of the process that it was made for.
            return
        with self._notes.lock:
            steps = [step for step, _ in self._notes.steps()]
        if not self._is_once:  # What has only run again is then not saved again.
            steps = [
                step._replace(sent=step.sent._replace(times=min(step.sent.times, 2), rows=None))
                if isinstance(step, RunSql) and step.sent
                else step
                for step in steps
            ]
        content = pickle.dumps(steps, protocol=4)
        if content != self._saved:
            draft = self._file.with_name(f".{self._file.name}")
            draft.write_bytes(content)
            draft.replace(self._file)
            self._saved = content
