"""The warehouse providers' operators that are not built on common.sql."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from airflow_ol_ext._text import read_text
from airflow_ol_ext.databases import bigquery_jobs
from airflow_ol_ext.lineage.steps import File, Query, Table
from airflow_ol_ext.operators.description import TaskLineage
from airflow_ol_ext.operators.on_demand import services
from airflow_ol_ext.operators.transfers import bigquery

_HIVE_VARIABLE = re.compile(r"\$\{(?:hiveconf:)?([\w.]+)\}")

DRY_RUNS: dict[str, Callable[[Any], object]] = {
    "BigQueryInsertJobOperator": lambda operator: str(operator.configuration.get("dryRun")).lower() == "true",
    "CopyFromExternalStageToSnowflakeOperator": lambda operator: operator.validation_mode,
    "DatabricksCopyIntoOperator": lambda operator: operator._validate,
}
"""Whether the operator was told only to check its work."""


def athena(operator: Any, lineage: TaskLineage) -> None:
    context = operator.query_execution_context or {}
    catalog = operator.catalog or context.get("Catalog")
    database = operator.database or context.get("Database")
    lineage.runs_sql(lambda: services().athena_catalog(operator.hook, catalog, database), operator.query)


def bigquery_job(operator: Any, lineage: TaskLineage) -> None:
    """Load, copy and extract jobs have no SQL, and the provider already gives their columns."""
    job = operator.configuration.get("query")
    if not job:
        return

    def database() -> object:
        hook = operator.hook or bigquery.hook(operator.gcp_conn_id, operator.impersonation_chain)
        return services().bigquery_catalog(hook, *bigquery_jobs.defaults(job, operator.project_id))

    destination = job.get("destinationTable")
    if not destination:
        lineage.runs_sql(database, job.get("query"))
        return
    table = Table(database, bigquery_jobs.table_name(destination))
    lineage.copies(Query(database, job.get("query")), table, columns="name")
    if bigquery_jobs.overwrites(job):
        lineage.writes(table, lifecycle="OVERWRITE")


def databricks_statement(operator: Any, lineage: TaskLineage) -> None:
    def database() -> object:
        return services().databricks_catalog(operator._hook, operator.catalog, operator.schema)

    if operator.statement:  # The sensor may be given only the id of a statement that is already running.
        lineage.runs_sql(database, operator.statement)


def databricks_sensor(operator: Any, lineage: TaskLineage) -> None:
    lineage.runs_sql(lambda: operator.hook, operator.sql)


def databricks_copy_into(operator: Any, lineage: TaskLineage) -> None:
    # The operator writes its statement only as it runs.
    if operator._expression_list:
        source = f"(SELECT {operator._expression_list} FROM '{operator.file_location}')"
        statement = f"COPY INTO {operator.table_name} FROM {source} FILEFORMAT = {operator._file_format}"
        lineage.runs_sql(operator._get_hook, statement)
    else:
        lineage.copies(File(operator.file_location), Table(operator._get_hook, operator.table_name))


def hive(operator: Any, lineage: TaskLineage) -> None:
    from airflow_ol_ext.databases.live import catalog_of

    hql = _with_hive_variables(operator.hql, operator.hiveconfs)
    lineage.runs_sql(lambda: catalog_of(operator.hook, schema=operator.schema), hql)


def redshift_data(operator: Any, lineage: TaskLineage) -> None:
    def database() -> object:
        return services().redshift_data_catalog(
            operator.hook,
            operator.database,
            cluster_identifier=operator.cluster_identifier,
            workgroup_name=operator.workgroup_name,
            db_user=operator.db_user,
            secret_arn=operator.secret_arn,
        )

    lineage.runs_sql(database, operator.sql)


def spark_sql(operator: Any, lineage: TaskLineage) -> None:
    sql = operator.sql
    # The operator reads such a file as a template only if it is in a template folder; spark-sql reads it otherwise.
    if isinstance(sql, str) and sql.strip().endswith((".sql", ".hql")):
        sql = read_text(sql.strip())
    lineage.runs_sql(operator._get_hook, sql)


def _with_hive_variables(hql: object, variables: Mapping[str, object] | None) -> Any:
    """Hive puts these in before it parses, and they often name a table."""
    if not isinstance(hql, str) or not variables:
        return hql
    return _HIVE_VARIABLE.sub(lambda found: str(variables.get(found[1], found[0])), hql)
