"""The provider reports each statement of a task again, as an untyped child job. That could only blur typed lineage."""

from __future__ import annotations

import re

from airflow_ol_ext.graph._loading.column_lineage import is_typed
from airflow_ol_ext.graph._loading.loose import mapping
from airflow_ol_ext.graph._loading.records import Code, Shape


class TaskAccount:
    """What a task has said of itself."""

    def __init__(self, shape: Shape, code: Code) -> None:
        outputs = {(namespace, name): mapping(facets.get("columnLineage")) for namespace, name, facets in shape[1]}
        self._outputs = set(outputs)
        self._typed = {name for name, lineage in outputs.items() if is_typed(lineage)}
        self._analysed_sql = _words(code.sql) if self._typed and not code.problems else ""

    def covers(self, shape: Shape, code: Code) -> bool:
        """Whether a child query has nothing to add."""
        outputs = {dataset[:2] for dataset in shape[1]}
        if not (outputs or code.problems):
            return False  # Only the child shows that a table was read for no output.
        if outputs and outputs <= (self._typed if shape[0] else self._outputs):
            return True
        # Its output may be a temporary table, which the task has traced through, or one that it could not name.
        return bool(code.sql) and _words(code.sql) in self._analysed_sql


def _words(sql: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", sql.casefold())))
