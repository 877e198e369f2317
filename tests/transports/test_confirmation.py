"""Behind a stock transport that queues events or swallows failures, an event stays until the backend has it."""

import json

import pytest
from openlineage.client.facet_v2 import job_type_job
from openlineage.client.transport import get_default_factory

from airflow_ol_ext.compat import confirmed_emit
from airflow_ol_ext.transports import SpoolTransport
from tests.events.samples import names, small_event, task_event
from tests.support.backend import closed_port
from tests.support.needs import need_module
from tests.transports.test_slow_backend import emit_in_fork, until_drained
from tests.transports.test_spool import PATIENT, waiting

NOOP = {"type": "airflow_ol_ext.transports.NoopTransport"}
SCRUBBER = "airflow_ol_ext.transports.ScrubbingTransformer"
WAYS = {
    "async_http": lambda url: {"url": url},
    "datadog": lambda url: {"site": url, "apiKey": "k"},
    "composite": lambda url: {"transports": [{"type": "http", "url": url}, dict(NOOP)]},
    "transform": lambda url: {"transformer_class": SCRUBBER, "transport": {"type": "async_http", "url": url}},
}


@pytest.mark.parametrize("is_object", [False, True])
@pytest.mark.parametrize("kind", WAYS)
def test_over_http(tmp_path, backend, kind, is_object):
    if kind not in get_default_factory().transports:
        pytest.skip(f"this client has no {kind}")
    config, event = {"type": kind, **WAYS[kind](backend.url)}, small_event("a")
    event.job.facets = {"jobType": job_type_job.JobTypeJobFacet("BATCH", "DBT", "MODEL")}  # Datadog queues these.
    spool = SpoolTransport(tmp_path, get_default_factory().create(config) if is_object else config, **PATIENT)
    backend.answer = 401
    spool.emit(event)
    assert len(waiting(tmp_path)) == 1
    backend.answer = 201
    assert spool.close() is True
    assert names(backend.accepted) == ["a"]


def test_a_composite_of_fallbacks_needs_only_one(tmp_path, backend):
    members = [{"type": "http", "url": backend.url, "endpoint": name} for name in "abc"]
    composite = get_default_factory().create({"type": "composite", "transports": members, "continue_on_success": False})
    if not hasattr(composite.config, "continue_on_success"):
        pytest.skip("this client has no fallbacks")
    backend.script = [401]
    SpoolTransport(tmp_path, composite, **PATIENT).emit(small_event())
    assert ([request.path for request in backend.requests], waiting(tmp_path)) == (["/a", "/b"], [])


@pytest.fixture
def broker():
    """The address of librdkafka's own mock cluster, which listens on loopback."""
    need_module("airflow")  # Kafka's transport would import it in the test, and so reset the logging.
    owner = need_module("confluent_kafka").Producer({"test.mock.num.brokers": 1})
    [found] = owner.list_topics(timeout=60).brokers.values()
    yield f"{found.host}:{found.port}"
    del owner


def kafka(server, **settings):
    return {"type": "kafka", "topic": "lineage", "config": {"bootstrap.servers": server, "log_level": 0, **settings}}


def first_message(broker):
    client = need_module("confluent_kafka")
    consumer = client.Consumer({"bootstrap.servers": broker, "group.id": "tests"})
    consumer.assign([client.TopicPartition("lineage", number, client.OFFSET_BEGINNING) for number in range(4)])
    message = consumer.poll(60)
    consumer.close()
    return message.key(), json.loads(message.value())["job"]["name"]


@pytest.mark.server
@pytest.mark.parametrize("flush", [True, False])
@pytest.mark.parametrize("message_timeout", [100, 2000], ids=["reported", "unanswered"])
def test_kafka(tmp_path, broker, monkeypatch, caplog, flush, message_timeout):
    with closed_port() as url, monkeypatch.context() as patch:
        patch.setattr(confirmed_emit, "_KAFKA_SECONDS", 60 if message_timeout == 100 else 0.1)
        down = kafka(url.removeprefix("http://"), **{"message.timeout.ms": message_timeout}) | {"flush": flush}
        SpoolTransport(tmp_path, down, **PATIENT).emit(task_event())
    assert len(waiting(tmp_path)) == 1
    assert "Kafka did not take the event" in caplog.text
    assert SpoolTransport(tmp_path / "v1", kafka(broker) | {"flush": flush}).close() is True
    assert first_message(broker) == (b"run:tests/dag", "dag.task")


@pytest.mark.server
def test_a_courier_sends_to_kafka_from_inside_a_task(tmp_path, broker, monkeypatch):
    if not need_module("airflow").__version__.startswith("2."):
        monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "airflow-db-not-allowed:///")
    emit_in_fork(tmp_path, kafka(broker), task_event(), time_limit=1e-6)
    until_drained(tmp_path, kafka(broker))
    assert first_message(broker) == (b"run:tests/dag", "dag.task")
