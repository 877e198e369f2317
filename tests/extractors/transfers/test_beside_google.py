"""The google provider's transfers report much by themselves, and all of it stays. BigQuery's client is a mock."""

from types import SimpleNamespace

import pytest

from tests.support.events import as_event, columns, dangling_edges, errors, event_at
from tests.support.needs import need_module
from tests.support.transfers import connect, edges, full_names, transfer

pytestmark = pytest.mark.server


@pytest.fixture(autouse=True)
def bigquery(monkeypatch):
    library = need_module("google.cloud.bigquery")
    hook = need_module("airflow.providers.google.cloud.hooks.bigquery").BigQueryHook

    def get_table(name, **_):
        table = library.Table(name, [library.SchemaField("id", "INTEGER", description="key")])
        table.description = "Orders"
        return table

    connect(monkeypatch, google_cloud_default={"conn_type": "google_cloud_platform"})
    monkeypatch.setattr(hook, "get_credentials_and_project_id", lambda _: (None, "proj"))
    monkeypatch.setattr(hook, "get_client", lambda *_, **__: SimpleNamespace(get_table=get_table))


def edge_ends(event):
    return {
        (output["name"], column, field["name"], field["field"])
        for output in event["outputs"]
        for column, entry in output["facets"].get("columnLineage", {}).get("fields", {}).items()
        for field in entry["inputFields"]
    }


TABLE = "proj.shop.orders"
LOAD = {"bucket": "lake", "destination_project_dataset_table": TABLE, "job_id": "job-1"}
EXPORT = {"source_project_dataset_table": TABLE, "job_id": "job-1"}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("GCSToBigQueryOperator", {**LOAD, "source_objects": ["raw/a.csv"]}),
        ("GCSToBigQueryOperator", {**LOAD, "source_objects": ["raw/*.csv"]}),
        ("GCSToBigQueryOperator", {**LOAD, "source_objects": ["raw/part-0"]}),
        ("GCSToBigQueryOperator", {**LOAD, "source_objects": ["raw/a.parquet"], "source_format": "PARQUET"}),
        ("BigQueryToGCSOperator", {**EXPORT, "destination_cloud_storage_uris": ["gs://lake/out/a.csv"]}),
        ("BigQueryToGCSOperator", {**EXPORT, "destination_cloud_storage_uris": ["gs://lake/out/*.csv"]}),
    ],
)
def test_all_that_stock_reports_is_still_there(name, arguments):
    stock = as_event(transfer(name, **arguments).get_openlineage_facets_on_complete(None))
    ours = event_at("complete", transfer(name, **arguments))

    assert ours["run"]["facets"]["externalQuery"] == stock["run"]["facets"]["externalQuery"]
    assert edge_ends(ours) >= edge_ends(stock) != set()
    assert (dangling_edges(ours), [error for error in errors(ours) if "pattern" not in error]) == (set(), [])
    for side in ("inputs", "outputs"):
        by_name = dict(zip(full_names(ours[side]), sorted(ours[side], key=lambda each: each["name"]), strict=True))
        for dataset in stock[side]:
            kept = by_name[f"{dataset['namespace']} {dataset['name']}"]["facets"]
            assert set(kept) >= set(dataset["facets"])
            assert kept["schema"]["fields"] == dataset["facets"]["schema"]["fields"]


def test_start_has_the_edges_that_stock_gives_only_at_the_end():
    event = event_at("start", transfer("GCSToBigQueryOperator", **LOAD, source_objects=["raw/a.csv"]))
    assert (full_names(event["outputs"]), edges(event)) == ([f"bigquery {TABLE}"], {"id <- id"})


@pytest.mark.parametrize("moment", ["start", "complete"])
def test_a_load_goes_to_the_hooks_project_whichever_one_pays(moment, monkeypatch):
    library = need_module("google.cloud.bigquery")
    hook = need_module("airflow.providers.google.cloud.hooks.bigquery").BigQueryHook

    def get_client(_, project_id=None, **__):
        def get_table(name, **_):
            reference = library.TableReference.from_string(name, project_id)
            return library.Table(reference, [library.SchemaField(f"of_{reference.project}", "INTEGER")])

        return SimpleNamespace(get_table=get_table)

    monkeypatch.setattr(hook, "get_client", get_client)
    arguments = LOAD | {"destination_project_dataset_table": "shop.orders", "project_id": "billing"}
    event = event_at(moment, transfer("GCSToBigQueryOperator", **arguments, source_objects=["a.csv"]))
    assert (full_names(event["outputs"]), errors(event)) == ([f"bigquery {TABLE}"], [])
    assert (columns(event["outputs"][0]), edges(event)) == ([("of_proj", "INTEGER")], {"of_proj <- of_proj"})


def test_rows_for_sql_have_no_edges_while_the_tables_order_is_not_known(monkeypatch, configure):
    configure(look_up_catalog="false")
    connect(monkeypatch, mysql_default={"conn_type": "mysql", "host": "127.0.0.1", "port": 1, "schema": "shop"})
    arguments = {"dataset_table": "shop.orders", "target_table_name": "t", "selected_fields": ["b", "a"]}
    event = event_at("start", transfer("BigQueryToMySqlOperator", **arguments))
    assert (edges(event), len(event["inputs"]), len(event["outputs"])) == (set(), 1, 1)
    assert "order" in errors(event)[0]
