"""Google's real clients, against a local stand-in."""

import io
import json
from contextlib import suppress
from pathlib import Path

import pytest

from airflow_ol_ext.capture import journal
from tests.capture.clients.calling import observed
from tests.capture.clients.reading import has_edges, namespaces, read, written
from tests.capture.running import event_of, watching
from tests.python_tasks.running import direct_edges, rows_written
from tests.support.events import dataset, errors, event_at, names, unseen
from tests.support.needs import need_module

pytestmark = [pytest.mark.server, pytest.mark.usefixtures("folder")]

PEOPLE, COPIES = "acme.crm.people", "acme.mart.copies"
FILL = "INSERT INTO mart.ids (id) SELECT id FROM crm.people WHERE name != 'Ada'"
COPIED = {f"copies.{column} <- people.{column}" for column in ("id", "name", "email")}


@pytest.fixture
def anonymous(cloud):
    credentials = need_module("google.auth.credentials").AnonymousCredentials()
    return {"credentials": credentials, "client_options": {"api_endpoint": cloud.url}}


@pytest.fixture
def bigquery():
    return need_module("google.cloud.bigquery")


@pytest.fixture
def client(bigquery, anonymous):
    return bigquery.Client("acme", **anonymous)


@pytest.fixture
def lake(anonymous):
    return need_module("google.cloud.storage").Client("acme", **anonymous).bucket("lake")


def lifecycle(event, name):
    return dataset(event["outputs"], name)["facets"].get("lifecycleStateChange", {}).get("lifecycleStateChange")


@pytest.mark.parametrize(
    "send",
    [
        lambda client: client.query(FILL).result(),
        lambda client: client.query(FILL),
        lambda client: client.query(FILL, api_method="QUERY").result(),
        lambda client: client.query_and_wait(FILL),
    ],
    ids=["waited for", "not waited for", "jobs.query", "query_and_wait"],
)
def test_a_query(client, cloud, send):
    send(client)
    plain, cloud.requests = len(cloud.requests), []
    with watching():
        send(client)
    assert len(cloud.requests) == plain
    event = event_of(lambda: send(client))
    assert (direct_edges(event, 3), errors(event)) == ({"acme.mart.ids.id <- acme.crm.people.id"}, [])
    assert (namespaces(event), "Ada" in json.dumps(event)) == ({"bigquery"}, False)


def test_rows_are_counted_over_repeats(client):
    assert rows_written(event_of(lambda: [client.query_and_wait(FILL) for _ in "ab"])["outputs"][0]) == 14


@pytest.mark.parametrize(
    "call",
    [
        "client.query(FILL + ' AND broken').result()",
        "client.query_and_wait(FILL + ' AND broken')",
        "client.query(FILL + ' AND denied')",
        "client.query(FILL, bigquery.QueryJobConfig(dry_run=True))",
        "client.query_and_wait(FILL, job_config=bigquery.QueryJobConfig(dry_run=True))",
        "client.query('SELECT broken FROM crm.people', bigquery.QueryJobConfig(destination=COPIES)).result()",
        "client.load_table_from_uri('gs://lake/broken.csv', COPIES).result()",
        "client.insert_rows_json(COPIES, [{'id': 'broken'}])",
        "client.delete_table('mart.absent', not_found_ok=True)",
        "client.get_table(PEOPLE)",
    ],
)
def test_what_failed_or_was_only_tried_is_nothing(client, bigquery, cloud, call):
    def work():
        with suppress(need_module("google.api_core.exceptions").ClientError):
            eval(call, globals() | {"client": client, "bigquery": bigquery})

    event = event_of(work)
    assert (bool(cloud.requests), event["inputs"], event["outputs"], unseen(event)) == (True, [], [], [])


@pytest.mark.parametrize(
    ("table", "disposition", "change"),
    [
        (COPIES, "WRITE_TRUNCATE", "OVERWRITE"),
        (COPIES, "WRITE_APPEND", None),
        (f"{COPIES}$2026", "WRITE_TRUNCATE", None),
    ],
)
def test_a_destination_and_a_default_dataset(client, bigquery, table, disposition, change):
    config = bigquery.QueryJobConfig(destination=table, write_disposition=disposition, default_dataset="acme.crm")
    sql = "SELECT * FROM people WHERE name != 'Ada{}'"
    event = event_of(lambda: [client.query(sql.format(number), config).result() for number in range(2)])
    assert (names(event["inputs"] + event["outputs"]), direct_edges(event)) == ([PEOPLE, COPIES], COPIED)
    assert (lifecycle(event, COPIES), errors(event), "Ada" in json.dumps(event)) == (change, [], False)


def test_a_sessions_temporary_tables_and_transactions(client, bigquery):
    def work():
        first = bigquery.QueryJobConfig(create_session=True)
        client.query("CREATE TEMP TABLE t AS SELECT id FROM crm.people", first).result()
        later = bigquery.QueryJobConfig(connection_properties=[bigquery.ConnectionProperty("session_id", "s1")])
        undone = "BEGIN TRANSACTION", "INSERT INTO mart.copies (id) SELECT id FROM t", "ROLLBACK TRANSACTION"
        for sql in ("INSERT INTO mart.ids SELECT id FROM t", *undone):
            client.query(sql, later).result()

    event = event_of(work)
    assert (direct_edges(event), names(event["outputs"])) == ({"ids.id <- people.id"}, ["acme.mart.ids"])


def test_copies_extracts_and_loads(client):
    assert direct_edges(event_of(lambda: client.copy_table(PEOPLE, COPIES).result())) == COPIED
    event = event_of(lambda: client.extract_table(PEOPLE, "gs://lake/out/part-*.csv").result())
    assert (written(event), len(direct_edges(event))) == ({"out": "id name email"}, 3)
    event = event_of(lambda: client.load_table_from_uri("gs://lake/out/part-*.csv", "mart.ids").result())
    assert (direct_edges(event), namespaces(event)) == ({"ids.id <- out.id"}, {"gs://lake", "bigquery"})


def test_loads_from_this_machine(client, bigquery, pd):
    Path("a.csv").write_text("1\n")
    with Path("a.csv").open("rb") as file:
        event = event_of(lambda: client.load_table_from_file(file, "mart.ids").result())
    assert direct_edges(event) == {"ids.id <- a.csv.id"}
    replace = bigquery.LoadJobConfig(write_disposition="WRITE_TRUNCATE")
    frame = pd.DataFrame({"name": ["Ada"]})
    event = event_of(lambda: client.load_table_from_dataframe(frame, COPIES, job_config=replace).result())
    assert (read(event), written(event)) == ({}, {COPIES: "name!"})
    rows = [{"id": "Ada"}]
    event = event_of(lambda: client.load_table_from_json(rows, COPIES).result())
    assert (read(event), written(event), "Ada" in json.dumps(event)) == ({}, {COPIES: "?"}, False)


def test_rows_are_listed_and_inserted(client, bigquery):
    def work():
        client.list_rows(PEOPLE, [bigquery.SchemaField("name", "STRING")])
        client.insert_rows(client.get_table(COPIES), [{"name": "Ada"}])

    event = event_of(work)
    assert (read(event), written(event), has_edges(event)) == ({PEOPLE: "name"}, {COPIES: "name"}, False)


def test_a_table_is_dropped_only_if_that_came_last(client):
    fill, drop = (lambda: client.copy_table(PEOPLE, COPIES).result()), (lambda: client.delete_table(COPIES))
    assert lifecycle(event_of(lambda: (fill(), drop())), COPIES) == "DROP"
    assert lifecycle(event_of(lambda: (drop(), fill())), COPIES) == "OVERWRITE"


def test_pandas_gbq(client):
    pandas_gbq = need_module("pandas_gbq")

    def work():
        options = {"bigquery_client": client, "project_id": "acme", "credentials": client._credentials}
        frame = pandas_gbq.read_gbq("SELECT id FROM crm.people", progress_bar_type=None, **options)
        pandas_gbq.to_gbq(frame, "mart.ids", if_exists="append", progress_bar=False, **options)

    event = event_of(work)
    assert (read(event), written(event), unseen(event)) == ({PEOPLE: "id"}, {"acme.mart.ids": "id"}, [])


def test_the_hooks_job_counts_once_and_has_the_operators_names(client, monkeypatch):
    hook_class = need_module("airflow.providers.google.cloud.hooks.bigquery").BigQueryHook
    operators = need_module("airflow.providers.google.cloud.operators.bigquery")
    monkeypatch.setenv("AIRFLOW_CONN_GOOGLE_CLOUD_DEFAULT", '{"conn_type": "google_cloud_platform"}')
    monkeypatch.setattr(hook_class, "get_credentials_and_project_id", lambda _: (client._credentials, "acme"))
    monkeypatch.setattr(hook_class, "get_client", lambda *_, **__: client)
    table = {"projectId": "acme", "datasetId": "mart", "tableId": "copies"}
    job = {
        "query": {
            "query": "SELECT * FROM people",
            "destinationTable": table,
            "defaultDataset": {"projectId": "other", "datasetId": "crm"},
        }
    }
    event = event_of(lambda: hook_class().insert_job(configuration=job))
    assert sum(1 for _ in journal._latest.steps()) == 1
    stock = event_at("start", operators.BigQueryInsertJobOperator(task_id="t", configuration=job))
    assert direct_edges(event, 3) == direct_edges(stock, 3) != set()


def test_blobs(lake):
    def work():
        lake.blob("out/a").upload_from_string(lake.blob("in/a.csv").download_as_bytes(), checksum=None)
        lake.blob("in/b.csv").download_to_filename("b.csv")
        lake.blob("out/b").upload_from_filename("b.csv", checksum=None)
        lake.copy_blob(lake.blob("in/c.csv"), lake, "out/c")
        lake.blob("out/d").rewrite(lake.blob("in/d.csv"))
        lake.blob("out/e").compose([lake.blob("out/e"), lake.blob("in/e.csv")])
        with lake.blob("out/f").open("w", checksum=None) as file:
            file.write("x")
        lake.blob("in/unread.csv").exists()
        with suppress(need_module("google.api_core.exceptions").NotFound):
            lake.blob("in/missing.csv").download_to_file(io.BytesIO())

    event = event_of(work)
    assert set(read(event)) == {"b.csv", *(f"in/{letter}.csv" for letter in "abcde")}
    assert written(event) == dict.fromkeys(["b.csv", *(f"out/{letter}" for letter in "abcdf")], "?!") | {"out/e": "?"}
    assert namespaces(event) == {"gs://lake", "file"}


def test_clients_behave_as_without_capture(client, lake):
    calls = [
        "list(client.query_and_wait('SELECT id FROM crm.people'))",
        "client.query_and_wait('SELECT broken')",
        "type(client.query('SELECT 1')), client.insert_rows_json('mart.ids', iter([{'id': 'broken'}]))",
        "client.insert_rows_json('mart.ids', [{'id': 1}], row_ids=None)",
        "client.list_rows(7)",
        "lake.blob('a.csv').download_as_string()",
        "lake.blob('missing.csv').download_as_text()",
        "signature(client.list_rows), signature(lake.copy_blob)",
    ]
    plain = list(observed(calls, client=client, lake=lake))
    with watching():
        assert list(observed(calls, client=client, lake=lake)) == plain


def test_the_transfer_manager(lake):
    manager = need_module("google.cloud.storage.transfer_manager")
    blobs = ["a.csv", "missing.csv"]
    event = event_of(lambda: manager.download_many_to_path(lake, blobs, "here", "in/", worker_type="thread"))
    assert (read(event), written(event)) == ({"in/a.csv": "?"}, {"here/a.csv": "?!"})


def test_gcsfs(cloud, pd):
    options = {"token": "anon", "endpoint_url": cloud.url, "project": "acme"}
    system = need_module("gcsfs.core").GCSFileSystem(**options)

    def work():
        system.pipe_file("lake/out/a", system.cat_file("lake/in/a.csv"))
        with system.open("lake/in/b.csv") as file:
            pd.read_csv(file, usecols=["id"])

    event = event_of(work)
    assert (read(event), written(event)) == ({"in/a.csv": "?", "in/b.csv": "id"}, {"out/a": "?!"})
    assert namespaces(event) == {"gs://lake"}


def test_starting_a_job_elsewhere_is_admitted_and_polling_is_not(cloud, anonymous):
    dataproc = need_module("google.cloud.dataproc_v1")
    cloud.answer = lambda *request: (200, {})
    client = dataproc.JobControllerClient(transport="rest", **anonymous)
    place = {"project_id": "acme", "region": "eu"}
    event = event_of(lambda: client.submit_job(**place, job={"placement": {"cluster_name": "c"}}))
    assert unseen(event) == [{"scope": "anywhere", "cause": "program"}]
    assert unseen(event_of(lambda: client.get_job(**place, job_id="1"))) == []


def test_a_client_from_a_discovery_document(cloud, anonymous):
    cloud.answer = lambda *request: (200, {})
    jobs = need_module("googleapiclient.discovery").build("dataflow", "v1b3", **anonymous).projects()
    event = event_of(lambda: jobs.templates().launch(projectId="acme", body={}).execute())
    assert unseen(event) == [{"scope": "anywhere", "cause": "program"}]
    assert unseen(event_of(lambda: jobs.jobs().get(projectId="acme", jobId="1").execute())) == []
