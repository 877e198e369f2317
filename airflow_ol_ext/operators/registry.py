"""The operators that are known, by family. Going by a class's name means that no provider is imported to ask."""

import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import takewhile
from types import CodeType
from typing import Any, TypeAlias

from airflow_ol_ext.lineage.steps import Step
from airflow_ol_ext.operators import cosmos, sql, warehouses
from airflow_ol_ext.operators.description import TaskLineage
from airflow_ol_ext.operators.transfers import ENTRIES
from airflow_ol_ext.operators.transfers.ends import Rows

Describer: TypeAlias = Callable[[Any, TaskLineage], None]

_OLDER_OPERATORS = """
    JdbcOperator MsSqlOperator MySqlOperator OracleOperator PostgresOperator RedshiftSQLOperator SnowflakeOperator
    SqliteOperator TrinoOperator VerticaOperator
""".split()  # noqa: SIM905

SQL: dict[str, Describer] = {
    "BaseSQLOperator": sql.may_run_sql,
    "BranchSQLOperator": sql.runs_its_sql,
    "MetastorePartitionSensor": sql.may_run_sql,
    "SQLBulkLoadOperator": sql.bulk_load,
    "SQLCheckOperator": sql.runs_its_sql,
    "SQLColumnCheckOperator": sql.runs_its_sql,
    "SQLExecuteQueryOperator": sql.runs_its_sql,
    "SQLInsertRowsOperator": sql.insert_rows,
    "SQLIntervalCheckOperator": sql.interval_check,
    "SQLTableCheckOperator": sql.runs_its_sql,
    "SQLThresholdCheckOperator": sql.threshold_check,
    "SQLValueCheckOperator": sql.runs_its_sql,
    "SqlSensor": sql.runs_its_sql,
    "_SQLDecoratedOperator": sql.may_run_sql,
    "AthenaOperator": warehouses.athena,
    "BigQueryInsertJobOperator": warehouses.bigquery_job,
    "DatabricksCopyIntoOperator": warehouses.databricks_copy_into,
    "DatabricksSQLStatementsOperator": warehouses.databricks_statement,
    "DatabricksSQLStatementsSensor": warehouses.databricks_statement,
    "DatabricksSqlSensor": warehouses.databricks_sensor,
    "HiveOperator": warehouses.hive,
    "RedshiftDataOperator": warehouses.redshift_data,
    "SparkSqlOperator": warehouses.spark_sql,
    **dict.fromkeys(_OLDER_OPERATORS, sql.runs_its_sql),
}
TRANSFERS: dict[str, Describer] = dict(ENTRIES)
COPIES = (*TRANSFERS, "DatabricksCopyIntoOperator")
DBT = "DbtLocalBaseOperator"
# `@task` and its kin are subclasses of the first two. The third is named for where our plugin is not loaded.
PYTHON = ("PythonOperator", "PythonSensor", "_PythonDecoratedOperator", DBT)
"""Their SQL is known only once they have run."""
ALL = (*SQL, *TRANSFERS, *PYTHON)


def class_names(operator: Any) -> list[str]:
    """The operator's class, then its ancestors."""
    return [operator.task_type, *(ancestor.__name__ for ancestor in type(operator).__mro__)]


def nearest(operator: Any, names: Collection[str]) -> str | None:
    return next((name for name in class_names(operator) if name in names), None)


def knows(operator_class: type) -> bool:
    """Whether its work can be told from its fields."""
    return any(each.__name__ in SQL or each.__name__ in TRANSFERS for each in operator_class.__mro__)


def describe(operator: Any, lineage: TaskLineage) -> None:
    """What it is known to do before it runs."""
    name = nearest(operator, ALL) or ""
    if replaces_transfer(operator):
        lineage.is_incomplete(f"{operator.task_type} has an execute() of its own, so what it moves is not known")
    elif describer := SQL.get(name) or TRANSFERS.get(name):
        describer(operator, lineage)


def replaces_transfer(operator: Any) -> bool:
    """Whether a team's subclass of a transfer has an ``execute`` that never leads to its parent's."""
    parent = nearest(operator, TRANSFERS)
    classes = takewhile(lambda each: parent and each.__name__ != parent, type(operator).__mro__)
    methods = [inspect.unwrap(each) for owner in classes for each in vars(owner).values() if inspect.isfunction(each)]
    own = [method for method in methods if not method.__module__.startswith("airflow")]
    ways_up = {"super", *class_names(operator)}
    calls_up = any("execute" in names and names & ways_up for names in (_names_in(each.__code__) for each in own))
    return any(method.__name__ == "execute" for method in own) and not calls_up


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(each) for each in code.co_consts if isinstance(each, CodeType)))


def is_dry_run(operator: Any) -> bool:
    name = nearest(operator, warehouses.DRY_RUNS)
    with suppress(AttributeError):  # A team's class may only share the name.
        return bool(name and warehouses.DRY_RUNS[name](operator))
    return False


def outcome(operator: Any) -> list[Step]:
    """What it turned out to do, as far as the operator itself keeps that."""
    return cosmos.models_built(operator) if nearest(operator, ALL) == DBT else []


def has_sql(operator: Any) -> bool:
    """Before it runs."""
    name = nearest(operator, ALL) or ""
    return name in SQL or (name in ENTRIES and any(isinstance(case.source, Rows) for case in ENTRIES[name].cases))
