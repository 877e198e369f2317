"""Plain data back into openlineage-python's models, which Kafka's keys and the stock transformers rely on."""

import typing
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, lru_cache, partial
from types import ModuleType
from typing import Any

import attr
from openlineage.client import event_v2, facet_v2

_Converter = Callable[[Any], Any]
_set = object.__setattr__


def typed_event(event: dict[str, Any]) -> Any:
    """Return the model whose JSON is ``event``. A part that does not fit its model stays plain data."""
    if "run" in event:
        return _instance(event_v2.RunEvent, event)
    return _instance(event_v2.JobEvent if "job" in event else event_v2.DatasetEvent, event)


def _instance(model: type, data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    converters = _converters(model)
    if data.keys() <= converters.keys():
        # What `model_with` would do. This is most objects of every event, so it is done without the detour.
        instance: object = object.__new__(model)
        for name, convert in converters.items():
            _set(instance, name, convert(data.get(name)) if convert else data.get(name))
        return instance
    if reserved_names(data):
        return data
    converted = {name: convert(data.get(name)) for name, convert in converters.items() if convert}
    return model_with(model, data | converted)


@cache
def _converters(model: type) -> dict[str, _Converter | None]:
    hints = typing.get_type_hints(model)
    return {field.name: _converter(hints[field.name]) for field in attr.fields(model)}


def _converter(hint: Any) -> _Converter | None:
    """None where plain data is already what the model holds."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is list:
        return _list_converter(_converter(arguments[0]))
    if origin is dict:
        if isinstance(arguments[1], type) and issubclass(arguments[1], facet_v2.BaseFacet):
            return lambda facets: facet_map(arguments[1], facets)
        return _map_converter(_converter(arguments[1]))
    if origin is not None:
        choices = [argument for argument in arguments if argument is not type(None)]
        return _converter(choices[0]) if len(choices) == 1 else None
    if isinstance(hint, type) and issubclass(hint, Enum):
        return lambda value: next((member for member in hint if member.value == value), value)
    if isinstance(hint, type) and attr.has(hint):
        return partial(_instance, hint)
    return None


def _list_converter(convert: _Converter | None) -> _Converter | None:
    if convert is None:
        return None
    return lambda items: [convert(item) for item in items] if isinstance(items, list) else items


def _map_converter(convert: _Converter | None) -> _Converter | None:
    if convert is None:
        return None
    return lambda items: {key: convert(item) for key, item in items.items()} if isinstance(items, dict) else items


def facet_map(kind: type, facets: Any) -> Any:
    if not isinstance(facets, dict):
        return facets
    return {key: _instance(_facet_model(kind, key, facet), facet) for key, facet in facets.items()}


def _facet_model(kind: type, key: str, facet: Any) -> type:
    url = facet.get("_schemaURL") if isinstance(facet, dict) else None
    standard = _standard_facets()
    if key == "parent":  # The one facet that transports read, whatever schema an old producer gave it.
        return standard.get(f"Parent{kind.__name__}", facet_v2.BaseFacet)
    is_standard = isinstance(url, str) and "openlineage" in url.lower()
    return standard.get(str(url).rpartition("/")[2], facet_v2.BaseFacet) if is_standard else facet_v2.BaseFacet


@cache
def _standard_facets() -> dict[str, type]:
    modules = [module for module in vars(facet_v2).values() if isinstance(module, ModuleType)]
    return {
        name: model
        for module in modules
        for name, model in vars(module).items()
        if isinstance(model, type) and issubclass(model, facet_v2.BaseFacet)
    }


def model_with(model: type, fields: Mapping[str, object]) -> Any:
    """Constructors overwrite ``_schemaURL`` and take only Python's names. What is not given stays out of the JSON."""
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
