"""Exports that load on first use, so that importing a package costs next to nothing."""

from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_exports(package: str, names_by_module: Mapping[str, str]) -> Callable[[str], object]:
    """Return a module's ``__getattr__``. Each key is a module of ``package``, with the names that it defines."""
    modules = {name: module for module, names in names_by_module.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f".{modules[name]}", package), name)

    return load


class LazyModule:
    """Stands for a module, which is imported when it is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> object:
        return getattr(import_module(self._name), attribute)
