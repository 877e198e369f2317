"""What earlier statements have left for later ones."""

from __future__ import annotations

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.tokens import Source
from airflow_ol_ext.sql._parsing.references import SearchPath


class ScriptState:
    """All names are in lower case."""

    def __init__(self) -> None:
        self.search_path = SearchPath()
        self.variables: dict[str, None] = {}
        """In the order of their declaration."""
        self.records: set[str] = set()
        """The variables that hold a whole row."""
        self.table_variables: set[str] = set()
        self.cursors: dict[str, exp.Expr] = {}
        self.prepared: dict[str, Source] = {}

    def declare(self, *variables: str) -> None:
        self.variables.update(dict.fromkeys(variables))

    def forget_variables_since(self, count: int) -> None:
        while len(self.variables) > count:
            self.variables.popitem()
