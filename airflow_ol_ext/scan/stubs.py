"""Stands in for the packages that a team's files import and that are not installed."""

import ast
import os
import re
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from airflow_ol_ext.capture import callers
from airflow_ol_ext.compat import dag_reading
from airflow_ol_ext.scan import stand_ins
from airflow_ol_ext.scan.sources import is_teams_module, tree_of

_OPERATOR = re.compile(r"[A-Z]\w*(?:Operator|Sensor)\w*")
_MAKES_NO_TASK = re.compile(r".*\.(?:V1\w+|\w*(?:Notifier|notification|Logger|Config|Secret|Mount))")
_IMPORT_ERROR = re.compile(r"ImportError|ModuleNotFoundError|Exception")


class Stub(stand_ins.Unknown):
    def _part(self, name: str) -> Any:
        whole = f"{vars(self)['_what']}.{name}"
        return _operator_class(whole) if _OPERATOR.fullmatch(name) else Stub(whole)

    def __call__(self, *_: object, **options: object) -> Any:
        name = vars(self)["_what"]
        called.append(name)
        if ("dag" in options or dag_reading.open_dag()) and not _MAKES_NO_TASK.fullmatch(name):
            stand_ins.decisions.append(f"{name}, which is not installed")
        return self

    def __mro_entries__(self, _: object) -> tuple[type]:
        """Whatever a subclass does not have is unknown."""
        return (type("Stubbed", (), {"__init__": lambda *_, **__: None, "__getattr__": lambda _, name: self}),)

    __rshift__ = __lshift__ = __rrshift__ = __rlshift__ = stand_ins.Unknown._same

    def update_relative(self, *_: object, **__: object) -> None:
        """With ``roots`` and ``leaves``, what Airflow asks of anything that a task is set beside."""

    roots = leaves = ()


called: list[str] = []
"""The names of the stubs that were called."""


def _operator_class(whole: str) -> type:
    """It is a real operator, so that its task is there. One with a known name is read like that."""
    base = dag_reading.public("BaseOperator")
    own = base.__init__.__wrapped__.__code__
    bases_arguments = set(own.co_varnames[: own.co_argcount + own.co_kwonlyargcount]) | {"default_args"}

    def __init__(self: Any, **options: Any) -> None:
        mine = {name: value for name, value in options.items() if name not in bases_arguments and name[0] != "_"}
        defaults = {name: each for name, each in (options.get("default_args") or {}).items() if name.endswith("_id")}
        base.__init__(self, **{name: value for name, value in options.items() if name not in mine})
        vars(self).update(defaults | mine, template_fields=tuple({*self.template_fields, *mine}.intersection(mine)))

    module, _, name = whole.rpartition(".")
    members = {"__init__": __init__, "__module__": module, "template_ext": (".sql",), "is_stub": True}
    made: type = type(base)(name, (base,), members)
    return made


class StubModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, Stub(self.__name__)._part(name))


class _Finder:
    """Last on ``sys.meta_path``. A library must still see that a package is missing, and so must a team's ``try``."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        frame = next(each for each in callers.frames() if not _is_importing(each))
        parent = sys.modules.get(name.rpartition(".")[0])
        if not stand_ins.is_teams(frame) or _is_expected(frame) or (parent and _has_code(parent)):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StubModule(spec.name)

    def exec_module(self, module: ModuleType) -> None: ...


class _Environment(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: str) -> Any:
        """``os.environ["NAME"]`` in a team's file would otherwise end its import."""
        if stand_ins.is_teams(sys._getframe(1)) and name not in self:
            return stand_ins.Unknown(f"the environment variable {name}")
        return super().__getitem__(name)


def install() -> None:
    sys.meta_path.append(_Finder())
    os.environ.__class__ = _Environment


def _is_importing(frame: FrameType) -> bool:
    return callers.module_of(frame).startswith(("importlib", "_frozen_importlib", "airflow_ol_ext."))


def _has_code(package: ModuleType) -> bool:
    """A module that is gone from a team's own package is a fault. An empty folder is a submodule, not checked out."""
    return is_teams_module(package) and any(any(Path(each).glob("*.py")) for each in getattr(package, "__path__", ()))


def _is_expected(frame: FrameType) -> bool:
    return any(
        node.body[0].lineno <= frame.f_lineno <= (node.body[-1].end_lineno or 0)
        and any(map(_goes_on_without, node.handlers))
        for node in ast.walk(tree_of(frame.f_code.co_filename))
        if isinstance(node, ast.Try)
    )


def _goes_on_without(handler: ast.ExceptHandler) -> bool:
    catches = not handler.type or _IMPORT_ERROR.search(ast.unparse(handler.type))
    return bool(catches) and not isinstance(handler.body[-1], ast.Raise)
