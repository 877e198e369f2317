"""Hooks of services. Snowflake is fakesnow and AWS is moto; for the others, the hook's record is made by the test."""

import json

import pytest

from tests.python_tasks.running import direct_edges, last_event
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import errors, names
from tests.support.needs import need_module

pytestmark = [pytest.mark.server, pytest.mark.usefixtures("collector")]
COPY = "CREATE TABLE copies AS SELECT id FROM people"


@pytest.fixture
def aws(moto_server, monkeypatch, configure):
    for name, value in moto_server.env(CONN_ID).items():
        monkeypatch.setenv(name, value)
    configure(look_up_catalog=False)


@pytest.fixture
def record(collector, configure):
    configure(look_up_catalog=False)
    return need_module("airflow.providers.common.sql.hooks.lineage").send_sql_hook_lineage


def test_snowflake_with_a_schema_chosen_in_the_same_list(snowflake, monkeypatch):
    hook = hook_to(monkeypatch, snowflake)
    for sql in ("CREATE SCHEMA crm", "CREATE TABLE crm.people (id int)"):
        snowflake.run(sql)
    hook.run(f"USE SCHEMA crm; {COPY}")
    event = last_event()
    assert (direct_edges(event, 2), errors(event)) == ({"CRM.COPIES.ID <- CRM.PEOPLE.ID"}, [])


@pytest.mark.usefixtures("aws")
def test_athenas_short_names_are_in_the_calls_database():
    hook = need_module("airflow.providers.amazon.aws.hooks.athena").AthenaHook(CONN_ID, region_name="us-east-1")
    hook.run_query(COPY, {"Database": "crm"}, {"OutputLocation": "s3://results/"})
    event = last_event()
    assert (direct_edges(event, 2), errors(event)) == ({"crm.copies.id <- crm.people.id"}, [])


@pytest.mark.usefixtures("aws")
def test_the_redshift_data_api_names_each_calls_cluster_and_database():
    module = need_module("airflow.providers.amazon.aws.hooks.redshift_data")
    hook = module.RedshiftDataHook(CONN_ID, region_name="us-east-1")
    for cluster, database in (("a", "dev"), ("b", "live")):
        hook.execute_query(COPY, database=database, cluster_identifier=cluster, wait_for_completion=False)
    assert [(each["namespace"], each["name"]) for each in last_event()["outputs"]] == [
        ("redshift://a.us-east-1:5439", "dev.public.copies"),
        ("redshift://b.us-east-1:5439", "live.public.copies"),
    ]


def test_bigquery_uses_the_jobs_default_dataset(record, monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "gcpbigquery"})
    monkeypatch.setattr(type(hook), "get_credentials_and_project_id", lambda _: (None, "own"))
    record(context=hook, sql=COPY.replace("copies", "mart.copies"), default_db="acme", default_schema="crm")
    assert direct_edges(last_event(), 3) == {"own.mart.copies.id <- acme.crm.people.id"}


def test_databricks_uses_the_statements_catalog_and_schema(record, monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "databricks", "host": "127.0.0.1"})
    record(context=hook, sql=COPY, default_db="main", default_schema="crm")
    assert direct_edges(last_event(), 3) == {"main.crm.copies.id <- main.crm.people.id"}


def test_the_row_that_oracles_hook_writes_into_its_sql_is_masked(record, monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "oracle", "host": "127.0.0.1", "login": "crm", "schema": "crm"})
    record(context=hook, sql="INSERT /*+ APPEND */ INTO people (name, pin) VALUES ('Ada L',90417)", row_count=5)
    event = last_event()
    assert names(event["outputs"])[0].upper().endswith("PEOPLE")
    assert "Ada L" not in json.dumps(event)
    assert "90417" not in json.dumps(event)
