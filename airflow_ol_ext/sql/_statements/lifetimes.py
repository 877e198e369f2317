"""Which tables live only within the script. That takes a look ahead, as a later DROP decides it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._catalog import Defaults
from airflow_ol_ext.sql._core.session import Key, Parts, Session
from airflow_ol_ext.sql._parsing.script import Action, Branches, Rename, Script, Statement
from airflow_ol_ext.sql._queries.tables import parts_of


def passing_actions(statements: Sequence[Statement], session: Session) -> set[int]:
    """The ``id`` of each action that makes a table which will not last, or that only clears the way for one.

    In ``DROP TABLE IF EXISTS w; CREATE TABLE w ...; DROP TABLE w`` these are the first two. It also has the ``id`` of
    the old name of each rename that makes room for a new table.
    """
    future = _Future(session)
    for statement in reversed(statements):
        for action in reversed(statement.actions):
            # A fault here comes again when the statement is resolved, and is reported then.
            with suppress(Exception):
                future.note(action, statement)
    return future.passing


class _Future:
    """What later statements do to each name."""

    def __init__(self, session: Session) -> None:
        self.passing: set[int] = set()
        self._session = session
        self._removed: set[tuple[Key, Branches]] = set()
        self._reused: set[Key] = set()
        self._replaced: set[Key] = set()

    def note(self, action: Action, statement: Statement) -> None:
        branches = statement.branches
        if made := made_by(action, self._session):
            key = self._key(made, statement)
            is_removed = any((key, branches[:depth]) in self._removed for depth in range(len(branches) + 1))
            if is_removed or is_temporary(action, made, self._session):
                self.passing.add(id(action))
                self._reused.add(key)
            elif not branches:
                self._replaced.add(key)
        if removed := removed_by(action):
            key = self._key(removed, statement)
            self._removed.add((key, real_branches(removed, statement)))
            if isinstance(action, Rename) and key in self._replaced:
                self.passing.add(id(action.old))
            elif isinstance(action, exp.Drop) and key in self._reused:
                self.passing.add(id(action))

    def _key(self, name: Parts, statement: Statement) -> Key:
        return self._session.short_key(self._session.address(name, statement.search_path, new=True))


def real_branches(name: Parts, statement: Statement) -> Branches:
    """A branch that only asks whether the table exists is always taken once the script has made it."""
    return tuple(branch for branch in statement.branches if name[-1].text.lower() not in branch.if_there)


class ShortName(NamedTuple):
    """A name without a schema, at the first statement that makes or removes a table by it."""

    candidates: list[tuple[str, ...]]
    """What it may stand for under the script's own search path, spelt as the database does."""
    is_removed: bool
    """If false, that statement makes the table, and would fail if it were there."""
    is_made_again: bool
    renamed_to: str
    conditional: bool


def short_names_changed(script: Script) -> list[ShortName]:
    session = Session(script.dialect, None, Defaults(), script.resembles)
    spell = session.quirks.tables.spell
    first: dict[tuple[tuple[str, ...], ...], ShortName | None] = {}
    for statement in script.statements:
        for action in statement.actions if statement.runs else ():
            with suppress(Exception):  # As above.
                made, removed = made_by(action, session), removed_by(action)
                for name in (name for name in (removed, made) if len(name) == 1):
                    names = [tuple(spell(*part) for part in each) for each in statement.search_path.candidates(name)]
                    if (key := tuple(names)) in first:
                        if name is made and (earlier := first[key]):
                            first[key] = earlier._replace(is_made_again=True)
                    elif name is removed or _fails_if_there(action, name, session):
                        new_name = spell(*made[-1]) if made else ""
                        first[key] = ShortName(names, name is removed, False, new_name, statement.conditional)
                    else:
                        first[key] = None
    return list(filter(None, first.values()))


def _fails_if_there(action: Action, name: Parts, session: Session) -> bool:
    if isinstance(action, Rename) or is_temporary(action, name, session):
        return False
    return not (isinstance(action, exp.Create) and (action.args.get("exists") or action.args.get("replace")))


def made_by(action: Action, session: Session) -> Parts:
    """The name of the table or view that ``action`` brings into being, if any."""
    if isinstance(action, Rename):
        old, new = parts_of(action.old), parts_of(action.new)
        return (*old[: -len(new)], *new) if new and session.quirks.rename_keeps_schema else new
    node = action if isinstance(action, exp.Create) else select_into(action)
    table = node.this if node else None
    table = table.this if isinstance(table, exp.Schema) else table
    return parts_of(table) if table else ()


def is_temporary(action: Action, name: Parts, session: Session) -> bool:
    if session.is_temporary_name(name) or (session.is_in_memory and len(name) == 1):
        return True
    if isinstance(action, exp.Create):
        properties = action.args.get("properties")
        return bool(properties and properties.find(exp.TemporaryProperty))
    into = select_into(action)
    return bool(into and into.args.get("temporary"))


def select_into(action: Action) -> exp.Expr | None:
    """The INTO of a query, which is in its first branch."""
    while isinstance(action, exp.SetOperation | exp.Subquery):
        action = action.this
    return action.args.get("into") if isinstance(action, exp.Select) else None


def removed_by(action: Action) -> Parts:
    if isinstance(action, Rename):
        return parts_of(action.old)
    table = action.find(exp.Table) if isinstance(action, exp.Drop) else None
    return parts_of(table) if table else ()
