import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.store import Store


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.server)])
def url(request, tmp_path):
    return request.getfixturevalue("postgres").uri if request.param == "postgres" else f"sqlite:///{tmp_path}/s.db"


@pytest.fixture
def store(url):
    opened = Store(url)
    yield opened
    opened.close()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(*words):
        capsys.readouterr()
        return main(list(map(str, words))), *capsys.readouterr()

    return command
