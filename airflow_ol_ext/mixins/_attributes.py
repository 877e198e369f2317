"""Reading what a mixin was told to look for on its operator."""

from __future__ import annotations

import inspect
from typing import Any

from airflow_ol_ext.lineage.steps import DescriptionError

_MISSING = object()


def required(operator: object, name: str, advice: str) -> Any:
    """The value of an attribute, a property or a method that takes no argument. None is a fault."""
    from airflow_ol_ext.runtime.descriptions import did_you_mean

    owner = type(operator).__name__
    # Not hasattr: an AttributeError inside a property is another fault than a missing property.
    if inspect.getattr_static(operator, name, _MISSING) is _MISSING and not hasattr(operator, name):
        raise DescriptionError(f"{owner} has no attribute {name}: {advice}{did_you_mean(operator, name)}")
    value = optional(operator, name)
    if value is None:
        raise DescriptionError(f"{owner}.{name} is None: {advice}")
    return value


def optional(operator: object, name: str) -> Any:
    value = getattr(operator, name)
    return value() if inspect.isroutine(value) else value
