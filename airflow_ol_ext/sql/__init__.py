"""Column lineage from SQL text. Only ``analyze`` imports sqlglot, and only when it is first used."""

from typing import TYPE_CHECKING

from airflow_ol_ext._lazy import lazy_exports
from airflow_ol_ext.sql._model import Dataset, Edge, Lineage, Output, StatementError, StatementLineage, Unresolved

if TYPE_CHECKING:
    from airflow_ol_ext.sql._analyze import analyze
else:
    __getattr__ = lazy_exports(__name__, {"_analyze": "analyze"})

__all__ = ["Dataset", "Edge", "Lineage", "Output", "StatementError", "StatementLineage", "Unresolved", "analyze"]
