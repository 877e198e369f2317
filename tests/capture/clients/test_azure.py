"""Azure's real clients, against a local stand-in."""

import asyncio
from pathlib import Path

import pytest

from tests.capture.clients.reading import namespaces, read, written
from tests.capture.running import event_of
from tests.support.needs import need_module

pytestmark = [pytest.mark.server, pytest.mark.usefixtures("folder")]

BLOBS, LAKE = "wasbs://box@acme", "abfss://box@acme.dfs.core.windows.net"


@pytest.fixture
def login(cloud):
    return f"AccountName=acme;AccountKey=a2V5;BlobEndpoint={cloud.url}/acme;DfsEndpoint={cloud.url}/acme"


def test_blobs(login):
    box = need_module("azure.storage.blob").ContainerClient.from_connection_string(login, "box")
    Path("b.csv").write_text("x")

    def work():
        box.upload_blob("out/a", box.download_blob("in/a.csv").readall().decode(), overwrite=True)
        with Path("b.csv").open("rb") as file:
            box.upload_blob("out/b", file)
        box.get_blob_client("out/c").start_copy_from_url("https://acme.blob.core.windows.net/box/in/c.csv?sig=s3cr3t")
        box.get_blob_client("out/d").append_block(b"x")
        box.get_blob_client("in/unread.csv").exists()

    event = event_of(work)
    assert set(read(event)) == {"in/a.csv", "b.csv", "in/c.csv"}
    assert written(event) == {"out/a": "?!", "out/b": "?!", "out/c": "?!", "out/d": "?"}
    assert (namespaces(event), "s3cr3t" in str(event)) == ({BLOBS, "file"}, False)


def test_the_asynchronous_client(login):
    async def work():
        async with need_module("azure.storage.blob.aio").ContainerClient.from_connection_string(login, "box") as box:
            await box.upload_blob("out/a", await (await box.download_blob("in/a.csv")).readall())

    event = event_of(lambda: asyncio.run(work()))
    assert (read(event), written(event), namespaces(event)) == ({"in/a.csv": "?"}, {"out/a": "?!"}, {BLOBS})


def test_the_data_lake(cloud):
    key = {"account_name": "acme", "account_key": "a2V5"}
    box = need_module("azure.storage.filedatalake").FileSystemClient(f"{cloud.url}/acme", "box", key)
    source, target = box.get_file_client("in/a.csv"), box.get_file_client("out/a")
    event = event_of(lambda: target.upload_data(source.download_file().readall(), overwrite=True))
    assert (read(event), written(event), namespaces(event)) == ({"in/a.csv": "?"}, {"out/a": "?!"}, {LAKE})


def test_pandas_through_adlfs_counts_once(login, pd):
    need_module("adlfs")
    options = {"storage_options": {"connection_string": login}}
    event = event_of(
        lambda: pd.read_csv("abfs://box/in/a.csv", usecols=["id"], **options).to_csv("az://box/out/a", **options)
    )
    assert (read(event), written(event), namespaces(event)) == ({"in/a.csv": "id"}, {"out/a": "id!"}, {LAKE})
