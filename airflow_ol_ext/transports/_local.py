"""Transports that need no backend."""

from __future__ import annotations

import sys
from typing import Any, TextIO

from airflow_ol_ext.protocol.validation import require_valid
from airflow_ol_ext.protocol.wire import dumps, wire_form
from airflow_ol_ext.transports._arguments import switch
from airflow_ol_ext.transports._base import AnyEvent, BaseTransport


class AccumulatingTransport(BaseTransport):
    """Keeps events in the list ``events``, for tests."""

    kind = "ol_ext_accumulating"

    def __init__(self, *, validate: bool = True) -> None:
        self.events: list[Any] = []
        self._validate = switch("validate", validate)

    def emit(self, event: AnyEvent) -> AnyEvent:
        if self._validate:
            require_valid(event)
        self.events.append(event)
        return event

    def clear(self) -> AccumulatingTransport:
        self.events.clear()
        return self


class ConsoleTransport(BaseTransport):
    """Writes each event as JSON to ``stream``: an open text file, ``"stdout"`` (the default) or ``"stderr"``."""

    kind = "ol_ext_console"

    def __init__(self, stream: TextIO | str | None = None, pretty: bool = True, *, validate: bool = True) -> None:
        if stream not in (None, "stdout", "stderr") and not hasattr(stream, "write"):
            raise ValueError(f'stream must be an open text file, "stdout" or "stderr", not {stream!r}')
        self._stream = "stdout" if stream is None else stream
        self.pretty = switch("pretty", pretty)
        self._validate = switch("validate", validate)

    @property
    def stream(self) -> TextIO:
        # Looked up each time, because Airflow and pytest replace sys.stdout as they go.
        if isinstance(self._stream, str):
            return sys.stdout if self._stream == "stdout" else sys.stderr
        return self._stream

    def emit(self, event: AnyEvent) -> AnyEvent:
        if self._validate:
            require_valid(event)
        self.stream.write(dumps(wire_form(event), self.pretty) + "\n")
        self.stream.flush()  # The provider's fork exits without flushing.
        return event


class NoopTransport(BaseTransport):
    """Validates each event, and sends it nowhere."""

    # Not "noop": openlineage-python's client would never call it.
    kind = "ol_ext_noop"

    def __init__(self) -> None:
        """Takes no settings."""

    def emit(self, event: AnyEvent) -> AnyEvent:
        require_valid(event)
        return event
