"""Every entry against its real operator. No operator runs here, and the catalog's answers are made up."""

import inspect
from pathlib import Path

import pytest
import yaml

from airflow_ol_ext.databases.live import LiveCatalog
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Snapshot
from airflow_ol_ext.operators.transfers import ENTRIES
from airflow_ol_ext.operators.transfers.values import attributes_in, listed
from tests.extractors.transfers.coverage import NOT_COVERED
from tests.support.events import dangling_edges, errors, event_at
from tests.support.needs import need_module
from tests.support.transfers import PROVIDERS, connect, edges, full_names, modules_by_class, operator_class, transfer

pytestmark = pytest.mark.server

SAMPLES = yaml.safe_load(Path(__file__).with_name("samples.yaml").read_text())
CASES = [
    pytest.param(name, *case, *[[]] * (4 - len(case)), id=f"{name}-{number}")
    for name, cases in SAMPLES["operators"].items()
    for number, case in enumerate(cases)
]
NO_LONGER_UPSTREAM = {"S3ToSnowflakeOperator"}
ONLY_IN_OLDER_RELEASES = {"pd_kwargs"}


@pytest.fixture(autouse=True)
def no_services(monkeypatch):
    from airflow.providers.openlineage.extractors.base import OperatorLineage

    def two_columns(catalog, names, routines=()):
        database = catalog.database
        columns = tuple(Column(*database.name_parts(name)) for name in "ab")
        paths = [database.paths(parts)[0] for parts in names if catalog._client.platform.catalog]
        return Snapshot(database, [CatalogTable(path, columns) for path in paths])

    def no_credentials(_):
        return None, "proj"

    connect(monkeypatch, **SAMPLES["connections"])
    monkeypatch.setattr(
        "airflow_ol_ext.compat.provider_lineage.ProviderLineage.lineage", lambda *_, **__: OperatorLineage()
    )
    monkeypatch.setattr(LiveCatalog, "snapshot", two_columns)
    monkeypatch.setattr(LiveCatalog, "stage_urls", lambda _, stages: dict.fromkeys(stages, "s3://b/stage/"))
    google = need_module("airflow.providers.google.common.hooks.base_google").GoogleBaseHook
    monkeypatch.setattr(google, "get_credentials_and_project_id", no_credentials)


def values_of(case):
    for system, *values in (case.source, case.destination):
        yield from (system.opener, *values)
    yield from (case.match, case.before, case.after, case.replaces, case.lifecycle, case.rows, case.when)


def attributes_read(name):
    values = [value for case in ENTRIES[name].cases for value in values_of(case) if value]
    return {attribute for value in values for attribute in attributes_in(value)}


def make(name, arguments):
    if name not in NO_LONGER_UPSTREAM:
        return transfer(name, **arguments)
    from airflow.providers.standard.operators.empty import EmptyOperator

    operator = type(name, (EmptyOperator,), {})(task_id="move")
    vars(operator).update(arguments)
    return operator


@pytest.mark.parametrize(("name", "arguments", "inputs", "outputs", "expected_edges"), CASES)
def test_both_ends_and_the_edges(name, arguments, inputs, outputs, expected_edges):
    event = event_at("start", make(name, arguments))
    assert errors(event) == []
    assert (full_names(event["inputs"]), full_names(event["outputs"])) == (listed(inputs), listed(outputs))
    assert (edges(event), dangling_edges(event)) == (set(expected_edges), set())
    assert "hunter2" not in str([event["inputs"], event["outputs"]])


@pytest.mark.parametrize("name", sorted(set(ENTRIES) - NO_LONGER_UPSTREAM))
def test_an_entry_reads_only_what_its_operator_has(name):
    operator = make(name, SAMPLES["operators"][name][0][0])
    read = attributes_read(name) - ONLY_IN_OLDER_RELEASES
    assert {attribute for attribute in read if not hasattr(operator, attribute)} == set()

    # One that the operator does not take could be an attribute of every operator that has the same name by chance.
    constructors = [vars(base).get("__init__") for base in operator_class(name).__mro__ if base is not object]
    taken = {parameter for init in filter(None, constructors) for parameter in inspect.signature(init).parameters}
    derived = {"_result", "_rows_processor", "_strip_suffixes", "dst_conn_id", "get_sql_hook"}
    assert read - taken - derived == set()


@pytest.mark.parametrize("name", sorted(ENTRIES))
def test_an_attribute_that_is_none_gets_into_no_name(name):
    for arguments, *_ in SAMPLES["operators"][name]:
        for attribute in sorted(attributes_read(name) & vars(make(name, arguments)).keys()):
            operator = make(name, arguments)
            vars(operator)[attribute] = None
            event = event_at("start", operator)
            assert "none" not in str(full_names(event["inputs"] + event["outputs"])).lower(), attribute


@pytest.mark.parametrize("provider", PROVIDERS)
def test_no_transfer_operator_is_overlooked(provider):
    transfers = {name for name, module in modules_by_class(provider).items() if ".transfers." in module}
    assert transfers - set(ENTRIES) - {name for names in NOT_COVERED.values() for name in names} == set()


def test_the_unload_prefix_is_the_same_after_the_operator_has_changed_its_key(monkeypatch):
    unload = transfer("RedshiftToS3Operator", table="t", s3_bucket="b", s3_key="out")
    monkeypatch.setattr("airflow.providers.amazon.aws.hooks.redshift_sql.RedshiftSQLHook.run", lambda *_, **__: None)
    before = event_at("start", unload)
    unload.execute({})
    assert full_names(event_at("complete", unload)["outputs"]) == full_names(before["outputs"]) == ["s3://b out/t_"]


@pytest.mark.parametrize(
    ("name", "arguments", "lifecycle"),
    [
        ("S3ToRedshiftOperator", {"method": "REPLACE"}, "OVERWRITE"),
        ("S3ToRedshiftOperator", {"method": "UPSERT"}, None),
        ("GCSToBigQueryOperator", {"write_disposition": "WRITE_TRUNCATE"}, "OVERWRITE"),
        ("BigQueryToBigQueryOperator", {"write_disposition": "WRITE_TRUNCATE"}, None),
    ],
)
def test_a_whole_table_that_is_replaced_says_so(name, arguments, lifecycle):
    [output] = event_at("complete", make(name, SAMPLES["operators"][name][0][0] | arguments))["outputs"]
    assert output["facets"].get("lifecycleStateChange", {}).get("lifecycleStateChange") == lifecycle


@pytest.mark.parametrize(
    "fields",
    [
        {"login": "acme", "password": "a2V5"},
        {"login": "app-id", "password": "a2V5", "host": "https://acme.blob.core.windows.net/"},
        {"password": "a2V5", "host": "acme.blob.core.windows.net"},
        {"extra": {"sas_token": "https://acme.blob.core.windows.net/?sig=hunter2"}},
        {
            "extra": {
                "extra__wasb__connection_string": "AccountName=acme;AccountKey=a2V5;EndpointSuffix=core.windows.net"
            }
        },
    ],
)
def test_a_storage_account_has_the_name_that_azures_client_gives_it(monkeypatch, fields):
    connect(monkeypatch, wasb_default={"conn_type": "wasb", **fields})
    name = "AzureBlobStorageToGCSOperator"
    operator = make(name, SAMPLES["operators"][name][0][0])
    [stock] = operator.get_openlineage_facets_on_start().inputs
    assert full_names(event_at("start", operator)["inputs"]) == [f"{stock.namespace} {stock.name}"]
