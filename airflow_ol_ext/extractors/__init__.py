"""Extractors for ``[openlineage] extractors``, and the base for your own."""

from typing import TYPE_CHECKING

from airflow_ol_ext._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_ol_ext.extractors._base import LineageExtractor
    from airflow_ol_ext.extractors._built_in import AutoExtractor, PythonTaskExtractor, SqlExtractor, TransferExtractor
    from airflow_ol_ext.lineage.steps import File, Query, Table
    from airflow_ol_ext.operators.description import TaskLineage

__all__ = [
    "AutoExtractor",
    "File",
    "LineageExtractor",
    "PythonTaskExtractor",
    "Query",
    "SqlExtractor",
    "Table",
    "TaskLineage",
    "TransferExtractor",
]

_load = lazy_exports(
    "airflow_ol_ext",
    {
        "extractors._base": "LineageExtractor",
        "extractors._built_in": "AutoExtractor PythonTaskExtractor SqlExtractor TransferExtractor",
        "lineage.steps": "File Query Table",
        "operators.description": "TaskLineage",
    },
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return _load(name)
    except Exception as error:
        # The provider skips an extractor on ImportError. Any other exception turns off all of OpenLineage.
        raise ImportError(f"{__name__}.{name} could not be loaded: {error!r}") from error
