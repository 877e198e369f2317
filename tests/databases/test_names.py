from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_ol_ext.databases.names import has_missing_part, location_name

SPELLINGS = {
    ("s3://lake", "raw/orders.csv"): [
        "s3://lake/raw/orders.csv",
        "S3://lake//raw//orders.csv",
        "s3a://lake/raw/orders.csv",
        " s3n://lake/raw/orders.csv\n",
        "s3://AKIA123:hunter2/with+slash@lake/raw/orders.csv",
        "s3://lake/raw/orders.csv?s3_secret_access_key=hunter2",
        "https://lake.s3.amazonaws.com/raw/orders.csv?X-Amz-Signature=hunter2",
        "https://lake.s3.eu-west-1.amazonaws.com/raw/orders%2Ecsv",
        "https://lake.s3-eu-west-1.amazonaws.com/raw/orders.csv",
        "https://s3.eu-west-1.amazonaws.com/lake/raw/orders.csv",
    ],
    ("s3://lake", "raw"): ["s3://lake/raw", "s3://lake/raw/", "s3://lake/raw/*.csv", "s3://lake/raw/y=*/part-0"],
    ("s3://lake", "/"): ["s3://lake", "s3://lake/", "s3://lake/*"],
    ("s3://lake", "to/me@example.com/#1 what?.csv"): ["s3://lake/to/me@example.com/#1 what?.csv"],
    ("s3://my.lake", "at=12:30/a@b"): ["s3://my.lake/at=12:30/a@b", "https://my.lake.s3.amazonaws.com/at=12:30/a@b"],
    ("gs://lake", "raw/orders.csv"): [
        "gs://lake/raw/orders.csv",
        "gcs://lake/raw/orders.csv",
        "https://storage.googleapis.com/lake/raw/orders.csv?X-Goog-Signature=hunter2",
        "https://lake.storage.googleapis.com/raw/orders.csv",
    ],
    ("wasbs://lake@acme", "raw/orders.csv"): [
        "wasbs://lake@acme/raw/orders.csv",
        "wasb://lake@acme.blob.core.windows.net/raw/orders.csv",
        "azure://acme.blob.core.windows.net/lake/raw/orders.csv",
        "https://acme.blob.core.windows.net/lake/raw/orders.csv?sv=2024&sig=hunter2",
    ],
    ("abfss://lake@acme.dfs.core.windows.net", "raw/orders.csv"): [
        "abfss://lake@acme.dfs.core.windows.net/raw/orders.csv",
        "abfs://lake@ACME/raw/orders.csv",
        "abfss://acme.dfs.core.windows.net/lake/raw/orders.csv",
        "https://acme.dfs.core.windows.net/lake/raw/orders.csv?sig=hunter2",
    ],
    ("abfss://ws@onelake.dfs.fabric.microsoft.com", "a/b"): ["abfss://ws@onelake.dfs.fabric.microsoft.com/a/b"],
    ("kafka://b1:9092", "orders"): ["kafka://b1:9092/orders", "kafka://bob:hunter2@b1:9092,b2:9092/orders/"],
    ("pubsub", "topic:p:orders"): ["pubsub://projects/p/topics/orders", "pubsub://p/orders"],
    ("pubsub", "subscription:p:s"): ["pubsub://projects/p/subscriptions/s"],
    ("cassandra://c:9042", "shop.orders"): ["cassandra://c:9042/shop/orders", "cassandra://c:9042/shop.orders"],
    ("spanner://p:i", "db.s.t"): ["spanner://p:i/db/s/t"],
    ("azurecosmos://host/dbs/shop", "colls/orders"): ["azurecosmos://host/dbs/shop/colls/orders"],
    ("azurekusto://a.kusto.windows.net", "shop/orders"): ["azurekusto://a.kusto.windows.net/shop/orders"],
    ("mssharepoint://host:443/Our_site", "a b/c"): ["mssharepoint://host:443/Our site/a b/c"],
    ("inmemory://", "frame"): ["inmemory://frame"],
    ("hdfs://n1:8020_n2:8020", "/a, b"): ["hdfs://n1:8020,n2:8020/a, b"],
    ("hdfs://namenode:8020", "/raw/orders"): ["hdfs://namenode:8020/raw/orders/"],
    ("hdfs", "/raw/orders"): ["hdfs:///raw/orders", "hdfs:/raw/orders"],
    ("dbfs", "/mnt/raw"): ["dbfs:/mnt/raw/"],
    ("file://files.example.com:22", "/out/orders.csv"): [
        "sftp://files.example.com/out/orders.csv",
        "sftp://bob:hunter2@Files.example.com:22/out/orders.csv",
        "sftp://bob:hunter2@x@files.example.com//out/./orders.csv",
        "sftp://bob@corp.com:hunter2@files.example.com/out/orders.csv",
        "file://files.example.com:22/out/orders.csv",
    ],
    ("file://files.example.com:22", "orders.csv"): ["sftp://files.example.com/~/orders.csv"],
    ("file://[::1]:21", "/orders.csv"): ["ftp://[::1]/orders.csv", "ftp://bob:hunter2@[::1]:21/orders.csv"],
    ("https://api.example.com", "/v1/orders"): [
        "https://api.example.com/v1/orders?token=hunter2",
        "https://api.example.com/v1/orders?hunter2",
        "https://bob:hunter2@api.example.com:443/v1/orders/#hunter2",
        "https://api.example.com/v1/orders;jsessionid=hunter2",
    ],
    ("https://api.example.com", "/"): ["https://api.example.com?key=hunter2", "https://api.example.com?to=a@hunter2"],
    ("http://api.example.com:8080", "/users/a@b"): ["http://api.example.com:8080/users/a@b"],
    ("file", "/data/orders.csv"): [
        "/data/orders.csv",
        "//data/x/../orders.csv",
        "file:///data/orders.csv",
        "file:/data/orders.csv",
        "file://localhost/data/orders.csv",
        Path("/data/orders.csv"),
    ],
}


@pytest.mark.parametrize(("location", "name"), [(text, name) for name, texts in SPELLINGS.items() for text in texts])
def test_every_spelling_gives_one_name(location, name):
    assert location_name(location) == name


def test_a_relative_path_starts_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert location_name("out/a.csv") == ("file", str(tmp_path / "out" / "a.csv"))


@pytest.mark.parametrize(
    ("location", "message"),
    [("", "is empty"), ("  ", "is empty"), ("s3://", "names no bucket"), ("kafka://b:9092", "no dataset")],
)
def test_a_location_that_names_nothing_is_refused(location, message):
    with pytest.raises(ValueError, match=message):
        location_name(location)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["s3", "gs", "sftp", "https", "hdfs", "webdav"]), st.text("aZ9:/+=#?%!. ", max_size=8))
def test_a_password_changes_no_name(scheme, password):
    assert location_name(f"{scheme}://bob:x{password}@host/a/b") == location_name(f"{scheme}://host/a/b")


@pytest.mark.parametrize(
    ("namespace", "name", "is_missing"),
    [
        ("bigquery", "project.None.None", True),
        ("mysql://db:3306", "None.orders", True),
        ("postgres://None:5432", "shop.public.orders", True),
        ("redshift://cluster.None:5439", "shop.public.orders", True),
        ("gs://None", "a.csv", True),
        ("file", "/exports/{{ ds }}.csv", True),
        ("s3://lake", "%7B%7B%20ds%20%7D%7D/a", True),
        ("s3://lake", "None.csv", False),
        ("gdrive://root", "/country=None/a.None.csv", False),
        ("postgres://db:5432", "shop.NoneSuch.orders", False),
    ],
)
def test_a_missing_part_is_told_from_a_true_name(namespace, name, is_missing):
    assert has_missing_part(namespace, name) is is_missing
