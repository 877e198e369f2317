"""When our own code is at fault, or late, the event is at least the provider's."""

import threading

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.openlineage.sqlparser import DatabaseInfo, SQLParser
from airflow.providers.sqlite.hooks.sqlite import SqliteHook

from airflow_ol_ext.compat import metrics
from tests.support.events import errors, event_at, names, sources
from tests.support.shop import sql_task

pytestmark = pytest.mark.usefixtures("shop")
INSERT = "INSERT INTO totals (total) SELECT totalprice FROM orders"


class NamedHook(SqliteHook):
    """The provider parses SQL only for hooks that name their database, which SQLite's does not."""

    calls = 0

    def get_openlineage_database_info(self, connection):
        return DatabaseInfo(scheme="sqlite", authority="named", information_schema_table_name="pragma_nothing")

    def get_openlineage_default_schema(self):
        return "main"

    def get_openlineage_database_specific_lineage(self, task_instance):
        NamedHook.calls += 1  # Snowflake's and Databricks' send their child events from here.


class NamedOperator(SQLExecuteQueryOperator):
    def get_db_hook(self):
        return NamedHook(sqlite_conn_id="shop")


def without_information_schema(parser, inputs, outputs, database_info, namespace, **_):
    return parser.get_metadata_from_parser(inputs, outputs, database_info, namespace)


@pytest.fixture
def counted(monkeypatch):
    names = []
    monkeypatch.setattr(metrics, "count", names.append)
    monkeypatch.setattr(NamedHook, "calls", 0)
    monkeypatch.setattr(SQLParser, "parse_table_schemas", without_information_schema)
    return names


def broken(*arguments, **keywords):
    raise KeyError("a bug of ours")


@pytest.mark.parametrize(
    "target",
    [
        "airflow_ol_ext.lineage.scripts.parse",
        "airflow_ol_ext.lineage.scripts.resolve",
        "airflow_ol_ext.runtime.connections.catalog_of",
        "airflow_ol_ext.runtime.extraction.Builder",
        "airflow_ol_ext.lineage.facets.job_facets",
        "airflow_ol_ext.runtime.entry.is_selected",
    ],
)
def test_a_bug_of_ours_leaves_the_providers_event_and_an_error(target, monkeypatch, counted):
    monkeypatch.setattr(target, broken)
    event = event_at("complete", sql_task(INSERT, NamedOperator))

    assert (names(event["inputs"]), names(event["outputs"])) == (["main.orders"], ["main.totals"])
    assert event["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert event["job"]["facets"]["sql"]["query"] == INSERT
    assert "KeyError" in errors(event)[0]
    assert (NamedHook.calls, counted) == (1, ["fallback"])


class SendsAndRaises(SQLExecuteQueryOperator):
    calls = 0

    def get_openlineage_facets_on_complete(self, task_instance):
        SendsAndRaises.calls += 1
        raise ValueError("after its child events")


@pytest.mark.parametrize("fault", [None, "extraction.announce_problems", "entry.is_selected", "excluded"])
def test_a_providers_method_that_raises_is_not_called_again(fault, monkeypatch, configure):
    monkeypatch.setattr(SendsAndRaises, "calls", 0)
    if fault == "excluded":
        configure(exclude_tasks="*")
    elif fault:
        monkeypatch.setattr(f"airflow_ol_ext.runtime.{fault}", broken)
    assert errors(event_at("complete", sql_task(INSERT, SendsAndRaises)))
    assert SendsAndRaises.calls == 1


def test_hook_lineage_is_left_to_the_provider_when_every_dataset_is_dropped(monkeypatch, configure):
    """The provider asks for it whenever an event has no datasets, and each asking sends child events."""
    monkeypatch.setattr("airflow_ol_ext.compat.provider_lineage.ProviderLineage.hook_lineage", broken)
    configure(drop_datasets="*")
    event = event_at("complete", sql_task(INSERT))
    assert (event["inputs"], event["outputs"], errors(event)) == ([], [], [])


def test_the_providers_edges_of_a_script_are_not_left_on_an_output_that_has_none(monkeypatch, counted):
    event = event_at(
        "complete", sql_task(["INSERT INTO customer (name) VALUES ('x')", INSERT, "SELECT ("], NamedOperator)
    )
    assert {each["name"]: "columnLineage" in each["facets"] for each in event["outputs"]} == {
        "main.customer": False,
        "main.totals": True,
    }


def test_the_provider_does_not_parse_what_we_have_parsed(monkeypatch, counted):
    monkeypatch.setattr("airflow.providers.openlineage.sqlparser.SQLParser.parse", broken)
    event = event_at("complete", sql_task(INSERT, NamedOperator))
    assert (errors(event), NamedHook.calls, counted) == ([], 1, [])


@pytest.mark.parametrize(("terms", "cause"), [(90_000, "deadline"), (1_000_000, "the limit is 10,000,000")])
def test_huge_sql_still_gives_an_event(terms, cause, configure):
    event_at("start", sql_task(INSERT))
    configure(deadline=0.1 if cause == "deadline" else 30)
    event = event_at("start", sql_task(f"{INSERT} WHERE " + " OR ".join(["orderkey = 1"] * terms)))

    assert cause in errors(event)[0]


def test_a_catalog_that_hangs_leaves_lineage_from_the_sql_alone(monkeypatch, configure, counted):
    event_at("start", sql_task(INSERT))  # Imports are not to count against so short a deadline.
    release = threading.Event()
    monkeypatch.setattr("airflow_ol_ext.databases.live.LiveCatalog.snapshot", lambda *_: release.wait())
    configure(deadline=3)
    event = event_at("complete", sql_task(INSERT, NamedOperator))
    release.set()

    assert sources(event["outputs"][0], "total") == {"orders.totalprice IDENTITY"}
    assert "did not finish before the deadline" in errors(event)[0]
    assert counted == ["deadline"]
