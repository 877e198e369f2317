import pytest

from airflow_ol_ext.cli.main import main
from tests.graph import shop
from tests.graph.making import save


@pytest.fixture
def warehouse(tmp_path, monkeypatch):
    from tests.graph.warehouse import Warehouse

    return Warehouse(tmp_path / "warehouse.db", monkeypatch)


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def ask(*words, events=shop.EVENTS):
        save(tmp_path / "events.jsonl", events)
        capsys.readouterr()
        try:
            status = main([*words, *([] if "--events" in words else ["--events", "events.jsonl"])])
        except SystemExit as exit_:
            status = exit_.code
        return status, *capsys.readouterr()

    return ask
