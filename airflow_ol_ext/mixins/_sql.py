"""The mixin for an operator that runs SQL."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from airflow_ol_ext.mixins._attributes import required
from airflow_ol_ext.mixins._general import LineageMixin

if TYPE_CHECKING:
    from airflow_ol_ext.operators.description import TaskLineage


class SqlLineageMixin(LineageMixin):
    """Typed column lineage for the SQL in ``self.sql``, as run on the connection ``self.conn_id``."""

    lineage_sql_attr: str = "sql"
    """The name of the attribute, property or method that gives the SQL: a text, or a list of them."""
    lineage_conn_id_attr: str = "conn_id"
    """The name of the one that gives the connection id, or else the hook."""

    def _lineage_parts(self) -> list[Callable[[TaskLineage], None]]:
        return [self._describe_sql, *super()._lineage_parts()]

    def _describe_sql(self, lineage: TaskLineage) -> None:
        sql = required(self, self.lineage_sql_attr, "lineage_sql_attr must name the attribute that holds the SQL")
        advice = "lineage_conn_id_attr must name the attribute that holds the connection id"
        # A function, so that the SQL is still reported when the connection is missing.
        lineage.runs_sql(partial(required, self, self.lineage_conn_id_attr, advice), sql)
