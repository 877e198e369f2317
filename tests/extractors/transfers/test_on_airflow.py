"""DAGs on real Airflow, read through their events alone."""

from pathlib import Path

import pytest

from airflow_ol_ext.events import validate_event
from airflow_ol_ext.graph import LineageGraph
from devstack.servers.process import PASSWORD
from tests.support.dags import EXAMPLES, run_dags
from tests.support.events import dangling_edges, dataset, errors, sources
from tests.support.transfers import full_names

pytestmark = pytest.mark.server

FILES = [
    EXAMPLES / "postgres_to_snowflake.py",
    EXAMPLES / "local_files.py",
    Path(__file__).with_name("dags") / "postgres_to_mariadb.py",
]


@pytest.fixture(scope="module")
def servers(postgres_server, mariadb_server, snowflake_server):
    return postgres_server.new_database(), mariadb_server.new_database(), snowflake_server.new_database()


@pytest.fixture(scope="module")
def run(servers, moto_server, tmp_path_factory):
    env = moto_server.env("aws_default") | {"TMPDIR": str(tmp_path_factory.mktemp("files"))}
    for server, conn_id in zip(servers, ("warehouse", "mariadb", "snowflake_default"), strict=True):
        env |= server.env(conn_id)
    result = run_dags(*FILES, env=env)
    assert not result.failed, result.log[-6000:]
    return result


def follow(events, namespace, name, column):
    """Each step back along DIRECT edges, matching names exactly as a backend does."""
    for event in events:
        is_tasks_end = event["eventType"] == "COMPLETE" and ".query." not in event["job"]["name"]
        for output in event["outputs"] if is_tasks_end else ():
            fields = output.get("facets", {}).get("columnLineage", {}).get("fields", {})
            if (output["namespace"], output["name"]) == (namespace, name) and column in fields:
                [(source, subtype)] = [
                    ((field["namespace"], field["name"], field["field"]), step["subtype"])
                    for field in fields[column]["inputFields"]
                    for step in field["transformations"]
                    if step["type"] == "DIRECT"
                ]
                return [(*source, subtype), *follow(events, *source)]
    return []


def test_a_column_is_followed_from_the_python_task_back_to_postgresql(run, servers):
    postgres, _, snowflake = servers
    assert snowflake.run("SELECT * FROM top_countries") == [("DE", 20.5)]
    assert follow(run.events, snowflake.namespace, f"{snowflake.database}.PUBLIC.TOP_COUNTRIES", "REVENUE") == [
        (snowflake.namespace, f"{snowflake.database}.PUBLIC.COUNTRY_REVENUE", "REVENUE", "IDENTITY"),
        (snowflake.namespace, f"{snowflake.database}.PUBLIC.RAW_PAYMENTS", "AMOUNT", "AGGREGATION"),
        ("s3://ol-ext-example-lake", "payments/paid.csv", "amount", "IDENTITY"),
        (postgres.namespace, f"{postgres.database}.public.payments", "cents", "TRANSFORMATION"),
    ]


def test_the_trace_command_gets_there_too(run):
    trail = LineageGraph.from_events(run.events).trace("top_countries.revenue")
    assert str(trail.direct[-1].column).endswith("payments.cents")


def test_the_load_has_its_count_its_query_id_and_says_whose_names_the_fields_have(run):
    event = run.event("postgres_to_snowflake.load", "COMPLETE")
    table = dataset(event["outputs"], "RAW_PAYMENTS")
    [field] = table["facets"]["columnLineage"]["fields"]["AMOUNT"]["inputFields"]
    assert "the file's field is named after this column" in field["transformations"][0]["description"]
    assert table["outputFacets"]["outputStatistics"]["rowCount"] == 2
    assert event["run"]["facets"]["externalQuery"]["externalQueryId"]
    assert full_names(run.event("postgres_to_snowflake.load", "START")["inputs"]) == full_names(event["inputs"])


def test_postgresql_to_mariadb_in_pages_after_a_preoperator(run, servers):
    postgres, mariadb, _ = servers
    assert mariadb.run("SELECT count(*) FROM page_time") == [(3,)]
    assert follow(run.events, mariadb.namespace, f"{mariadb.database}.longest", "top") == [
        (mariadb.namespace, f"{mariadb.database}.page_time", "total", "AGGREGATION"),
        (postgres.namespace, f"{postgres.database}.public.visits", "seconds", "AGGREGATION"),
    ]
    for moment in ("START", "COMPLETE"):
        table = dataset(run.event("postgres_to_mariadb.copy", moment)["outputs"], "page_time")
        assert sources(table) == {"visits.is_bot FILTER", "visits.page GROUP_BY", "visits.page SORT"}


def test_a_local_file_has_one_name(run):
    written = full_names(run.event("local_files.accept", "COMPLETE")["outputs"])
    [name] = [name for name in written if name.startswith("file /")]
    assert name.endswith("/ol-ext-example-files/accepted.csv")
    assert name in full_names(run.event("local_files.archive", "COMPLETE")["inputs"])


def test_every_event_is_whole_and_holds_no_secret(run):
    # The provider's child events, one for each statement that a hook ran, are not ours to mend.
    for event in (event for event in run.events if ".query." not in event["job"]["name"]):
        assert (errors(event), dangling_edges(event)) == ([], set()), event["job"]["name"]
        assert not validate_event(event), event["job"]["name"]
    assert PASSWORD not in str(run.events)
