"""The servers that a task calls over HTTP, through no client that is followed. Only their hosts are kept."""

from types import ModuleType
from typing import Any

from airflow_ol_ext._libraries import LIBRARIES
from airflow_ol_ext.capture import callers, journal, wrapping
from airflow_ol_ext.capture.clients import calls

_MOST_HOSTS = 5
_ACCOUNTED_FOR = (
    *{
        f"{each.module.partition('.')[0]}."
        for each in LIBRARIES
        if each.entry.startswith(("drivers", "clients", "frames", "unfollowed"))
    },
    *(
        "airflow.sdk.api.",
        "google_auth_httplib2",
        "msal.",
        "sentry_sdk.client",
        "sentry_sdk.transport",
        "opentelemetry.exporter.",
    ),
)


def wrap(module: ModuleType) -> None:
    if module.__name__ == "http.client":  # Under urllib, urllib3 and requests.
        wrapping.after(module.HTTPConnection, "putrequest", _note_connection)
    elif module.__name__ == "httpx":
        wrapping.after(module.Client, "send", _note_response)
        wrapping.after(module.AsyncClient, "send", _note_response)
    else:
        wrapping.after(module.ClientSession, "_request", _note_response)


def _note_connection(_: object, connection: Any, /, *__: object, **___: object) -> None:
    _note("https" if connection.default_port == 443 else "http", connection._tunnel_host or connection.host)


def _note_response(response: Any, /, *_: object, **__: object) -> None:
    _note(response.url.scheme, response.url.host)


def _note(scheme: str, host: str) -> None:
    if not calls.is_within(*_ACCOUNTED_FOR) and calls.is_the_tasks() and not callers.is_housekeeping():
        journal.entry(__name__, _Servers).add(f"{scheme}://{host}")


class _Servers:
    def __init__(self) -> None:
        self._names: dict[str, None] = {}

    def add(self, name: str) -> None:
        self._names[name if name in self._names or len(self._names) < _MOST_HOSTS else "other servers"] = None

    def steps(self) -> list[Any]:
        from airflow_ol_ext.lineage.steps import Unseen

        message = "it called {}, and what went to and fro is not followed"
        return [
            Unseen(message.format(name), "http", namespace=name if "://" in name else "http") for name in self._names
        ]
