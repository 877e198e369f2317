"""A strict client for scripts and tests."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from airflow_ol_ext.protocol.validation import require_valid
from airflow_ol_ext.transports import ConsoleTransport, HttpTransport, NoopTransport

log = logging.getLogger(__name__)
_Event = TypeVar("_Event")


class _Emitter(Protocol):
    def emit(self, event: Any) -> object: ...


class LineageClient:
    """Checks each event, then sends it. An invalid event raises `InvalidEventError` and is not sent.

    The transport is the first that applies: none if disabled, the one given, HTTP if there is a URL, the console.
    ``url``, ``endpoint``, ``api_key`` and ``disabled`` fall back on ``OPENLINEAGE_URL`` and its like. The other
    arguments are `HttpTransport`'s.
    """

    def __init__(
        self,
        transport: _Emitter | None = None,
        url: str | None = None,
        *,
        endpoint: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        verify_tls: bool | None = None,
        max_retries: int | None = None,
        params: Mapping[str, str] | None = None,
        gzip: bool | None = None,
        ca_bundle: str | os.PathLike[str] | None = None,
        time_limit: float | None = None,
        disabled: bool | None = None,
    ) -> None:
        http = {
            "url": url,
            "endpoint": endpoint,
            "api_key": api_key,
            "headers": headers or None,
            "timeout": timeout,
            "verify_tls": verify_tls,
            "max_retries": max_retries,
            "params": params or None,
            "gzip": gzip,
            "ca_bundle": ca_bundle,
            "time_limit": time_limit,
        }
        given = {name: value for name, value in http.items() if value is not None}
        self.disabled = _is_disabled(disabled)
        self.transport: Any = NoopTransport() if self.disabled else _choose_transport(transport, given)

    def emit(self, event: _Event) -> _Event:
        """Send the event and return it. What is valid but suspect is logged as a warning."""
        for warning in require_valid(event):
            log.warning("%s", warning)
        self.transport.emit(event)
        return event

    def close(self) -> bool:
        """Close the transport. False means that it still held events."""
        close = getattr(self.transport, "close", None)
        return close is None or close() is not False

    def __enter__(self) -> LineageClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        # Another library's transport may show its credentials in its repr.
        is_ours = type(self.transport).__module__.startswith("airflow_ol_ext.")
        shown = repr(self.transport) if is_ours else type(self.transport).__name__
        return f"LineageClient(transport={shown}, disabled={self.disabled})"


def _is_disabled(argument: bool | None) -> bool:
    if argument is not None:
        if not isinstance(argument, bool):
            raise TypeError(f"disabled must be True or False, not {argument!r}")
        return argument
    text = os.environ.get("OPENLINEAGE_DISABLED", "").strip()
    if text.lower() not in ("", "true", "false"):
        raise ValueError(f"OPENLINEAGE_DISABLED must be true or false, not {text!r}")
    return text.lower() == "true"


def _choose_transport(transport: _Emitter | None, given: dict[str, Any]) -> _Emitter:
    if transport is not None:
        if not callable(getattr(transport, "emit", None)):
            raise TypeError(f"transport must have an emit method, which {type(transport).__name__} has not")
        if given:
            raise ValueError(f"give either a transport or HTTP settings ({', '.join(given)}), not both")
        return transport
    variables = {name: f"OPENLINEAGE_{name.upper()}" for name in ("url", "endpoint", "api_key")}
    if _authenticates_otherwise(given):
        del variables["api_key"]
    inherited = {name: text for name, variable in variables.items() if (text := os.environ.get(variable, "").strip())}
    settings: dict[str, Any] = inherited | given
    if "url" in settings:
        return HttpTransport(**settings)
    if settings:
        names = ", ".join(name if name in given else variables[name] for name in settings)
        raise ValueError(f"HTTP settings ({names}) need a URL: pass url, or set OPENLINEAGE_URL")
    return ConsoleTransport()


def _authenticates_otherwise(given: dict[str, Any]) -> bool:
    has_header = any(str(name).lower() == "authorization" for name in given.get("headers", ()))
    return has_header or "@" in urlsplit(str(given.get("url", ""))).netloc
