"""Keeps a process from reaching any server by mistake, as a DAG file may try on import. It is no sandbox."""

import socket
import sys
from functools import partial, wraps
from types import ModuleType
from typing import Any, NoReturn

from airflow_ol_ext.capture import wrapping

_LOOK_UPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"})
_SENDS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_NATIVE = {
    "psycopg2": ("connect",),
    "psycopg": ("connect", "Connection.connect", "AsyncConnection.connect"),
    "MySQLdb": ("connect", "Connect", "Connection"),
    "mysql.connector": ("connect", "Connect"),
    "pyodbc": ("connect",),
    "pymssql": ("connect",),
    "oracledb": ("connect", "create_pool"),
    "cx_Oracle": ("connect",),
    "grpc": ("secure_channel", "insecure_channel"),
}
"""They open their sockets in C, where Python's audit hook does not see it."""


def refuse_connections() -> None:
    """For the rest of the process."""
    sys.addaudithook(_audit)
    for module, names in _NATIVE.items():
        wrapping.when_imported(module, partial(_replace, names))


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _LOOK_UPS or (event in _SENDS and arguments[1] is not None):
        _refuse()


def _replace(names: tuple[str, ...], module: ModuleType) -> None:
    for name in names:
        owner, _, attribute = name.rpartition(".")
        holder = getattr(module, owner) if owner else module
        setattr(holder, attribute, wraps(getattr(holder, attribute, _refuse), updated=())(lambda *_, **__: _refuse()))


def _refuse() -> NoReturn:
    raise socket.gaierror("a scan has no network")
