"""Instances of openlineage-python's models that hold exactly the given fields, known to the model or not.

Its constructors will not do: they overwrite ``_schemaURL``, and take only names that Python allows for arguments.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import attr


def model_with(model: type, fields: Mapping[str, object]) -> Any:
    """Fields of the model that are not given are None, and so stay out of the JSON."""
    known = _field_names(model)
    extra = frozenset(fields.keys() - known)
    instance: object = object.__new__(_extended(model, extra) if extra else model)
    for name in known | extra if extra else known:
        object.__setattr__(instance, name, fields.get(name))
    return instance


def reserved_names(fields: Mapping[str, object]) -> list[str]:
    """The names that Python or the models need for themselves."""
    return [name for name in fields if name == "skip_redact" or (name.startswith("__") and name.endswith("__"))]


@lru_cache(maxsize=1024)
def _field_names(model: type) -> frozenset[str]:
    return frozenset(field.name for field in attr.fields(model))


def _fields_of(instance: Any) -> dict[str, object]:
    return attr.asdict(instance, recurse=False)


@lru_cache(maxsize=1024)
def _extended(model: type, names: frozenset[str]) -> type:
    def equals(self: object, other: object) -> bool:
        return isinstance(other, model) and _fields_of(self) == _fields_of(other)

    # Not attr.make_class, which would compile the names, whatever an event has made them, as Python.
    template = attr.fields(model)[0]
    fields = [template.evolve(name=name, alias=name, init=False, validator=None) for name in sorted(names)]
    members = {
        "__attrs_attrs__": (*attr.fields(model), *fields),
        "__eq__": equals,
        "__repr__": lambda self: f"{model.__name__}({_fields_of(self)})",
        "__reduce__": lambda self: (model_with, (model, _fields_of(self))),
    }
    return type(model.__name__, (model,), members)
