"""What psycopg2 and psycopg 3 share."""

from collections.abc import Callable, Mapping
from typing import Any

from airflow_ol_ext.capture import callers
from airflow_ol_ext.capture.endpoints import Endpoint

IDLE, IN_ERROR = 0, 3
"""Two of libpq's transaction states."""


def endpoint(info: Any, settings: Mapping[str, Any], connect: Callable[..., Any]) -> Endpoint:
    """``settings`` are those that the task gave, and ``info`` has what libpq filled in."""
    host = settings.get("host") or settings.get("hostaddr") or (None if info.host.startswith("/") else info.host)
    extra = {"options": info.options} if info.options else {}
    fields = {"host": host, "port": settings.get("port") or info.port, "schema": info.dbname, "login": info.user}
    return Endpoint("postgres.POSTGRES", "postgres", **fields, extra=extra, connect=connect)


def file_of_hook() -> object:
    """``PostgresHook.copy_expert`` gives psycopg 3 the file's bytes, and not the file."""
    frames = (frame for _, frame in callers.hooks() if frame.f_code.co_name == "copy_expert")
    return next((frame.f_locals.get("filename") for frame in frames), None)
