"""How an entry reads its operator. All that it reads is named, so that a test can hold it against the real class."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

from airflow_ol_ext.lineage.steps import DescriptionError


class Call:
    """``function``, applied to other values."""

    def __init__(self, function: Callable[..., Any], *arguments: Value) -> None:
        self.function = function
        self.arguments = arguments


class IfThere(str):
    """The name of an attribute that some releases of the operator lack. Its value is None in those."""


Value: TypeAlias = str | Callable[..., Any] | Call
"""An attribute's name, or a function whose parameters are named after attributes, or a ``Call``.

A parameter with a default is like ``IfThere``.
"""


class TransferError(DescriptionError):
    """One end of a transfer cannot be named. The message is for the DAG's author."""


def value_of(operator: Any, value: Value | None) -> Any:
    if value is None or (isinstance(value, IfThere) and not _has(operator, value)):
        return None
    if isinstance(value, Call):
        return value.function(*(value_of(operator, argument) for argument in value.arguments))
    if isinstance(value, str):
        if not _has(operator, value):
            raise TransferError(f"{operator.task_type} has no attribute {value}")
        return getattr(operator, value)
    wanted = [name for name in attributes_in(value) if not isinstance(name, IfThere) or _has(operator, name)]
    return value(**{str(name): value_of(operator, name) for name in wanted})


def _has(operator: Any, attribute: str) -> bool:
    """``hasattr`` would run a property, and is always true of a mock."""
    return inspect.getattr_static(operator, attribute, inspect.Parameter.empty) is not inspect.Parameter.empty


def attributes_in(value: Value) -> list[str]:
    if isinstance(value, Call):
        return [name for argument in value.arguments for name in attributes_in(argument)]
    if isinstance(value, str):
        return [value]
    parameters = inspect.signature(value).parameters.values()
    return [each.name if each.default is each.empty else IfThere(each.name) for each in parameters]


def listed(value: Any) -> list[Any]:
    """Many attributes take one item or several."""
    return list(value) if isinstance(value, list | tuple | set) else [value]


def or_root(attribute: str) -> Value:
    """For a prefix, where None means everything."""
    return Call(lambda prefix: prefix or "", attribute)
