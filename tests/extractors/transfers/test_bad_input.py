"""One end that cannot be named costs that end, and the event says why. The operators are stand-ins."""

import subprocess
import sys
from unittest.mock import MagicMock

import pytest
from airflow.providers.standard.operators.empty import EmptyOperator

from airflow_ol_ext.operators.transfers.ends import MOST_FILES
from tests.extractors.transfers import coverage
from tests.support.events import errors, event_at, sources
from tests.support.transfers import full_names

UPLOAD = {"filename": "/data/a.csv", "dest_bucket": "lake", "dest_key": "a.csv"}


def stand_in(name, attributes):
    operator = type(name, (EmptyOperator,), {})(task_id="move")
    vars(operator).update(attributes)
    return operator


def upload(**changes):
    attributes = {name: value for name, value in (UPLOAD | changes).items() if value is not ...}
    return event_at("start", stand_in("LocalFilesystemToS3Operator", attributes))


@pytest.mark.parametrize(
    ("filename", "cause"),
    [
        (..., "LocalFilesystemToS3Operator has no attribute filename"),
        (None, "filename is None"),
        ([], "filename is an empty list"),
        ("", "a file's location is empty"),
        (7, "filename holds a value of type int"),
        ("/data/{{ ds }}.csv", "filename is a template that was not rendered"),
    ],
)
def test_a_source_that_cannot_be_named(filename, cause):
    event = upload(filename=filename)
    assert (event["inputs"], full_names(event["outputs"])) == ([], ["s3://lake a.csv"])
    [error] = errors(event)
    assert cause in error


def test_a_destination_that_cannot_be_named():
    event = upload(dest_bucket=None)
    assert (full_names(event["inputs"]), event["outputs"]) == (["file /data/a.csv"], [])
    assert "'a.csv' is not a URL, and no bucket is given" in errors(event)[0]


def test_a_wildcard_gives_its_folder():
    event = upload(filename="/data/day=*/part-*.csv")
    assert full_names(event["inputs"]) == ["file /data"]
    assert "/data/day=*/part-*.csv is a pattern" in errors(event)[0]


def test_a_pattern_in_a_url_shows_no_secret():
    attributes = {"source_s3_key": "s3://key:hunter2@lake/*.csv?sig=hunter2", "dest_s3_key": "s3://lake/a.csv"}
    event = event_at("start", stand_in("S3FileTransformOperator", attributes))
    assert errors(event)
    assert "hunter2" not in str([errors(event), event["inputs"]])


@pytest.mark.parametrize("endpoint", ["orders?select=*&code=hunter2", "{{ table }}?code=hunter2"])
def test_a_query_string_is_no_pattern_and_is_not_shown(endpoint, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_API", "http://localhost")
    attributes = {"http_conn_id": "api", "endpoint": endpoint, "s3_bucket": "lake", "s3_key": "a.json"}
    event = event_at("start", stand_in("HttpToS3Operator", attributes))
    assert bool(errors(event)) is ("{{" in endpoint)
    assert "hunter2" not in str([errors(event), event["inputs"]])


def test_a_mock_needs_only_the_attributes_that_name_its_ends():
    ends = {"sql": "SELECT a FROM t", "destination_table": "u", "insert_args": {"target_fields": ["b"]}}
    event = event_at("start", MagicMock(task_type="GenericTransfer", **ends))
    assert (errors(event), sources(event["outputs"][0], "b")) == ([], {"t.a IDENTITY"})


def test_files_are_listed_up_to_the_limit_and_then_give_their_folder():
    files = [f"/data/in/{number % 2}/part-{number}" for number in range(MOST_FILES + 1)]
    assert len(upload(filename=files[1:])["inputs"]) == MOST_FILES
    event = upload(filename=files)
    assert full_names(event["inputs"]) == ["file /data/in"]
    assert f"{MOST_FILES + 1} files are more than {MOST_FILES}" in errors(event)[0]


def test_many_files_in_several_buckets_give_a_folder_in_each():
    keys = [f"s3://{bucket}/{folder}{number}" for bucket, folder in [("a", "x/"), ("ab", "")] for number in range(99)]
    assert full_names(upload(dest_key=keys)["outputs"]) == ["s3://a x", "s3://ab /"]


def test_an_unknown_connection_costs_its_own_end():
    attributes = {"ftp_conn_id": "nowhere", "ftp_path": "/a.csv", "s3_bucket": "lake", "s3_key": "a.csv"}
    event = event_at("start", stand_in("FTPToS3Operator", attributes))
    assert (event["inputs"], full_names(event["outputs"])) == ([], ["s3://lake a.csv"])
    assert "nowhere" in errors(event)[0]


def test_an_unknown_database_keeps_the_sql_and_the_other_end():
    attributes = {"sql": "SELECT 1", "postgres_conn_id": "nowhere", "bucket": "lake", "filename": "a.json"}
    event = event_at("start", stand_in("PostgresToGCSOperator", attributes | {"exclude_columns": ()}))
    assert (full_names(event["outputs"]), event["job"]["facets"]["sql"]["query"]) == (["gs://lake a.json"], "SELECT 1")
    assert "nowhere" in errors(event)[0]


def test_loading_the_entries_imports_no_other_provider_and_no_parser():
    code = (
        "import sys, airflow.providers.openlineage.extractors.base; before = set(sys.modules);"
        "from airflow_ol_ext.extractors import TransferExtractor; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "airflow_ol_ext.operators.transfers.google" in loaded
    assert [name for name in loaded if name.startswith(("airflow.providers.", "sqlglot"))] == []


def test_the_manuals_tables_are_those_of_the_entries():
    assert coverage.PAGE.read_text() == coverage.page(), "run python -m tests.extractors.transfers.coverage"
