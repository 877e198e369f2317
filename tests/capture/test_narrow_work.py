"""Plain files and HTTP calls, of which only the fact is reported."""

import asyncio
import builtins
import gzip
import io
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import urlopen

import httpx
import pytest
import requests

from tests.capture.running import event_of, watching
from tests.support.events import task_facet, unseen
from tests.support.needs import need_module

FILES = [{"scope": "namespace", "namespace": "file", "cause": "file"}]


class Quiet(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def url():
    with HTTPServer(("127.0.0.1", 0), Quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook/hunter2"
        server.shutdown()


async def with_httpx(url):
    async with httpx.AsyncClient(verify=False) as client:
        await client.get(url)


async def with_aiohttp(url):
    async with need_module("aiohttp").ClientSession() as session, session.get(url):
        pass


CALLS = {
    "requests": requests.get,
    "urllib": lambda url: urlopen(url).close(),
    "httpx": lambda url: httpx.get(url, verify=False),
    "async httpx": lambda url: asyncio.run(with_httpx(url)),
    "aiohttp": lambda url: asyncio.run(with_aiohttp(url)),
}


@pytest.mark.parametrize("name", [*list(CALLS)[:-1], pytest.param("aiohttp", marks=pytest.mark.server)])
def test_a_call_is_unseen_work_on_that_host_alone(url, name):
    event = event_of(lambda: CALLS[name](url))
    assert unseen(event) == [{"scope": "namespace", "namespace": "http://127.0.0.1", "cause": "http"}]
    assert "hunter2" not in str(task_facet(event))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: open("rows.csv").close(), FILES),  # noqa: PTH123
        (lambda: Path("out").write_text("x"), FILES),
        (lambda: gzip.open("out.gz", "wb").close(), FILES),
        (lambda: shutil.copy("rows.csv", "more.csv"), FILES),
        (lambda: Path("query.sql").read_text(), []),
        (lambda: (Path("scratch.csv").write_text("x"), Path("scratch.csv").unlink()), []),
    ],
)
def test_a_data_file_that_is_opened_is_unseen_work_on_local_files(tmp_path, monkeypatch, call, expected):
    monkeypatch.chdir(tmp_path)
    for name in ("rows.csv", "query.sql"):
        Path(name).write_text("x")
    assert unseen(event_of(call)) == expected


def test_open_behaves_as_it_did(tmp_path):
    with watching():

        class Keeper:
            opener = open

        Keeper().opener(file=tmp_path / "a", mode="w").close()
        assert pickle.loads(pickle.dumps(open)) is io.open
        with pytest.raises(FileNotFoundError):
            Keeper().opener(tmp_path / "b")
    assert builtins.open is io.open
