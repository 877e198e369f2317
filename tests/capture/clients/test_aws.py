"""boto3, s3fs and Amazon's hooks, against moto's server."""

import asyncio
import io
import json
import logging
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from airflow_ol_ext import capture
from airflow_ol_ext.compat.provider_lineage import provider_modules
from tests.capture.clients.calling import observed
from tests.capture.clients.graphs import graph_of, reached
from tests.capture.clients.reading import has_edges, namespaces, read, written
from tests.capture.running import event_of, watching
from tests.python_tasks.running import direct_edges, last_event
from tests.support.events import errors, names, unseen
from tests.support.needs import need_module

pytestmark = [pytest.mark.server, pytest.mark.usefixtures("folder")]

PEOPLE = "in/people.csv"
ONLY_PEOPLE = {PEOPLE: "?"}


@pytest.fixture
def hook(aws):
    return need_module("airflow.providers.amazon.aws.hooks.s3").S3Hook()


@pytest.fixture
def s3fs(aws):
    system = need_module("s3fs").S3FileSystem
    system.clear_instance_cache()
    return system()


def test_objects_are_read_written_and_copied(s3, bucket):
    def work():
        body = s3.get_object(Bucket=bucket, Key=PEOPLE)["Body"].read()
        s3.put_object(Bucket=bucket, Key="out/a", Body=body)
        s3.copy_object(Bucket=bucket, Key="out/b é+%20", CopySource={"Bucket": bucket, "Key": "out/a"})
        s3.copy_object(Bucket=bucket, Key="out/c", CopySource=f"{bucket}/out/b é+%20")

    event = event_of(work)
    assert read(event) == {PEOPLE: "?", "out/a": "?", "out/b é+%20": "?"}
    assert written(event) == {"out/a": "?!", "out/b é+%20": "?!", "out/c": "?!"}
    assert (namespaces(event), has_edges(event)) == ({f"s3://{bucket}"}, False)
    assert "Ada" not in json.dumps(event)


def test_looking_failing_and_giving_up_are_nothing(s3, bucket):
    def work():
        s3.list_objects_v2(Bucket=bucket)
        s3.head_object(Bucket=bucket, Key=PEOPLE)
        s3.generate_presigned_url("get_object", {"Bucket": bucket, "Key": PEOPLE})
        s3.put_object(Bucket=bucket, Key="folder/")
        with pytest.raises(s3.exceptions.NoSuchKey):
            s3.get_object(Bucket=bucket, Key="absent")
        with pytest.raises(s3.exceptions.ClientError):
            s3.download_file(bucket, "absent", "absent")
        place = {"Bucket": bucket, "Key": "big"}
        place["UploadId"] = s3.create_multipart_upload(**place)["UploadId"]
        s3.upload_part(**place, PartNumber=1, Body=b"x")
        s3.abort_multipart_upload(**place)

    event = event_of(work)
    assert (event["inputs"], event["outputs"], unseen(event)) == ([], [], [])


def test_transfers_in_parts_and_threads_give_their_local_ends(s3, bucket):
    in_parts = need_module("boto3.s3.transfer").TransferConfig(multipart_threshold=1)

    def work():
        s3.download_file(bucket, PEOPLE, "here.csv", Config=in_parts)
        s3.upload_file("here.csv", bucket, "out/a", Config=in_parts)
        s3.upload_fileobj(io.BytesIO(b"x"), bucket, "out/b")
        s3.copy({"Bucket": bucket, "Key": "out/b"}, bucket, "out/c", Config=in_parts)

    event = event_of(work)
    assert set(read(event)) == {PEOPLE, "here.csv", "out/b"}
    assert written(event) == dict.fromkeys(["here.csv", "out/a", "out/b", "out/c"], "?!")


def test_columns_pass_through_scratch_files_which_the_hook_records_too(pd, hook, bucket):
    def work():
        with tempfile.TemporaryDirectory() as folder:
            frame = pd.read_csv(hook.download_file(PEOPLE, bucket, folder), usecols=["id", "name"])
            frame[["name"]].to_parquet(f"{folder}/names.parquet")
            hook.load_file(f"{folder}/names.parquet", "out/names.parquet", bucket)

    event = event_of(work)
    assert (read(event), written(event)) == ({PEOPLE: "id name"}, {"out/names.parquet": "name!"})


def test_what_a_hook_records_does_not_undo_the_folding(hook, bucket):
    event = event_of(lambda: [hook.load_string("x", f"out/{number}", bucket, replace=True) for number in range(101)])
    assert written(event) == {"out": "?"}


def test_pandas_through_fsspec_through_aiobotocore_counts_once(pd, s3fs, bucket):
    def work():
        frame = pd.read_csv(f"s3://{bucket}/{PEOPLE}", usecols=["id", "name"])
        frame.to_csv(f"s3://{bucket}/out/a.csv", index=False)
        frame.to_parquet(f"s3://{bucket}/out/parts", partition_cols=["id"], storage_options={"anon": False})
        with s3fs.open(f"{bucket}/out/a.csv") as file:
            pd.read_csv(file, usecols=["name"])

    event = event_of(work)
    assert read(event) == {PEOPLE: "id name", "out/a.csv": "name"}
    assert written(event) == {"out/a.csv": "id name!", "out/parts": "id name"}


def test_the_shortcuts_of_a_file_system_that_is_older_than_the_task(s3fs, bucket):
    def work():
        s3fs.pipe_file(f"{bucket}/out/a", s3fs.cat_file(f"{bucket}/{PEOPLE}"))
        s3fs.get(f"{bucket}/in/", "here/", recursive=True)
        s3fs.put_file("here/people.csv", f"{bucket}/out/b")
        s3fs.copy(f"{bucket}/out/b", f"{bucket}/out/c")
        s3fs.ls(bucket)

    event = event_of(work)
    assert set(read(event)) == {PEOPLE, "here/people.csv", "out/b"}
    assert written(event) == dict.fromkeys(["here/people.csv", "out/a", "out/b", "out/c"], "?!")


def test_an_object_storage_path_with_a_connection_appears_once(pd, s3fs, bucket):
    root = need_module("airflow.sdk").ObjectStoragePath(f"s3://aws_default@{bucket}/")

    def work():
        with (root / PEOPLE).open("rb") as file:
            (root / "out/a").write_text(pd.read_csv(file, usecols=["id"]).to_csv())
        with (root / "out/b").open("wb") as file:
            file.write(b"x")

    event = event_of(work)
    assert (read(event), written(event)) == ({PEOPLE: "id"}, {"out/a": "?!", "out/b": "?!"})
    assert namespaces(event) == {f"s3://{bucket}"}


def test_aiobotocore(bucket):
    session = need_module("aiobotocore.session").get_session()

    async def work():
        async with session.create_client("s3") as client:
            answer = await client.get_object(Bucket=bucket, Key=PEOPLE)
            await client.put_object(Bucket=bucket, Key="out/a", Body=await answer["Body"].read())

    event = event_of(lambda: asyncio.run(work()))
    assert (read(event), written(event)) == (ONLY_PEOPLE, {"out/a": "?!"})


def test_clients_behave_as_without_capture(s3, s3fs, bucket):
    calls = [
        "s3.get_object(Bucket=bucket, Key=key)['Body'].read()",
        "s3.get_object(Bucket=bucket, Key='absent')",
        "s3.get_object(Bucket=bucket)",
        "s3.download_fileobj(bucket, key, made := io.BytesIO()), made.getvalue()",
        "s3.upload_file('absent', bucket, 'out')",
        "s3.copy('no source', bucket, 'out')",
        "s3fs.cat(f'{bucket}/{key}'), type(s3fs.open(f'{bucket}/{key}'))",
        "s3fs.cat_file(f'{bucket}/absent')",
        "signature(s3fs.open), signature(s3fs._cat_file), pickle.loads(pickle.dumps(s3fs)) == s3fs",
    ]
    given = {"s3": s3, "s3fs": s3fs, "bucket": bucket, "key": PEOPLE}
    plain = list(observed(calls, **given))
    with watching():
        assert list(observed(calls, **given)) == plain


def test_remote_logs_are_not_the_tasks(s3, bucket):
    class ToS3(logging.Handler):
        def emit(self, record):
            s3.upload_fileobj(io.BytesIO(b"x"), bucket, "logs/1")

    log = logging.Logger("task")
    log.addHandler(ToS3())
    assert event_of(lambda: log.warning("hello"))["outputs"] == []
    assert s3.head_object(Bucket=bucket, Key="logs/1")["ContentLength"] == 1


def test_the_xcom_backend_is_not_the_tasks(s3, s3fs, bucket, monkeypatch):
    backend = need_module("airflow.providers.common.io.xcom.backend")
    monkeypatch.setenv("AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_PATH", f"s3://aws_default@{bucket}/xcom")
    monkeypatch.setenv("AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_THRESHOLD", "0")
    place = {"key": "k", "task_id": "t", "dag_id": "d", "run_id": "r"}
    event = event_of(lambda: backend.XComObjectStorageBackend.serialize_value([1], **place))
    assert s3.list_objects_v2(Bucket=bucket, Prefix="xcom")["KeyCount"] == 1
    assert event["outputs"] == []


def test_a_stock_transfers_event_does_not_change(bucket):
    module = need_module("airflow.providers.amazon.aws.transfers.local_to_s3")
    Path("a").write_text("x")
    task = module.LocalFilesystemToS3Operator(task_id="t", filename="a", dest_key="a", dest_bucket=bucket, replace=True)
    notes = capture.start(task, described_by=provider_modules(type(task)))
    task.execute({})
    watched = last_event(task=task)
    capture.journal.forget()
    assert (notes.entries, watched) == ([], last_event(task=task))
    assert names(watched["outputs"]) == ["a"]


def test_a_job_that_cannot_be_followed_is_admitted_and_polling_is_not(aws):
    glue = aws.client("glue")
    glue.create_job(Name="etl", Role="role", Command={"Name": "glueetl"})
    assert unseen(event_of(lambda: glue.start_job_run(JobName="etl"))) == [{"scope": "anywhere", "cause": "program"}]
    assert unseen(event_of(lambda: glue.get_job_runs(JobName="etl"))) == []


def test_athena_through_boto3(aws, configure):
    configure(look_up_catalog=False)
    athena, sql = aws.client("athena"), "CREATE TABLE ids AS SELECT id FROM people WHERE name = 'Ada'"

    def work():
        query = athena.start_query_execution(QueryString=sql, QueryExecutionContext={"Database": "crm"})
        athena.get_query_execution(QueryExecutionId=query["QueryExecutionId"])

    event = event_of(work)
    assert (direct_edges(event, 2), errors(event)) == ({"crm.ids.id <- crm.people.id"}, [])
    assert namespaces(event) == {"awsathena://athena.us-east-1.amazonaws.com"}
    assert "Ada" not in json.dumps(event)


def test_the_redshift_data_api_through_boto3(aws, configure):
    configure(look_up_catalog=False)
    client, sql = aws.client("redshift-data"), "INSERT INTO ids (id) SELECT id FROM people"
    event = event_of(lambda: client.execute_statement(ClusterIdentifier="a", Database="dev", Sql=sql))
    assert direct_edges(event, 3) == {"dev.public.ids.id <- dev.public.people.id"}
    assert namespaces(event) == {"redshift://a.us-east-1:5439"}


def test_impact_goes_from_a_table_through_an_object_to_a_table(pd, s3, bucket, shop):

    def export():
        with closing(sqlite3.connect(shop)) as connection, tempfile.NamedTemporaryFile() as file:
            pd.read_sql("SELECT custkey, email FROM customer", connection).to_csv(file.name, index=False)
            s3.upload_file(file.name, bucket, "out/customers.csv")

    def load():
        with closing(sqlite3.connect(shop)) as connection, tempfile.NamedTemporaryFile() as file:
            s3.download_file(bucket, "out/customers.csv", file.name)
            pd.read_csv(file.name, usecols=["email"]).to_sql("mailing", connection, index=False)

    graph = graph_of(export=event_of(export), load=event_of(load))
    assert reached(graph, "customer.email") == {"out/customers.csv", "main.mailing"}
    assert reached(graph, "customer.name") == set()
    assert reached(graph, "out/customers.csv.email") == {"main.mailing"}
    assert reached(graph, "out/customers.csv.custkey") == set()
