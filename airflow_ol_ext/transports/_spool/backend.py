"""The transport that a spool wraps, and what its failures mean."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

from openlineage.client.transport import get_default_factory

from airflow_ol_ext.protocol.validation import InvalidEventError
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.transports._errors import DeliveryError
from airflow_ol_ext.transports._waiting import RETRIES_WANTED

_REFUSED_FOR_CONTENT = frozenset((400, 409, 413, 422))
_CHARACTERS_SHOWN = 500


class Blame(Enum):
    EVENT = "event"
    """It will never be accepted as it is."""
    BACKEND = "backend"
    """It is down, busy, or refuses our key. No other event would fare better."""
    EITHER = "either"
    """A 500, or an exception of unknown meaning: some backends crash on an event rather than refuse it."""


class Setback(NamedTuple):
    blame: Blame
    reason: str


class Backend:
    def __init__(self, transport: Any) -> None:
        """A config is built on first use, so that events are kept even while it is wrong."""
        is_config = isinstance(transport, Mapping)
        if not (transport.get("type") if is_config else callable(getattr(transport, "emit", None))):
            raise ValueError('transport must be a transport, or its config such as {"type": "http", "url": ...}')
        self.source = transport
        self._config = dict(transport) if is_config else None
        self._transport = None if is_config else transport
        self.name = str(transport["type"]) if is_config else type(transport).__name__

    def send(self, event: object, *, retrying: bool) -> Setback | None:
        try:
            transport = self._built()
        except Exception as error:
            return Setback(Blame.BACKEND, f"the transport {self.name} cannot be set up: {_text_of(error)}")
        previous = RETRIES_WANTED.set(retrying)
        try:
            _confirm(transport, transport.emit(event))
        except Exception as error:
            return _setback(error)
        finally:
            RETRIES_WANTED.reset(previous)
        return None

    def close(self) -> None:
        if close := getattr(self._transport, "close", None):
            close()

    def _built(self) -> Any:
        if self._transport is None:
            transport = get_default_factory().create(copy.deepcopy(self._config))
            if transport.kind == "noop" and self.name != "noop":
                raise ValueError("OPENLINEAGE_DISABLED is true, and events would be thrown away")
            self._transport = transport
        return self._transport


def _confirm(transport: Any, answer: object) -> None:
    """Catch the two ways in which a stock transport returns without having delivered."""
    if any(getattr(step, "status_code", None) in (301, 302, 303) for step in getattr(answer, "history", ())):
        raise DeliveryError("the backend redirected, and the transport followed without the event", status=302)
    wait_for_completion = getattr(transport, "wait_for_completion", None)
    if wait_for_completion and wait_for_completion() is False:
        raise DeliveryError("the transport still holds the event in its own queue")


def _setback(error: Exception) -> Setback:
    reason = _text_of(error)
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        status = cause.status if isinstance(cause, DeliveryError) else getattr(response, "status_code", None)
        if isinstance(cause, InvalidEventError) or status in _REFUSED_FOR_CONTENT:
            said = scrub_text(str(getattr(response, "text", "")))[:_CHARACTERS_SHOWN]
            return Setback(Blame.EVENT, f"{reason} {said}".strip())
        if status == 500:
            return Setback(Blame.EITHER, reason)
        if status or isinstance(cause, (OSError, DeliveryError)):
            return Setback(Blame.BACKEND, reason)
    return Setback(Blame.EITHER, reason)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _text_of(error: Exception) -> str:
    text = scrub_text(str(error))
    return text if isinstance(error, (DeliveryError, InvalidEventError)) else f"{type(error).__name__}: {text}"
