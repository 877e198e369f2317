"""Each text read by itself, so that a ``USE`` in one says nothing yet of the next."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._catalog import Catalog, Defaults
from airflow_ol_ext.sql._core.session import Address, Key, Session
from airflow_ol_ext.sql._parsing.parse import dialect_name, parse
from airflow_ol_ext.sql._parsing.script import NamePart, Script, SearchPath, Statement, TableReference
from airflow_ol_ext.sql._statements.lifetimes import is_temporary, made_by, removed_by

Name = tuple[NamePart, ...]
NO_PATH = SearchPath()


class Call(NamedTuple):
    text: str
    client: int = 0
    """Calls of different clients are surely in different sessions. Those of one may or may not be."""
    times: int = 1
    is_in_order: bool = True
    knows_schema: bool = True
    """False where the schema that short names are in was not recorded."""
    first_line: int = 1


@dataclass(eq=False)
class Piece:
    """One statement of a call."""

    statement: Statement
    call: Call
    paths: list[SearchPath]
    """The search paths that it may have run under, the likeliest first."""
    doubt: tuple[str, str] | None = None
    """A table's name, and why nothing can be said of the columns that go into or come out of it."""

    @property
    def path(self) -> SearchPath:
        return self.paths[0]

    @property
    def only_drops(self) -> bool:
        return all(isinstance(action, exp.Drop) for action in self.statement.actions)

    @cached_property
    def names(self) -> list[Name]:
        """Its tables, as written."""
        alone = Script((self.statement._replace(search_path=NO_PATH),), None)
        return [table.parts for table in alone.tables]


@dataclass
class Record:
    dialect: str | None
    pieces: list[Piece] = field(default_factory=list)

    @property
    def tables(self) -> list[TableReference]:
        """Every name that the catalog may be asked about."""
        names = (
            full
            for piece in self.pieces
            for path in piece.paths
            for name in piece.names
            for full in path.candidates(name)
        )
        return list(map(TableReference, dict.fromkeys(names)))


def read_calls(calls: Sequence[Call], dialect: str | None) -> Record:
    record = Record(dialect_name(dialect))
    clients: dict[int, _Client] = defaultdict(_Client)
    for position, call in enumerate(calls):
        record.pieces += clients[call.client].read(call, parse(call.text, dialect), position)
    return record


class _Client:
    """The search paths that one client's calls may have left behind for its later ones."""

    def __init__(self) -> None:
        self._latest = NO_PATH
        self._set_again: list[SearchPath] = []
        self._run_again: list[Piece] = []

    def read(self, call: Call, script: Script, position: int) -> list[Piece]:
        pieces = []
        for statement in script.statements:
            if statement.runs:
                placed = statement._replace(line=statement.line + call.first_line - 1, script=position)
                pieces.append(Piece(placed, call, []))
                _allow(pieces[-1], self._latest, *self._set_again, NO_PATH)

        if (path := _path_after(call, script)) != NO_PATH:
            self._latest = _after(self._latest, path)
            self._set_again += [self._latest] if call.times > 1 else []
            for piece in self._run_again:
                _allow(piece, self._latest)
        if call.times > 1 or not call.is_in_order:
            self._run_again += pieces
        return pieces


def _allow(piece: Piece, *inherited: SearchPath) -> None:
    paths = [_after(path, piece.statement.search_path) for path in inherited]
    piece.paths = list(dict.fromkeys([*piece.paths, *paths]))


def _after(earlier: SearchPath, later: SearchPath) -> SearchPath:
    return later if later.database else SearchPath(earlier.database, later.schemas or earlier.schemas)


def _path_after(call: Call, script: Script) -> SearchPath:
    if all(statement.actions for statement in script.statements):  # USE and SET move no data.
        return NO_PATH
    return parse([call.text, "SELECT 1"], script.dialect).statements[-1].search_path


class Tables:
    """Which table a name means under a search path, and which tables a statement makes and removes."""

    def __init__(self, record: Record, catalog: Catalog, defaults: Defaults) -> None:
        self._pieces = record.pieces
        self._session = Session(record.dialect, catalog, defaults)

    def address(self, name: Name, path: SearchPath) -> Address:
        return self._session.address(name, path)

    def key(self, name: Name, piece: Piece) -> Key:
        return self.address(name, piece.path).key

    def used_by(self, piece: Piece) -> set[Key]:
        return {self.key(name, piece) for name in piece.names}

    def made_by(self, piece: Piece) -> list[Name]:
        return list(filter(None, (made_by(action, self._session) for action in piece.statement.actions)))

    def removed_by(self, piece: Piece) -> list[Name]:
        return list(filter(None, map(removed_by, piece.statement.actions)))

    def temporary_in(self, piece: Piece) -> list[Name]:
        made = ((action, made_by(action, self._session)) for action in piece.statement.actions)
        return [name for action, name in made if name and is_temporary(action, name, self._session)]

    def is_gone(self, name: Name) -> bool:
        """Whether the catalog would lack it in any case, so that its absence shows nothing."""
        return self._spelling(name) in self._fates

    def is_passing(self, name: Name) -> bool:
        """Whether the calls made it for their own use. It is then no dataset, wherever it was."""
        return self._fates.get(self._spelling(name), False)

    @cached_property
    def catalog_answered(self) -> bool:
        return any(self.address(name, piece.path).known for piece in self._pieces for name in piece.names)

    @cached_property
    def _fates(self) -> dict[Key, bool]:
        """The names that do not outlast the calls, each with whether the calls made it too."""
        made: set[Key] = set()
        temporary: set[Key] = set()
        gone: set[Key] = set()
        for piece in self._pieces:
            new = set(map(self._spelling, self.made_by(piece)))
            gone = gone.union(map(self._spelling, self.removed_by(piece))) - new
            made |= new
            temporary.update(map(self._spelling, self.temporary_in(piece)))
        return {name: name in made for name in gone | temporary}

    def _spelling(self, name: Name) -> Key:
        return self.address(name, NO_PATH).key
