"""Emits so that returning means delivered. Several of openlineage-python's transports only queue or log a failure."""

import copy
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from typing import Any

from openlineage.client.transport import HttpConfig, HttpTransport

_KAFKA_SECONDS = 30


def emit_confirmed(transport: Any, event: Any) -> None:
    kind = getattr(transport, "kind", None)
    if kind == "composite":
        _to_members(transport, event)
    elif kind == "transform":
        transport = copy.copy(transport)
        transport.transport = SimpleNamespace(emit=partial(emit_confirmed, transport.transport))
        transport.emit(event)
    elif kind in ("kafka", "msk-iam"):
        _to_kafka(transport, event)
    elif kind == "datadog":  # It would pass dbt's events to async_http.
        emit_confirmed(transport.http, event)
    elif kind == "async_http":
        shared = ("url", "endpoint", "timeout", "verify", "auth", "compression", "custom_headers", "retry")
        with closing(HttpTransport(HttpConfig(**{name: getattr(transport.config, name) for name in shared}))) as http:
            emit_confirmed(http, event)
    elif kind in ("gcplineage", "amazon_datazone_api") and not hasattr(event, "run"):
        raise TypeError(f"{kind} takes only the events of runs")
    elif any(
        getattr(step, "status_code", 0) in (301, 302, 303) for step in getattr(transport.emit(event), "history", ())
    ):
        raise ConnectionError("the backend redirected, and the transport followed without the event")
    elif getattr(transport, "wait_for_completion", lambda: True)() is False:
        raise ConnectionError("the transport still holds the event in its own queue")


def _to_members(composite: Any, event: Any) -> None:
    errors = []
    for member in composite.transports:
        try:
            emit_confirmed(member, event)
            if not getattr(composite.config, "continue_on_success", True):  # The rest are its fallbacks.
                return
        except Exception as error:
            if not composite.config.continue_on_failure:
                raise
            errors.append(error)
    if errors:
        raise errors[0]


def _to_kafka(transport: Any, event: Any) -> None:
    if transport.producer is None:
        transport._setup_producer(transport.kafka_config.config)
    producer, reports = transport.producer, []

    def produce(**message: Any) -> None:
        producer.produce(**message | {"on_delivery": lambda error, _: reports.append(error and error.str())})

    transport = copy.copy(transport)
    transport.producer, transport.flush = SimpleNamespace(produce=produce), False
    transport.emit(event)
    producer.flush(_KAFKA_SECONDS)
    if reports != [None]:
        raise ConnectionError(f"Kafka did not take the event: {reports[0] if reports else 'no answer'}")
