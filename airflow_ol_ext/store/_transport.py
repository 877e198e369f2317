"""The transport that writes to a store."""

from __future__ import annotations

from airflow_ol_ext._time_limit import OutOfTimeError, within
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.store._database import StoreError
from airflow_ol_ext.store._store import Store
from airflow_ol_ext.transports._base import AnyEvent, BaseTransport, DeliveryError, seconds


class StoreTransport(BaseTransport):
    """Writes each event to the store at ``url``, by default ``[ol_ext] store``, and waits for the commit."""

    kind = "ol_ext_store"

    def __init__(self, url: str | None = None, *, timeout: float = 3) -> None:
        self._store = Store(url or None)
        self._timeout = seconds("timeout", timeout)

    def emit(self, event: AnyEvent) -> AnyEvent:
        plain = wire_form(event)
        try:
            within(self._timeout, lambda: self._store.add_saved([(None, plain)], _refuse))
        except OutOfTimeError as error:
            raise DeliveryError(f"the store {self._store.label} gave {error}") from None
        except StoreError as error:
            raise DeliveryError(str(error)) from None
        return event

    def close(self, timeout: float = -1) -> bool:
        self._store.close()
        return True

    def __repr__(self) -> str:
        return f"StoreTransport({self._store.label!r})"


def _refuse(_: object, reason: str) -> None:
    raise DeliveryError(f"not stored: {reason}", 422)  # As `serve` would say, so that a spool sets it aside.
