"""The result of parsing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._parsing.actions import Action
from airflow_ol_ext.sql._parsing.references import SearchPath, TableReference, references_in


class Statement(NamedTuple):
    number: int
    """Its place in the script, from 0."""
    line: int
    """Counted from 1, in the string that holds the statement."""
    text: str
    actions: tuple[Action, ...] = ()
    """Empty if the statement moves no data, or has an error. ``DROP TABLE a, b`` has two."""
    error: str | None = None
    runs: bool = True
    """False in the body of a procedure, which is only being defined."""
    heads_procedure: bool = False
    """True for the ``CREATE PROCEDURE p`` that comes before such a body."""
    conditional: bool = False
    """True in a branch, a loop or a handler, where it may not be reached."""
    script: int = 0
    """Which of the strings holds it, when several were given."""
    search_path: SearchPath = SearchPath()


class Script(NamedTuple):
    statements: tuple[Statement, ...]
    dialect: str | None
    """sqlglot's name for it, whichever alias was given."""
    resembles: str | None = None
    """With no dialect given: the one that its text shows signs of."""

    @property
    def tables(self) -> tuple[TableReference, ...]:
        """Every name that a catalog may have to be asked about, once each, in order of appearance."""
        return tuple(dict.fromkeys(self._references()))

    def _references(self) -> Iterator[TableReference]:
        for statement in self.statements:
            for action in statement.actions:
                for tree in action if isinstance(action, tuple) else [action]:
                    if isinstance(tree, exp.Expr):
                        yield from references_in(tree, statement.search_path)
