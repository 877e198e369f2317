import socket
import sqlite3
from contextlib import closing

import pytest
from openlineage.client.event_v2 import Job, Run
from openlineage.client.transport import get_default_factory

from airflow_ol_ext.events import new_run_id, run_event, to_dict
from airflow_ol_ext.store import Store
from airflow_ol_ext.transports import DeliveryError, StoreTransport
from airflow_ol_ext.transports._spool.backend import STORE, address_of
from tests.support.forks import in_fork


def an_event():
    return run_event(Run(new_run_id()), Job("jobs", "load"), "COMPLETE")


@pytest.mark.parametrize("wrapper", ["alone", "composite", "spool"])
def test_it_writes_from_a_fork_as_airflow_configures_it(url, wrapper, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OL_EXT__STORE", url)
    own = {"type": STORE, "timeout": 60}
    config = {
        "alone": own,
        "composite": {"type": "composite", "transports": [own, {"type": "noop"}]},
        "spool": {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": str(tmp_path), "transport": own},
    }[wrapper]
    transport, event = get_default_factory().create(config), an_event()

    def send():
        transport.emit(event)
        return wrapper != "spool" or transport.close(60)

    assert in_fork(send)
    assert list(Store(url).events()) == [to_dict(event)]


def test_a_store_that_does_not_answer_costs_only_the_timeout():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        transport = StoreTransport(f"postgresql://ada:hunter2@127.0.0.1:{silent.getsockname()[1]}/db", timeout=0.2)
        with pytest.raises(DeliveryError, match=r"^the store postgresql://127.0.0.1:\d+/db gave no answer in 0.2 s$"):
            transport.emit(an_event())


def test_so_does_a_file_that_is_locked(tmp_path):
    Store(tmp_path / "s.db").add([])
    with closing(sqlite3.connect(tmp_path / "s.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(DeliveryError, match="no answer"):
            StoreTransport(str(tmp_path / "s.db"), timeout=0.1).emit(an_event())


def test_a_spool_can_tell_a_bad_event_from_a_store_that_is_down(tmp_path):
    with pytest.raises(DeliveryError, match="without a job name") as bad:
        StoreTransport(str(tmp_path / "s.db"), timeout=60).emit({"eventTime": "2026-03-01"})
    with pytest.raises(DeliveryError, match="cannot use the store") as down:
        StoreTransport("postgresql://ada:hunter2@127.0.0.1:1/db", timeout=60).emit(an_event())
    assert (bad.value.status, down.value.status) == (422, None)


def test_a_spools_address_for_it_holds_no_password():
    config = {"type": STORE, "url": "postgresql://ada:hun/t?er2@db/lineage?password=hunter2"}
    assert address_of(config) == "store postgresql://db/lineage"
