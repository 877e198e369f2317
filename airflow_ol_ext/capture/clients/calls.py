"""Which calls of a client are the task's own, and how an entry is told of them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from airflow_ol_ext._lazy import LazyModule
from airflow_ol_ext.capture import callers, journal, wrapping

if TYPE_CHECKING:
    from airflow_ol_ext.capture.clients import files as files
else:
    files = LazyModule("airflow_ol_ext.capture.clients.files")

Given = dict[str, Any]
"""A call's arguments by name, without the defaults. Those that have no name are under ``args``."""
Note = Callable[[Any, Given], object]

FOR_THE_TASK: ContextVar[bool | None] = ContextVar("for_the_task", default=None)
"""Set on fsspec's event loop, whose stack does not show who asked."""

_AIRFLOWS_OWN = (
    r"(?:logging|watchtower|openlineage|airflow\.providers\.openlineage|airflow_ol_ext\.transports"
    r"|google\.cloud\.logging_v2|airflow\.sdk\.execution_time\.context|airflow\.[\w.]*(?<=\.)"
    r"(?:log|xcom|secrets|bundles|connection|variable|configuration|state_store))(?:\.|$)"
)


@cache
def _is_airflows_own(module: str) -> bool:
    """Remote logs, XCom and secrets backends, bundles, transports. A team's own backend is called from these too."""
    return bool(re.match(_AIRFLOWS_OWN, module))


def is_the_tasks() -> bool:
    """False too for what the task's description has already."""
    notes = journal.watched()
    if notes is None or (known := FOR_THE_TASK.get()) is not None:
        return bool(notes and known)
    return not (notes.is_described() or any(_is_airflows_own(callers.module_of(each)) for each in callers.frames()))


def is_for_fsspec() -> bool:
    return FOR_THE_TASK.get() is not None or is_within("s3fs.", "adlfs.")


def is_within(*packages: str) -> bool:
    """Whether one of them is making the call, and not a team's function that it has called."""
    for frame in callers.frames():
        if callers.is_teams(frame):
            break
        if callers.module_of(frame).startswith(packages):
            return True
    return False


def after(owner: Any, name: str, note: Note, failed: Note | None = None, *, in_place: bool = False) -> None:
    """Have ``note(result, given)`` called after each call that is the task's, or ``failed(error, given)``.

    A name that this release lacks is passed over. A module's function is always wrapped ``in_place``.
    """
    found = next((vars(each)[name] for each in getattr(owner, "__mro__", [owner]) if name in vars(each)), None)
    if found is None:
        return

    def make(original: Any) -> Any:
        def tell(listener: Note, outcome: Any, /, *arguments: Any, **options: Any) -> None:
            if is_the_tasks():
                names = _parameters(original)
                listener(outcome, dict(zip(names, arguments, strict=False), args=arguments[len(names) :]) | options)

        return wrapping.reporting_to(partial(tell, note), partial(tell, failed) if failed else None, original)

    if (in_place or isinstance(owner, ModuleType)) and type(found) is FunctionType:
        wrapping.replace_body(found, make)
    else:
        wrapping.replace(owner, name, make)


def later(module: str, name: str, *first: object) -> Note:
    """A function of a module that is imported at the first call: a task that makes none should not pay for it."""
    return lambda outcome, given: getattr(import_module(module), name)(*first, outcome, given)


@cache
def _parameters(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
