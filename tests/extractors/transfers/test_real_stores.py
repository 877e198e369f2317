"""Operators that really run, in this process. Their lineage is held against what they left in the stores."""

import csv
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import pytest

from devstack.servers.process import PASSWORD, free_port
from tests.support.events import dataset, errors, event_at, sources
from tests.support.servers.files import running_ftp, running_http, running_sftp
from tests.support.transfers import connect, edges, full_names, transfer

pytestmark = pytest.mark.server


@pytest.fixture
def bucket(moto_server, monkeypatch):
    connect(monkeypatch, aws_default=moto_server)
    return moto_server.new_bucket()


@pytest.fixture
def stored(moto_server, bucket):
    def listing():
        objects = moto_server.client("s3").list_objects_v2(Bucket=bucket).get("Contents", [])
        return [f"s3://{bucket} {each['Key']}" for each in objects]

    return listing


@pytest.fixture
def put(moto_server, bucket):
    return lambda key, text: moto_server.client("s3").put_object(Bucket=bucket, Key=key, Body=text.encode())


def run(name, /, **arguments):
    """The COMPLETE event, once it is seen to have every dataset that START had."""
    operator = transfer(name, **arguments)
    start = event_at("start", operator)
    operator.execute({})
    complete = event_at("complete", operator)
    for side in ("inputs", "outputs"):
        assert set(full_names(start[side])) <= set(full_names(complete[side]))
    assert len(complete["outputs"]) == 1
    assert errors(start) == errors(complete) == []
    assert PASSWORD not in str(complete)
    return complete


@pytest.mark.parametrize(
    "options",
    [
        {"s3_key": "out/a.csv"},
        {"s3_key": "out/a"},
        {"s3_key": "out/a.csv", "file_format": "parquet"},
        {"s3_key": "out/a.json", "file_format": "json", "df_kwargs": {"compression": "gzip"}},
    ],
)
def test_an_export_is_named_as_it_is_stored(postgres, bucket, stored, monkeypatch, options):
    connect(monkeypatch, warehouse=postgres)
    postgres.run("CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2)")
    event = run("SqlToS3Operator", query="SELECT * FROM t", sql_conn_id="warehouse", s3_bucket=bucket, **options)
    assert (full_names(event["outputs"]), edges(event)) == (stored(), {"a <- a", "b <- b"})


def test_a_load_into_postgresql_goes_where_the_hook_puts_it(postgres, bucket, put, monkeypatch):
    connect(monkeypatch, sql_default=postgres)
    postgres.run("CREATE SCHEMA mart; CREATE TABLE mart.t (a int, b int); CREATE TABLE t (a int, b int)")
    put("a.csv", "7\n")

    def parser(path):
        return csv.reader(Path(path).read_text().splitlines())

    arguments = {"table": "t", "schema": "mart", "column_list": ["b"], "parser": parser}
    event = run("S3ToSqlOperator", s3_bucket=bucket, s3_key="a.csv", **arguments)
    assert postgres.run("SELECT * FROM public.t") == [(None, 7)]
    assert (dataset(event["outputs"], "public.t")["namespace"], edges(event)) == (postgres.namespace, {"b <- b"})


def test_a_load_into_mariadb_passes_over_an_invisible_column(mariadb, bucket, put, monkeypatch):
    connect(monkeypatch, mysql_default=mariadb)
    mariadb.run("CREATE TABLE t (a int, audit int INVISIBLE, b int)")
    put("a.tsv", "1\t2\n")
    event = run("S3ToMySqlOperator", s3_source_key=f"s3://{bucket}/a.tsv", mysql_table="t", mysql_local_infile=True)
    assert mariadb.run("SELECT a, audit, b FROM t") == [(1, None, 2)]
    assert edges(event) == {"a <- a", "b <- b"}


def test_postgresql_fills_its_first_columns(postgres, mariadb, monkeypatch):
    connect(monkeypatch, source=mariadb, target=postgres)
    mariadb.run("CREATE TABLE s (x int); INSERT INTO s VALUES (1)")
    postgres.run("CREATE TABLE t (a int, loaded boolean DEFAULT true)")
    ends = {"source_conn_id": "source", "destination_conn_id": "target"}
    event = run("GenericTransfer", sql="SELECT x FROM s", destination_table="t", **ends)
    assert (postgres.run("SELECT * FROM t"), edges(event)) == ([(1, True)], {"a <- x"})


def test_trino_to_mariadb(trino, mariadb, monkeypatch):
    connect(monkeypatch, trino_default=trino, mysql_default=mariadb)
    trino.run("CREATE TABLE s AS SELECT 1 AS x, 2 AS y")
    mariadb.run("CREATE TABLE t (a int, b int)")
    event = run("TrinoToMySqlOperator", sql="SELECT y, x * 3 FROM s WHERE x > 0", mysql_table="t")
    assert (mariadb.run("SELECT * FROM t"), edges(event)) == ([(2, 3)], {"a <- y", "b <- x TRANSFORMATION"})
    assert sources(event["outputs"][0]) == {"s.x FILTER"}


def test_a_file_keeps_one_name_from_hand_to_hand(bucket, stored, tmp_path, monkeypatch):
    (tmp_path / "feed.csv").write_text("1,2\n")
    with ExitStack() as running:
        ftp, sftp, http = (
            running.enter_context(start(tmp_path)) for start in (running_ftp, running_sftp, running_http)
        )
        connect(monkeypatch, ftp_default=ftp, ssh_default=sftp, http_default=http)
        local, s3 = str(tmp_path / "local.csv"), {"s3_bucket": bucket}
        events = [
            run("HttpToS3Operator", endpoint=f"feed.csv?key={PASSWORD}", **s3, s3_key="1.csv"),
            run("S3ToFTPOperator", **s3, s3_key="1.csv", ftp_path="/2.csv"),
            run("FTPToS3Operator", **s3, ftp_path="/", ftp_filenames=["2.csv"], s3_key="in/"),
            run(
                "S3CopyObjectOperator", source_bucket_key=f"s3://{bucket}/in/2.csv", dest_bucket_key=f"s3://{bucket}/3"
            ),
            run("S3ToSFTPOperator", **s3, s3_key="/3", sftp_path="/4.csv"),
            run(
                "SFTPOperator",
                ssh_conn_id="ssh_default",
                operation="get",
                remote_filepath="/4.csv",
                local_filepath=local,
            ),
            run("FTPFileTransmitOperator", local_filepath=local, remote_filepath="/5.csv"),
        ]
        branches = [
            run("SFTPToS3Operator", **s3, sftp_path="//4.csv", s3_key="6.csv"),
            run("LocalFilesystemToS3Operator", filename=local, dest_bucket=bucket, dest_key="7.csv"),
        ]
    assert (tmp_path / "5.csv").read_text() == "1,2\n"
    for writer, reader in [*pairwise(events), *zip(events[4:6], branches, strict=True)]:
        assert full_names(writer["outputs"]) == full_names(reader["inputs"])
    written = {name for event in events + branches for name in full_names(event["outputs"])}
    assert {name for name in written if name.startswith("s3://")} == set(stored())


@pytest.mark.parametrize(("prefix", "files"), [("day/", ["a.csv"]), ("day/a.csv", None), (None, ["day/a.csv"])])
def test_a_staged_file_has_its_buckets_name(snowflake, bucket, put, stored, monkeypatch, prefix, files):
    connect(monkeypatch, snowflake_default=snowflake)
    put("raw/day/a.csv", "1,2\n")
    snowflake.run("CREATE TABLE t (a int, b int)", f"CREATE STAGE inbox URL = 's3://{bucket}/raw/'")
    arguments = {"table": "t", "stage": "inbox", "file_format": "(TYPE = 'CSV')", "prefix": prefix, "files": files}
    event = run("CopyFromExternalStageToSnowflakeOperator", **arguments)
    assert (full_names(event["inputs"]), edges(event)) == (stored(), {"A <- A", "B <- B"})


def test_a_database_that_is_down_costs_its_columns_only(postgres, bucket, monkeypatch):
    connect(monkeypatch, warehouse={**postgres.connection, "port": free_port()})
    export = transfer("SqlToS3Operator", query="SELECT a FROM t", sql_conn_id="warehouse", s3_bucket=bucket, s3_key="a")
    event = event_at("fail", export)
    [cause] = errors(event)
    assert ("refused" in cause, edges(event)) == (True, {"a <- a"})
