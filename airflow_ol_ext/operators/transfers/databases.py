"""The transfers of the providers that are named for a database."""

import re

from airflow_ol_ext.operators.transfers import systems
from airflow_ol_ext.operators.transfers.ends import Files, Rows, System, Tables
from airflow_ol_ext.operators.transfers.stores import SAMBA, gcs, s3
from airflow_ol_ext.operators.transfers.transfer import OneOf, Transfer, always, by_name, by_position
from airflow_ol_ext.operators.transfers.values import Call

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_CHOOSES_COLUMNS = re.compile(r"\(|\bSET\b", re.IGNORECASE)

_MYSQL_TABLE = Tables(systems.mysql("mysql_conn_id"), "mysql_table")
_BEFORE, _AFTER = "mysql_preoperator", "mysql_postoperator"
_VERTICA_ROWS = Rows(systems.vertica("vertica_conn_id"), "sql")


def _loaded_columns(mysql_extra_options: str) -> str | None:
    """By position, unless `mysql_extra_options` has a column list or `SET`."""
    return None if _CHOOSES_COLUMNS.search(_QUOTED.sub("", mysql_extra_options)) else "position"


def _csv_columns(schema_fields: object, schema_object: str | None) -> str | None:
    """By position, unless the columns are in a `schema_object`."""
    return None if schema_object and not schema_fields else "position"


def _from_gcs(system: System, table: str) -> Transfer:
    return Transfer(Files(gcs("source_bucket"), "source_object"), Tables(system, table, "schema_fields"), _csv_columns)


def _to_teradata(label: str, location: str) -> Transfer:
    """Teradata writes ``/s3/bucket.s3.amazonaws.com/key`` for ``https://bucket.s3.amazonaws.com/key``."""
    url = Call(lambda text: re.sub(r"^/\w+/", "https://", text), location)
    table = Tables(systems.teradata("teradata_conn_id"), "teradata_table")
    return Transfer(Files(System(label, lambda: str), url), table, lifecycle=lambda: "CREATE")


def _recreated_columns(recreate: bool) -> str | None:
    """By name with `recreate`. A table that is there already has columns that cannot be looked up."""
    return "name" if recreate else None


def _declared_columns(select_expression: str | None) -> str | None:
    """By position into `field_dict`, unless there is a `select_expression`."""
    return None if select_expression else "position"


def _is_whole_table(recreate: bool, partition: object) -> bool:
    """The hook loads with OVERWRITE."""
    return recreate or not partition


_HIVE_CLI = systems.hive_cli("hive_cli_conn_id")
_HIVE_TABLE = Tables(_HIVE_CLI, "hive_table")


TRANSFERS: dict[str, Transfer | OneOf] = {
    "PrestoToMySqlOperator": Transfer(
        Rows(systems.presto("presto_conn_id"), "sql"), _MYSQL_TABLE, by_position, before=_BEFORE
    ),
    "S3ToMySqlOperator": Transfer(Files(s3(), "s3_source_key"), _MYSQL_TABLE, _loaded_columns),
    "TrinoToMySqlOperator": Transfer(
        Rows(systems.trino("trino_conn_id"), "sql"), _MYSQL_TABLE, by_position, before=_BEFORE
    ),
    "VerticaToMySqlOperator": Transfer(_VERTICA_ROWS, _MYSQL_TABLE, by_name, before=_BEFORE, after=_AFTER),
    "GCSToPrestoOperator": _from_gcs(systems.presto("presto_conn_id"), "presto_table"),
    "GCSToTrinoOperator": _from_gcs(systems.trino("trino_conn_id"), "trino_table"),
    "OracleToOracleOperator": Transfer(
        Rows(systems.oracle("oracle_source_conn_id"), "source_sql"),
        Tables(systems.oracle("oracle_destination_conn_id"), "destination_table"),
        by_name,
    ),
    "AzureBlobStorageToTeradataOperator": _to_teradata("Azure Blob", "blob_source_key"),
    "S3ToTeradataOperator": _to_teradata("S3", "s3_source_key"),
    "TeradataToTeradataOperator": Transfer(
        Rows(systems.teradata("source_teradata_conn_id"), "sql"),
        Tables(systems.teradata("dest_teradata_conn_id"), "destination_table"),
        by_name,
    ),
    "HiveToMySqlOperator": Transfer(
        Rows(systems.HIVE_SERVER, "sql"), _MYSQL_TABLE, by_position, before=_BEFORE, after=_AFTER
    ),
    "HiveToSambaOperator": Transfer(
        Rows(systems.HIVE_SERVER, "hql"), Files(SAMBA, "destination_filepath"), by_name, replaces=always
    ),
    "MsSqlToHiveOperator": Transfer(
        Rows(systems.sql_server("mssql_conn_id"), "sql"), _HIVE_TABLE, _recreated_columns, replaces=_is_whole_table
    ),
    "MySqlToHiveOperator": Transfer(
        Rows(systems.mysql("mysql_conn_id"), "sql"), _HIVE_TABLE, _recreated_columns, replaces=_is_whole_table
    ),
    "S3ToHiveOperator": Transfer(
        Files(s3(), "s3_key"),
        Tables(_HIVE_CLI, "hive_table", "field_dict"),
        _declared_columns,
        replaces=_is_whole_table,
    ),
    "VerticaToHiveOperator": Transfer(_VERTICA_ROWS, _HIVE_TABLE, _recreated_columns, replaces=_is_whole_table),
}
