"""One start of a program, and the plan to which it adds its steps."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.files import OPAQUE, UNKNOWN, Files, Stream, absolute, is_device
from airflow_ol_ext.capture.shell.variables import State
from airflow_ol_ext.lineage.steps import Access, Copy, File, RunSql, Step, Unseen, is_unrendered, written_by

_LOG = re.compile(r"(?i)\.(?:log|err)$|/logs?/")


@dataclass
class Plan:
    """A command's steps. Its SQL and its copies count as done only where an exit code of 0 would prove that."""

    files: Files
    endpoints: dict[Hashable, Endpoint]
    effects: list[Step] = field(default_factory=list)
    sessions: Iterator[int] = field(default_factory=lambda: count(1))
    starts: int = 0
    may_go_on: bool = False
    """It leaves something running in the background."""

    def steps(self, exit_code: int | None = None, session_numbers: Iterator[int] | None = None) -> list[Step]:
        numbers: dict[int, int] = {}
        steps = []
        for step in self.effects:
            if isinstance(step, RunSql) and (sent := step.sent):
                if sent.session not in numbers:
                    numbers[sent.session] = next(session_numbers) if session_numbers else sent.session
                outcome = sent.outcome if exit_code == 0 else "not known"
                times = int(outcome == "committed")
                step = step._replace(sent=sent._replace(session=numbers[sent.session], outcome=outcome, times=times))
            steps.append(step if exit_code == 0 else _in_doubt(step))
        return steps

    def doubt_since(self, count: int) -> None:
        self.effects[count:] = map(_in_doubt, self.effects[count:])

    def witnesses(self) -> list[str]:
        """The local files that it may write, and that nothing else in it could read and remove again."""
        places = () if self.may_go_on else (written_by(step) for step in self.effects)
        paths = [
            path for place in places if isinstance(place, File) and re.fullmatch(r"/[^*]+", path := str(place.location))
        ]
        uses = (getattr(step, "source", None) if written_by(step) else step for step in self.effects)
        read = "\n".join(str(getattr(each, "sql", each)) for each in uses) if paths else ""
        return [path for path in dict.fromkeys(paths) if posixpath.basename(path) not in read]

    def unseen(self, message: str, endpoint: Endpoint | None = None) -> None:
        if (step := Unseen(message, "program", endpoint)) not in self.effects:
            self.effects.append(step)

    def place(self, location: str) -> File | None:
        """Of a name that is known but for its last part, the folder."""
        known = re.split(r"[\0{\[]" if "://" in location else r"[\0{\[?]", location)[0]
        if is_unrendered(location) or (known != location and not re.match(r"(?:\w+:/)?/[^/]+/", known)):
            self.unseen("it ran a command with a file whose name is only known as it runs")
            return None
        if known != location:
            self.unseen("it ran a command with a file of which only the folder is known")
            return File(posixpath.dirname(known) + "/*")
        return File(location)

    def read(self, sources: Iterable[str]) -> None:
        self.effects += [Access(place, writes=False) for place in map(self.place, sources) if place]

    def write(self, stream: Stream, location: str) -> None:
        """A file is a dataset only if data flows into it."""
        if is_device(location):
            return
        self.files.wrote(location, stream.text)
        if (stream.sources or stream.has_rows) and not _LOG.search(location):
            self.copy(stream.sources, location, has_more=stream.has_rows)

    def copy(self, sources: Sequence[str], location: str, *, has_more: bool = False) -> None:
        places, target = [self.place(source) for source in sources], self.place(location)
        for place in filter(None, places):
            if place != target:
                self.effects.append(Copy(place, target, None) if target else Access(place, writes=False))
        if target and (has_more or not all(places)):
            self.effects.append(Access(target, writes=True))


def _in_doubt(step: Step) -> Step:
    return step._replace(outcome="not known") if isinstance(step, Access | Copy) and written_by(step) else step


class Options(NamedTuple):
    given: list[tuple[str, str]]
    """In order, by the first of each one's names."""
    operands: list[str]

    def last(self, name: str) -> str | None:
        return next(reversed(self.all(name)), None)

    def all(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def has(self, *names: str) -> bool:
        return bool(self.all(*names))


def options_in(words: Sequence[str], with_values: str = "", *, attached: str = "", stops: bool = False) -> Options:
    """As getopt reads them. Short options in ``attached`` take a value only in their own word.

    >>> options_in(["-qhdb", "shop", "--port", "1"], "host|h port|p")
    Options(given=[('q', ''), ('host', 'db'), ('port', '1')], operands=['shop'])
    """
    names = {name: group.partition("|")[0] for group in with_values.split() for name in group.split("|")}
    found, rest = Options([], []), iter(words)
    for word in rest:
        if word == "--":
            found.operands.extend(rest)
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            found.given.append((names.get(name, name), next(rest, "") if name in names and not equals else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                if letter in names or letter in attached:
                    value = word[end:] or ("" if letter in attached else next(rest, ""))
                    found.given.append((names.get(letter, letter), value))
                    break
                found.given.append((letter, ""))
        else:
            found.operands.extend([word, *rest] if stops else [word])
    return found


@dataclass
class Call:
    plan: Plan
    name: str
    arguments: list[str]
    state: State
    stdin: Stream
    is_sure: bool
    """If the whole command succeeds, so did this."""
    is_conditional: bool

    def path(self, path: str) -> str:
        return absolute(path, self.state.folder)

    def with_home(self, path: str) -> str:
        """For a program that expands ``~`` by itself."""
        return (self.state.inherited("HOME") or UNKNOWN) + path[1:] if path.startswith("~/") else path

    def file(self, path: str) -> Stream:
        return self.stdin if path in ("-", "/dev/stdin") else self.plan.files.stream(self.path(path))

    def settings(self, path: str) -> str:
        """The text of a program's own configuration file, which may be in the home folder."""
        if path.startswith("~") and self.state.inherited("HOME") is None:
            return ""
        return self.plan.files.settings(self.path(self.with_home(path)))

    def reaches(self, endpoint: Endpoint) -> Endpoint:
        """We log in only where the command is sure to have tried."""
        connect, endpoint.connect = endpoint.connect, None
        shared = self.plan.endpoints.setdefault((__name__, endpoint.key()), endpoint)
        shared.connect = shared.connect or (None if self.is_conditional else connect)
        return shared

    def unseen(self, why: str = "which cannot be followed", endpoint: Endpoint | None = None) -> Stream:
        """Nothing of the command is shown but the program's name."""
        name = self.name if re.fullmatch(r"[\w.+-]{1,40}", self.name) else "a program"
        self.plan.unseen(f"it ran {name}, {why}", endpoint)
        return OPAQUE


def is_known(*values: str | None) -> bool:
    return not any(value and UNKNOWN in value for value in values)
