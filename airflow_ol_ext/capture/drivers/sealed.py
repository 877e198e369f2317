"""For drivers written in C whose classes take no new methods, and which never make instances of a subclass.

A proxy would change the types that the task sees. So the class's own dictionary is written to, and Python is told.
"""

import ctypes
import gc
import sys
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers.dbapi import Driver

_NEWEST_PYTHON = (3, 14)
_states: dict[int, SimpleNamespace] = {}


def unsealed(kind: type) -> Any:
    """Stands for ``kind`` in `wrapping.replace`."""
    if sys.implementation.name != "cpython" or sys.version_info[:2] > _NEWEST_PYTHON:
        raise wrapping.UnknownVersionError("this version of Python is not known")
    forget_methods = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))
    [methods] = gc.get_referents(vars(kind))

    class Unsealed:
        def __setattr__(self, name: str, value: object) -> None:
            methods[name] = value
            forget_methods(kind)

    owner = Unsealed()
    object.__setattr__(owner, "__dict__", methods)
    return owner


class SealedDriver(Driver):
    """Its connections take neither attributes nor weak references, so they are known by their address."""

    def state_of(self, connection: Any) -> Any:
        return _states.get(id(connection)) or _states.setdefault(id(connection), SimpleNamespace())

    def connected(self, connection: Any, login: Any) -> None:
        _states.pop(id(connection), None)  # That was a dead one's.
        self.session(connection, login)

    def connects_through(self, module: ModuleType) -> None:
        connect = module.connect
        wrapping.after(
            module, "connect", lambda made, *call, **more: self.connected(made, partial(connect, *call, **more))
        )
