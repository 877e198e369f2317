"""BigQuery's client. Its catalog is never asked, as the client's credentials are not ours to use."""

import re

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Call, Options, is_known, options_in
from airflow_ol_ext.capture.shell.files import OPAQUE, UNKNOWN, Stream
from airflow_ol_ext.capture.shell.logins import settings_in
from airflow_ol_ext.capture.shell.sql_session import SqlSession
from airflow_ol_ext.lineage.steps import Access, Copy, Place, Table

_OPTIONS = """
    project_id dataset_id location format job_id destination_table max_rows|n parameter label source_format schema
    field_delimiter|F skip_leading_rows max_bad_records null_marker quote encoding|E destination_format compression
    time_partitioning_field time_partitioning_type time_partitioning_expiration clustering_fields range_partitioning
    schema_update_option maximum_bytes_billed hive_partitioning_mode hive_partitioning_source_uri_prefix
"""
_ONLY_LOOK = ("ls", "show", "version", "help", "wait", "info")
_LEGACY_NAME = re.compile(r"(?i)\b(?:FROM|JOIN)\s+\[")
_NO_PROJECT = "None"
"""A name with this part is left out of the event, which then says so."""


def bq(call: Call) -> Stream:
    options = options_in(call.arguments, _OPTIONS)
    action, *operands = options.operands or ["help"]
    if action in _ONLY_LOOK or _is_on(options, "dry_run") or (action == "mk" and options.has("d", "dataset")):
        return OPAQUE
    project, _, dataset = (options.last("dataset_id") or "").rpartition(":")
    project = project or options.last("project_id") or _default_project(call) or ""
    given = {"project_id": project if project and is_known(project) else _NO_PROJECT}
    endpoint = call.reaches(Endpoint("bigquery.BIGQUERY", "bigquery", given=given))
    if action == "query":
        return _query(call, endpoint, options, " ".join(operands) or call.stdin.text())
    if action not in ("load", "extract", "cp") or len(operands) not in ((2, 3) if action == "load" else (2,)):
        return call.unseen(endpoint=endpoint)

    def table(name: str) -> Place | None:
        name = _table_name(name, dataset)
        if not is_known(name):
            call.unseen("with a table that is only known as it runs", endpoint)
        return Table(endpoint, name) if is_known(name) else None

    def files(names: str) -> list[Place | None]:
        return [call.plan.place(call.path(name)) for name in names.split(",")]

    sources = files(operands[1]) if action == "load" else list(map(table, operands[0].split(",")))
    targets = files(operands[1]) if action == "extract" else [table(operands[action == "cp"])]
    is_csv = (options.last("source_format") or "CSV").upper() == "CSV"
    for source in sources:
        for target in targets:
            if source and target:
                match = "position" if action == "load" and is_csv else "name"
                call.plan.effects.append(Copy(source, target, match))  # type: ignore[arg-type]
            elif end := source or target:
                call.plan.effects.append(Access(end, writes=end is target))
    return OPAQUE


def _is_on(options: Options, flag: str) -> bool:
    return (options.last(flag) if options.has(flag) else "false") in ("", "true", "True", "1")


def _default_project(call: Call) -> str | None:
    own = settings_in("[bq]\n" + call.settings(call.state.inherited("BIGQUERYRC") or "~/.bigqueryrc"), "bq")
    return (own or {}).get("project_id") or call.state.inherited("CLOUDSDK_CORE_PROJECT")


def _table_name(name: str, dataset: str) -> str:
    """From ``project:dataset.table``."""
    name = ".".join(name.rsplit(":", 1))
    return name if "." in name else f"{dataset or UNKNOWN}.{name}"


def _query(call: Call, endpoint: Endpoint, options: Options, sql: str) -> Stream:
    if _LEGACY_NAME.search(sql) or _is_on(options, "use_legacy_sql") or options.has("dataset_id"):
        return call.unseen("with legacy SQL or a default dataset", endpoint)
    if options.has("schedule"):
        return call.unseen(endpoint=endpoint)
    if destination := options.last("destination_table"):
        # Written as SQL, so that its literals are masked like any other's. Both forms fill columns by name.
        name, _, partition = _table_name(destination, "").partition("$")
        replaces = _is_on(options, "replace") and not partition
        sql = f"CREATE {'OR REPLACE TABLE' if replaces else 'TABLE IF NOT EXISTS'} `{name}` AS\n{sql}"
    session = SqlSession(call, endpoint)
    session.send(sql)
    return session.close()
