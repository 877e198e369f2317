"""The databases that transfers reach, each through the hook that its operators use."""

from functools import partial

from airflow_ol_ext.compat.connections import hook_for
from airflow_ol_ext.operators.on_demand import make_hook
from airflow_ol_ext.operators.transfers.ends import System
from airflow_ol_ext.operators.transfers.values import Call, Value


def any_database(conn_id: Value, hook_params: Value) -> System:
    return System("any database", Call(hook_for, conn_id, hook_params))


def _through(label: str, hook: str, conn_id: Value) -> System:
    """These operators use one hook, whatever type the connection says that it has."""
    return System(label, Call(partial(make_hook, hook), conn_id))


exasol = partial(_through, "Exasol", "exasol.hooks.exasol.ExasolHook")
hive_cli = partial(_through, "Hive", "apache.hive.hooks.hive.HiveCliHook")
mysql = partial(_through, "MySQL", "mysql.hooks.mysql.MySqlHook")
oracle = partial(_through, "Oracle", "oracle.hooks.oracle.OracleHook")
postgres = partial(_through, "PostgreSQL", "postgres.hooks.postgres.PostgresHook")
presto = partial(_through, "Presto", "presto.hooks.presto.PrestoHook")
sql_server = partial(_through, "SQL Server", "microsoft.mssql.hooks.mssql.MsSqlHook")
teradata = partial(_through, "Teradata", "teradata.hooks.teradata.TeradataHook")
trino = partial(_through, "Trino", "trino.hooks.trino.TrinoHook")
vertica = partial(_through, "Vertica", "vertica.hooks.vertica.VerticaHook")


def _hive_server(hiveserver2_conn_id: str, schema: str = "default") -> object:
    """The hook's methods for reading rows start in ``default``, whatever the connection's schema is."""
    from airflow_ol_ext.databases.live import catalog_of

    return catalog_of(make_hook("apache.hive.hooks.hive.HiveServer2Hook", hiveserver2_conn_id), schema=schema)


HIVE_SERVER = System("Hive", Call(_hive_server, "hiveserver2_conn_id"))
HIVE_SERVER_IN_SCHEMA = System("Hive", _hive_server)
