"""One folder for several backends, and for several users."""

import ctypes
import os
import shutil
import stat
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from openlineage.client.transport import get_default_factory

from airflow_ol_ext.transports import HttpTransport, SpoolTransport
from airflow_ol_ext.transports._spool.backend import address_of
from airflow_ol_ext.transports._spool.backlog import backlog_of
from airflow_ol_ext.transports._spool.queues import claim_queue
from tests.events.samples import names, small_event
from tests.support.forks import in_fork
from tests.transports.test_spool import PATIENT, fill, waiting

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
as_root = pytest.mark.skipif(os.geteuid() != 0 or sys.platform != "linux", reason="changes its user")
AIRFLOW, GUEST = 61001, 61002
URL = "http://127.0.0.1:9"
HTTP = {"type": "http", "url": URL}
KAFKA = {"type": "kafka", "topic": "t", "config": {"bootstrap.servers": "127.0.0.1:9"}}


def spool_to(directory, url, **settings):
    return SpoolTransport(directory, HttpTransport(url, max_retries=0, timeout=60, **settings), **PATIENT)


def test_each_backend_gets_only_its_own_events(tmp_path, backend, caplog):
    backend.answer = 503
    for name in "ab":
        spool_to(tmp_path, backend.url, endpoint=name).emit(small_event(name))
    assert f"{tmp_path}/v1 is a queue of OpenLineage events (1 waiting, 0 set aside) for {backend.url}/a" in caplog.text
    backend.answer, backend.requests = 201, []
    for name in "ba":
        spool_to(tmp_path, backend.url, endpoint=name).emit(small_event(name))
    assert [request.path + request.event["job"]["name"] for request in backend.requests] == ["/bb", "/bb", "/aa", "/aa"]


def test_a_new_key_sends_what_the_old_one_could_not(tmp_path, backend):
    backend.script = [401]
    for key in "old", "new":
        spool_to(tmp_path, backend.url, api_key=key).emit(small_event(key))
    assert names(backend.accepted) == ["old", "new"]


def test_a_cleared_folder_that_another_backend_has_claimed_is_not_written_to(tmp_path, backend):
    first = spool_to(tmp_path, backend.url, endpoint="a")
    first.emit(small_event("a"))
    shutil.rmtree(tmp_path)
    backend.answer = 503
    spool_to(tmp_path, backend.url, endpoint="b").emit(small_event("b"))
    first.emit(small_event("a"))
    assert sorted(path.parts[-4] for path in waiting(tmp_path)) == ["v1", "v1-2"]


def test_backends_that_start_together_get_a_queue_each(tmp_path):
    addresses = list("abcd" * 4)
    with ThreadPoolExecutor(len(addresses)) as pool:
        queues = list(pool.map(lambda address: claim_queue(tmp_path, address), addresses))
    assert len(set(queues)) == len(set(zip(addresses, queues, strict=True))) == 4


def test_what_leads_to_the_same_backend():
    ways = [
        HTTP | {"url": f"{URL}/", "timeout": 9, "auth": {"type": "api_key", "apiKey": "hunter2"}},
        HTTP | {"url": "http://ada:hunter2@127.0.0.1:9?token=hunter2", "custom_headers": {"X-Api-Key": "hunter2"}},
        {"type": "airflow_ol_ext.transports.HttpTransport", "url": f"{URL}/api/v1/lineage", "gzip": True},
        {"type": "transform", "transport": HTTP},
        {"type": "composite", "transports": {"a": HTTP, "b": {"type": "console"}}},
        HttpTransport(URL, api_key="hunter2"),
        get_default_factory().create(dict(HTTP)),
    ]
    assert {address_of(way) for way in ways} == {f"{URL}/api/v1/lineage"}
    assert address_of(KAFKA) == address_of(KAFKA | {"config": KAFKA["config"] | {"sasl.password": "hunter2"}})


def test_what_leads_to_another_backend():
    ways = [
        *(HTTP, HTTP | {"url": "http://127.0.0.1:8"}, HTTP | {"endpoint": "in"}, HTTP | {"url": f"{URL}?tenant=a"}),
        *(HTTP | {"custom_headers": {"X-Tenant": tenant}} for tenant in "ab"),
        *(KAFKA, KAFKA | {"topic": "u"}, KAFKA | {"config": {"bootstrap.servers": "127.0.0.1:8"}}),
        *({"type": "file", "log_file_path": path} for path in "ab"),
        *({"type": "acme.Transport", "bucket": bucket} for bucket in "ab"),
        *({"type": "datadog", "apiKey": "k"}, {"type": "datadog", "apiKey": "k", "site": URL}),
        {"type": "composite", "transports": [HTTP, KAFKA]},
    ]
    assert len({address_of(way) for way in ways} - {""}) == len(ways)


@pytest.mark.parametrize("umask", [0, 0o077])
def test_others_can_count_events_but_neither_read_nor_add_any(tmp_path, umask):
    previous = os.umask(umask)
    try:
        fill(tmp_path, "a")
    finally:
        os.umask(previous)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o700), (True, 0o711), (True, 0o755), (False, 0o600)}


@pytest.mark.parametrize(("before", "after"), [(0o700, 0o1777), (0o2770, 0o3770), (0o1700, 0o1700)])
def test_who_may_add_a_queue(tmp_path, before, after):
    tmp_path.chmod(before)
    fill(tmp_path, "a")
    assert stat.S_IMODE(tmp_path.stat().st_mode) == after


@pytest.fixture
def volume(backend):
    """A folder of Airflow's user that the others can reach, as they cannot reach pytest's."""
    with tempfile.TemporaryDirectory() as folder:
        backend.answer = 503
        spool_to(Path(folder, "warm"), backend.url).emit(small_event())  # They may be unable to import, too.
        os.chown(folder, AIRFLOW, AIRFLOW)
        Path(folder).chmod(0o755)
        yield Path(folder, "spool")


def as_user(user, work):
    return in_fork(lambda: (os.setgroups([]), os.setgid(user), os.setuid(user), work())[-1])


@as_root
def test_a_task_with_run_as_user_has_a_queue_of_its_own(volume, backend):
    spool = spool_to(volume, backend.url)
    for user in AIRFLOW, GUEST:
        as_user(user, lambda user=user: spool.emit(small_event(str(user))) and None)
    own, guests = sorted(waiting(volume), key=lambda path: path.stat().st_uid)
    assert as_user(GUEST, lambda: [os.access(own, os.R_OK), os.access(own.parent, os.W_OK)]) == [False, False]
    assert as_user(AIRFLOW, lambda: backlog_of(spool._folder).other_queues) == [[str(guests.parents[2]), None, 1, 0]]

    backend.answer = 201
    assert spool.close() is True  # Not even root sends what another user wrote.
    with pytest.raises(PermissionError, match="another user"):
        spool_to(guests.parents[2], backend.url)._folder.find()
    for user, accepted in (AIRFLOW, [AIRFLOW]), (GUEST, [AIRFLOW, GUEST]):
        assert as_user(user, spool.close) is True
        assert list(map(int, names(backend.accepted))) == accepted


@as_root
def test_a_queue_that_another_user_has_laid_out_is_not_used(volume, backend):
    volume.mkdir()
    volume.chmod(0o1777)
    as_user(GUEST, lambda: ((volume / "v1").mkdir(0o700), (volume / "v1-2").symlink_to(volume.parent)))
    spool = spool_to(volume, backend.url)
    as_user(AIRFLOW, lambda: spool.emit(small_event()) and None)
    assert [path.parts[-4] for path in waiting(volume)] == ["v1-3"]
    assert as_user(AIRFLOW, lambda: backlog_of(spool._folder).other_queues) == [[f"{volume}/v1", None, None, None]]


@as_root
def test_on_a_volume_that_forces_its_owner(volume, backend):
    def emit(name):
        ctypes.CDLL(None).setfsuid(AIRFLOW)  # As with an EFS access point, files are made and opened as this user.
        spool_to(volume, backend.url).emit(small_event(name))

    in_fork(lambda: emit("a"))
    assert [path.stat().st_uid for path in waiting(volume)] == [AIRFLOW]
    backend.answer = 201
    in_fork(lambda: emit("b"))
    assert names(backend.accepted) == ["a", "b"]
