"""Names that load on first use. Every task is a new process, and pays again for each module that it imports."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_exports(package: str, modules: Mapping[str, str]) -> Callable[[str], object]:
    """Return a module ``__getattr__`` for ``package``; ``modules`` maps each name to the submodule that defines it."""

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return load


class LazyModule:
    """Stands for a module, which is imported when it is first asked for a name.

    Import the module itself under ``TYPE_CHECKING``, so that its uses are still checked.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)
