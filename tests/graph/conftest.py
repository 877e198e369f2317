import os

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


@pytest.fixture(autouse=bool(os.environ.get("OL_EXT_LONG_TESTS")))
def also_in_a_store(request, tmp_path):
    """Each history that a test asks is then stored, and must be answered alike from there."""
    from airflow_ol_ext.graph import LineageGraph
    from airflow_ol_ext.store import Store
    from tests.store.comparing import assert_answers_as_files_do

    histories, from_events = [], LineageGraph.from_events

    def noting(events, **options):
        histories.append(list(events))
        return from_events(histories[-1], **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LineageGraph, "from_events", noting)
        yield
    events = max(histories, key=len, default=[])
    if 0 < len(events) < 500 and not from_events(events).skipped.damaged:
        assert_answers_as_files_do(Store(tmp_path / "also.db"), events, request.node.name)
