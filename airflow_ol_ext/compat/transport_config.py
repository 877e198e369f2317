"""The transport that the provider would use, found the provider's own way.

Its adapter reads ``[openlineage] config_conn_id`` (newer providers), ``config_path`` and ``transport``, in that order.
The client then merges in ``openlineage.yml`` and the ``OPENLINEAGE__`` variables, or falls back on ``OPENLINEAGE_URL``.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from airflow_ol_ext.compat.task_environment import environment_for_airflow

_PROCESS_CONTEXT = "_AIRFLOW_PROCESS_CONTEXT"


def configured_transport() -> Any | None:
    """Build the transport. None if there is no config for one, where the client would print to the console."""
    if "airflow" not in sys.modules:  # A command, which a task may have started.
        os.environ.update(environment_for_airflow())
    with reading_the_database():
        from airflow.providers.openlineage.plugins.adapter import OpenLineageAdapter

        client = OpenLineageAdapter().get_or_create_openlineage_client()
    is_configured = (client.config.transport or {}).get("type") or os.environ.get("OPENLINEAGE_URL")
    return client.transport if is_configured else None


def nested_transports(transport: Any) -> Iterator[Any]:
    """The transport itself, and all those inside any ``composite`` or ``transform``."""
    yield transport
    kind = getattr(transport, "kind", None)
    for inner in transport.transports if kind == "composite" else [transport.transport] if kind == "transform" else ():
        yield from nested_transports(inner)


@contextmanager
def reading_the_database() -> Iterator[None]:
    """Outside a task, Airflow 3's hooks look for connections in its database only in what it takes for a server."""
    runner = sys.modules.get("airflow.sdk.execution_time.task_runner")
    if hasattr(runner, "SUPERVISOR_COMMS") or _PROCESS_CONTEXT in os.environ:
        yield
        return
    os.environ[_PROCESS_CONTEXT] = "server"
    try:
        yield
    finally:
        del os.environ[_PROCESS_CONTEXT]
