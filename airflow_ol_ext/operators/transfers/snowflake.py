"""Loads into Snowflake from a stage."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from airflow_ol_ext.databases.names import is_url
from airflow_ol_ext.lineage.steps import SqlLocation
from airflow_ol_ext.operators.on_demand import make_hook
from airflow_ol_ext.operators.transfers.ends import Files, System, Tables
from airflow_ol_ext.operators.transfers.stores import Locate, s3
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer
from airflow_ol_ext.operators.transfers.values import Call, IfThere, TransferError, listed

_NOT_BY_POSITION = re.compile(
    r"MATCH_BY_COLUMN_NAME\s*=\s*'?CASE|ERROR_ON_COLUMN_COUNT_MISMATCH\s*=\s*FALSE", re.IGNORECASE
)

Report = Sequence[Mapping[str, Any]]
"""What ``COPY INTO`` answered: a row for each file."""


def _hook(
    snowflake_conn_id: str = "snowflake_default",
    warehouse: str | None = None,
    database: str | None = None,
    role: str | None = None,
    schema: str | None = None,
    authenticator: str | None = None,
    session_parameters: object = None,
) -> object:
    return make_hook(
        "snowflake.hooks.snowflake.SnowflakeHook",
        snowflake_conn_id=snowflake_conn_id,
        warehouse=warehouse,
        database=database,
        role=role,
        schema=schema,
        authenticator=authenticator,
        session_parameters=session_parameters,
    )


def _in_stage(hook: object, stage: str | None) -> Locate:
    if not stage:
        raise TransferError(f"stage is {stage!r}")
    return lambda path: path if is_url(path) else SqlLocation(hook, f"@{stage.lstrip('@')}/{path}")


def _staged(files: Sequence[str] | None, prefix: str | None, pattern: str | None, report: Report | None) -> list[str]:
    if loaded := [row["file"] for row in report or () if is_url(row.get("file") or "")]:
        return loaded
    # Snowflake puts no slash between the prefix and a file's name.
    return [(prefix or "") + name for name in (listed(files) if files else ["*" if pattern else ""])]


def _loaded_columns(file_format: str = "", copy_options: str | None = None) -> str | None:
    """By position, but for `MATCH_BY_COLUMN_NAME`."""
    return None if _NOT_BY_POSITION.search(f"{file_format} {copy_options}") else "position"


def _rows_loaded(_result: Report | None = None) -> int | None:
    counts = [row["rows_loaded"] for row in _result or () if "rows_loaded" in row]
    return sum(counts) if counts else None


def _table(table: str | None, schema: str | None = None) -> str | None:
    return f"{schema}.{table}" if schema and table else table


_STAGE = System("Snowflake stage", Call(_in_stage, _hook, "stage"))
_TABLE = Tables(System("Snowflake", _hook), _table, IfThere("columns_array"))
_OPTIONS = (IfThere("prefix"), IfThere("pattern"), IfThere("_result"))

TRANSFERS: dict[str, Transfer | OneOf] = {
    "CopyFromExternalStageToSnowflakeOperator": Transfer(
        Files(_STAGE, Call(_staged, "files", *_OPTIONS)),
        _TABLE,
        _loaded_columns,
        rows=_rows_loaded,
        when=lambda validation_mode: not validation_mode,
    ),
    # The provider has dropped this one. Teams keep its last version, or one of their own that names the bucket.
    "S3ToSnowflakeOperator": OneOf(
        Transfer(
            Files(_STAGE, Call(_staged, IfThere("s3_keys"), *_OPTIONS)),
            _TABLE,
            _loaded_columns,
            when=lambda s3_bucket=None: not s3_bucket,
        ),
        Transfer(
            Files(s3("s3_bucket"), lambda s3_key=None, s3_keys=None: s3_key or s3_keys),
            _TABLE,
            _loaded_columns,
            when=IfThere("s3_bucket"),
        ),
    ),
}
