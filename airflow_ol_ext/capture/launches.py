"""One program that a running task starts, from its arguments to its exit code, as entries of the journal."""

import os
import stat
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from airflow_ol_ext.capture import callers, shell
from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.journal import Journal
from airflow_ol_ext.capture.shell import UNKNOWN, Files, Plan
from airflow_ol_ext.capture.shell.files import MOST_BYTES
from airflow_ol_ext.capture.wrapping import never_raising
from airflow_ol_ext.lineage.steps import Access, Copy, RunSql, Step, Unseen, written_by

_MOST_PLACES = 5
"""How many repeats of one command keep their place in the journal."""
_COARSEST_TICK = 2
_PARAMETERS = "args bufsize executable stdin stdout stderr preexec_fn close_fds shell cwd env".split()  # noqa: SIM905
_VIRTUALENV = ("airflow.providers.standard.", "airflow.operators.python", "airflow.utils.python_virtualenv")
_DATABASES = frozenset({"postgres", "mysql", "mssql", "oracle", "redshift", "snowflake", "trino", "presto", "teradata"})


def prepare(notes: Journal, arguments: Sequence[Any], options: Mapping[str, Any]) -> "Launch | None":
    """From the arguments of ``Popen``. It reads the command's files now, as the program may delete them."""
    if callers.is_housekeeping() or _is_for_virtualenv(notes.operator):
        return None
    given = dict(zip(_PARAMETERS, arguments, strict=False)) | dict(options)
    command = given.get("args")
    if isinstance(command, str | bytes | os.PathLike):
        command = [command]
    # An iterator's words are the program's alone.
    words = [os.fsdecode(word) for word in command] if isinstance(command, list | tuple) else [UNKNOWN]
    if given.get("shell"):
        words = ["sh", "-c", *words]
    if given.get("executable"):
        words[:1] = [os.fsdecode(given["executable"])]
    variables = os.environ if given.get("env") is None else given["env"]
    environment = {os.fsdecode(name): os.fsdecode(value) for name, value in variables.items()}
    folder = os.path.abspath(os.fsdecode(given.get("cwd") or "."))  # noqa: PTH100 - it must not follow links
    files = {f"{name}_file": _path_of(given.get(name)) for name in ("stdin", "stdout")}
    follow = partial(shell.follow, words, environment, folder, **files, endpoints=notes.endpoints)  # type: ignore[arg-type]
    database = _database_handed_over(notes, words, environment)
    return Launch(notes, follow, database, is_piped=given.get("stdin") == subprocess.PIPE)


class Launch:
    """No method raises."""

    def __init__(self, notes: Journal, follow: partial[Plan], database: Endpoint | None, *, is_piped: bool) -> None:
        self._notes = notes
        self._follow = follow
        self._database = database
        self._is_piped = is_piped
        self._plan = follow()
        self._entry: _Command | None = None
        self._stamps = {path: stamp for path in self._plan.witnesses() if (stamp := _stamp(path))}

    def __reduce__(self) -> tuple[Any, ...]:
        return bool, ()  # It stays behind if its Popen is copied.

    @never_raising
    def started(self) -> None:
        notes, plan = self._notes, self._plan
        if self._database:
            plan.effects = [_within(self._database, step) for step in plan.effects]
        with notes.drain():
            if self._entry:
                self._entry.starts -= 1
            self._entry = _entry_for(notes, plan) if plan.effects else None
            if self._entry:
                self._entry.starts += 1

    @never_raising
    def was_given(self, text: object) -> None:
        if self._is_piped and isinstance(text, str | bytes) and len(text) <= MOST_BYTES and self._plan.effects:
            self._follow = partial(self._follow, stdin=text if isinstance(text, str) else text.decode(errors="replace"))
            self._follow_again(Files())

    @never_raising
    def ended(self, exit_code: int) -> None:
        if files := self._plan.files.after_the_run():
            self._follow_again(files)
        if self._entry:
            untouched = [path for path in self._plan.witnesses() if self._stamps.get(path, "") == _stamp(path)]
            with self._notes.lock:
                self._entry.successes += exit_code == 0
                self._entry.untouched.update(untouched)

    def _follow_again(self, files: Files) -> None:
        self._plan = self._follow(files=files)
        self.started()


class _Command:
    """All the starts of one command at one place in the journal."""

    def __init__(self, notes: Journal, plan: Plan) -> None:
        self.starts = self.successes = 0
        self.untouched: Counter[object] = Counter()
        """For each of its files, how many starts have ended and left it as it was."""
        self.is_in_order = True
        self._plan = Plan(Files(), {}, plan.effects)
        sessions = {step.sent.session for step in plan.effects if isinstance(step, RunSql) and step.sent}
        self._numbers = [next(notes.session_numbers) for _ in sessions]

    def steps(self) -> Iterator[Step]:
        for step in self._plan.steps(0 if self.successes else None, iter(self._numbers)) if self.starts else ():
            if isinstance(step, RunSql) and (sent := step.sent):
                step = step._replace(
                    sent=sent._replace(times=sent.times * self.successes, is_in_order=self.is_in_order)
                )
            elif isinstance(step, Access | Copy) and step.outcome == "not known":
                is_untouched = self.untouched[getattr(written_by(step), "location", None)] == self.starts
                step = step._replace(outcome="failed") if is_untouched else step
            yield step


def _stamp(path: str) -> object:
    """What any write to a file changes. None where nothing would show, as for a folder."""
    try:
        found = Path(path).stat()
    except OSError as error:
        return "missing" if isinstance(error, FileNotFoundError) else None
    # Its times come from a coarse clock, so a second write within one tick could leave them as they are.
    is_settled = stat.S_ISREG(found.st_mode) and found.st_ctime < time.time() - _COARSEST_TICK
    return (found.st_ino, found.st_size, found.st_ctime_ns) if is_settled else None


def _entry_for(notes: Journal, plan: Plan) -> _Command | None:
    """None past the journal's limits."""
    key, is_described = tuple(map(_key, plan.effects)), notes.is_described()
    places: list[_Command] = notes.commands.get((key, is_described), [])
    if places and (places[-1] is notes.entries[-1][0] or len(places) >= _MOST_PLACES):
        places[-1].is_in_order &= places[-1] is notes.entries[-1][0]
        return places[-1]
    if not notes.has_room(None, sum(len(step.sql) if isinstance(step, RunSql) else 200 for step in plan.effects)):
        return None
    notes.add(entry := _Command(notes, plan), is_described)
    notes.commands[key, is_described] = [*places, entry]
    return entry


def _key(step: Step) -> Any:
    """Commands that differ only in the values in their SQL count as one."""
    if not isinstance(step, RunSql):
        return type(step), step
    from airflow_ol_ext.lineage.sql_text import key_of

    return step._replace(sql=key_of(str(step.sql), getattr(step.connection, "dialect", None)))


def _path_of(file: object) -> str | None:
    name = getattr(file, "name", None)
    return str(Path(name).absolute()) if isinstance(name, str) and not name.startswith("<") else None


def _is_for_virtualenv(operator: object) -> bool:
    """The function in that process is watched from within."""
    if not any(each.__name__ == "_BasePythonVirtualenvOperator" for each in type(operator).__mro__):
        return False
    frames = takewhile(lambda frame: not callers.is_teams(frame), callers.frames())
    return any(callers.module_of(frame).startswith(_VIRTUALENV) for frame in frames)


def _database_handed_over(notes: Journal, words: Sequence[str], environment: Mapping[str, str]) -> Endpoint | None:
    """The only connection that the task fetched, if it is a database's and the program is told of it."""
    if len(notes.fetched) != 1:
        return None
    [connection] = notes.fetched.values()
    own = (value for name, value in environment.items() if not name.startswith("AIRFLOW_") and os.getenv(name) != value)
    told = "\n".join([*words, *own])
    marks = filter(None, [connection.password, connection.schema])
    if not (connection.conn_type in _DATABASES and connection.host and connection.host in told):
        return None
    if not any(mark in told for mark in marks):
        return None
    endpoint = Endpoint("unknown.UNKNOWN", None)
    endpoint.conn_id, endpoint.opener = connection.conn_id, partial(_catalog_for, connection.conn_id)
    return notes.endpoints.setdefault((__name__, connection.conn_id), endpoint)


def _catalog_for(conn_id: str) -> Any:
    from airflow_ol_ext.databases.live import catalog_for

    return catalog_for(conn_id)


def _within(database: Endpoint, step: Step) -> Step:
    if isinstance(step, Unseen) and step.connection is None and step.message.endswith("cannot be followed"):
        return step._replace(connection=database)
    return step
