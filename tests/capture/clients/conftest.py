import tempfile

import pytest

from tests.capture.clients.stand_ins import Cloud, serving
from tests.support.needs import need_module
from tests.support.shop import configure, shop  # noqa: F401


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def scratch():
    with tempfile.TemporaryDirectory() as name:
        yield name


@pytest.fixture
def pd():
    return need_module("pandas")


@pytest.fixture
def aws(moto_server, monkeypatch):
    for name, value in moto_server.env("aws_default").items():
        monkeypatch.setenv(name, value)
    return moto_server


@pytest.fixture
def s3(aws):
    return aws.client("s3")


@pytest.fixture
def bucket(aws, s3):
    name = aws.new_bucket()
    s3.put_object(Bucket=name, Key="in/people.csv", Body=b"id,name,email\n1,Ada,ada@example.com\n")
    return name


@pytest.fixture(scope="session")
def _cloud_server():
    with serving() as server:
        yield server


@pytest.fixture
def cloud(_cloud_server, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "/no/such/file")
    _cloud_server.cloud = Cloud(f"http://127.0.0.1:{_cloud_server.server_port}")
    return _cloud_server.cloud
