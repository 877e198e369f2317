"""The transport that a spool wraps, and what its failures mean."""

import copy
import time
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from openlineage.client.transport import get_default_factory

from airflow_ol_ext.compat.confirmed_emit import emit_confirmed
from airflow_ol_ext.protocol.validation import InvalidEventError
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.transports._base import RETRIES_WANTED, DeliveryError, causes
from airflow_ol_ext.transports._spool.address import inner_configs

_WITH_TIMEOUT = ("http", "async_http", "datadog", "airflow_ol_ext.transports.HttpTransport")
_TIMEOUT = 30
_CHARACTERS_SHOWN = 500


class Blame(Enum):
    EVENT = "event"
    """It will never be accepted as it is."""
    LIKELY_EVENT = "likely event"
    """Refused for its content, in words that some backends also have for a wrong or missing key."""
    EITHER = "either"
    """Backends crash or hang on some events, and firewalls block some. Only other events can tell."""
    BACKEND = "backend"
    """No other event would fare better."""


_BLAMES = dict.fromkeys((400, 409, 413, 422), Blame.LIKELY_EVENT) | dict.fromkeys((401, 429), Blame.BACKEND)


class Setback(NamedTuple):
    blame: Blame
    reason: str
    time: float


def with_long_timeouts(transport: Any) -> Any:
    """The usual 5 s spare a task that waits. None waits here, and a slower backend would never take an event."""
    if not isinstance(transport, Mapping):
        return transport
    configs = [copy.deepcopy(dict(transport))]
    for config in configs:
        configs += [inner for inner in inner_configs(config) if isinstance(inner, dict)]
        if config.get("type") in _WITH_TIMEOUT:
            config.setdefault("timeout", _TIMEOUT)
    return configs[0]


class Backend:
    def __init__(self, transport: Any) -> None:
        """A config is built on first use, so that events are kept even while it is wrong."""
        is_config = isinstance(transport, Mapping)
        if not (transport.get("type") if is_config else callable(getattr(transport, "emit", None))):
            raise ValueError('transport must be a transport, or its config such as {"type": "http", "url": ...}')
        self.source = transport
        self._transport = None if is_config else transport
        self.name = str(transport["type"]) if is_config else type(transport).__name__

    def send(self, event: object, *, retrying: bool) -> Setback | None:
        try:
            transport = self._built()
        except Exception as error:
            reason = f"the transport {self.name} cannot be set up: {_text_of(error)}"
            return Setback(Blame.BACKEND, reason, time.monotonic())
        previous = RETRIES_WANTED.set(retrying)
        try:
            emit_confirmed(transport, event)
        except Exception as error:
            return Setback(*_blame(error), time.monotonic())
        finally:
            RETRIES_WANTED.reset(previous)
        return None

    def close(self) -> None:
        if close := getattr(self._transport, "close", None):
            close()

    def _built(self) -> Any:
        if self._transport is None:
            transport = get_default_factory().create(copy.deepcopy(self.source))
            if transport.kind == "noop" and self.name != "noop":
                raise ValueError("OPENLINEAGE_DISABLED is true, and events would be thrown away")
            self._transport = transport
        return self._transport


def _blame(error: Exception) -> tuple[Blame, str]:
    for cause in causes(error):
        if isinstance(cause, InvalidEventError):
            return Blame.EVENT, _text_of(error)
        response = getattr(cause, "response", None)
        if status := cause.status if isinstance(cause, DeliveryError) else getattr(response, "status_code", None):
            said = scrub_text(str(getattr(response, "text", "")))[:_CHARACTERS_SHOWN]
            return _BLAMES.get(status, Blame.EITHER), f"{_text_of(error)} {said}".strip()
    return Blame.EITHER, _text_of(error)


def _text_of(error: Exception) -> str:
    text = scrub_text(str(error))[: 2 * _CHARACTERS_SHOWN]  # DataZone's transport quotes the whole event.
    return text if isinstance(error, (DeliveryError, InvalidEventError)) else f"{type(error).__name__}: {text}"
