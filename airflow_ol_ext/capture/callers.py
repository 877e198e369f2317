"""Who is calling: a team's code, one of Airflow's hooks, Airflow for its own database, or we ourselves."""

import re
import sys
import threading
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

_STANDARD_LIBRARY = str(Path(threading.__file__).parent)
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
_NEVER_A_TEAMS = ("airflow.", "airflow_ol_ext.")
_SERVE_THEMSELVES = (
    r"(?:platform|ctypes|uuid|logging|structlog|distro|cpuinfo|keyring|openlineage|matplotlib"
    r"|google\.auth|azure\.identity|botocore\.credentials|kubernetes(?:_asyncio)?\.config|docker\.credentials"
    r"|databricks\.sdk|snowflake\.connector|airflow\.(?:providers\.openlineage|security|[\w.]*\b(?:secrets|log)))\b"
)


def frames() -> Iterator[FrameType]:
    """From the innermost."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


@cache
def is_teams_file(module: str, file: str) -> bool:
    is_library = file.startswith((_STANDARD_LIBRARY, "<")) or any(folder in file for folder in _LIBRARY_FOLDERS)
    return not (is_library or module.startswith(_NEVER_A_TEAMS))


def is_teams(frame: FrameType) -> bool:
    return is_teams_file(module_of(frame), frame.f_code.co_filename)


def is_housekeeping() -> bool:
    """Whether a library makes this call for itself: to log in, to log, or to look at the machine."""
    for frame in frames():
        if is_teams(frame) or frame.f_code.co_name == "execute":
            break
        if re.match(_SERVE_THEMSELVES, module_of(frame)):
            return True
    return False


def is_our_thread() -> bool:
    """A look-up that was given up may still be going on while the task runs."""
    return threading.current_thread().name == "airflow-ol-ext"


def hooks() -> Iterator[tuple[Any, FrameType]]:
    """Those of which a provider's method is running, from the innermost.

    Never read a team's ``f_locals``: before Python 3.13 that keeps each of its values alive, open connections too.
    """
    for frame in frames():
        if frame.f_code.co_varnames[:1] == ("self",) and ".hooks." in module_of(frame) and not is_teams(frame):
            owner = frame.f_locals.get("self")
            if hasattr(type(owner), "get_connection") and hasattr(type(owner), "get_hook"):
                yield owner, frame


_operator: Any = None


def begin_task(operator: Any) -> None:
    global _operator
    _operator = operator
    team_modules.cache_clear()


@cache
def team_modules() -> list[ModuleType]:
    """The task's own file, and the team's modules that it leads to.

    Going through all of ``sys.modules`` would take a forked worker 20 ms, as it would copy each page that it touched.
    """
    own = [getattr(_operator, name, None) for name in ("python_callable", "poke_callable")]
    waiting = {"__main__", *map(_home, [*own, *type(_operator).__mro__]), *map(module_of, filter(is_teams, frames()))}
    found: dict[str, ModuleType | None] = {}
    while waiting:
        module = sys.modules.get(name := waiting.pop())
        # Asking a lazy module for an attribute would import it.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        found[name] = module if isinstance(file, str) and is_teams_file(f"{name}.", file) else None
        if module and found[name]:
            waiting |= set(map(_home, list(vars(module).values()))) - found.keys()
    return list(filter(None, found.values()))


def _home(value: Any) -> str:
    """The name of the module that it is, or comes from. No code of the value's own is run."""
    kind = type(value)
    if kind is ModuleType:
        return str(vars(value).get("__name__"))
    if kind is partial or kind is MethodType:
        return _home(value.func if kind is partial else value.__func__)
    if kind is FunctionType:
        return _home(vars(value)["__wrapped__"]) if "__wrapped__" in vars(value) else str(value.__module__)
    if kind is BuiltinFunctionType:
        return str(value.__module__).lstrip("_")
    return str(vars(value if issubclass(kind, type) else kind).get("__module__"))


def team_refers_to(library: ModuleType) -> bool:
    top = library.__name__.partition(".")[0]
    # Teams import a package's top, and boto3 for botocore. Google's and Azure's tops are shared by all their clients.
    packages = (
        f"{library.__name__}.",
        *([] if top in ("google", "azure") else [f"{top}."]),
        *(["boto3."] if "boto" in top else []),
    )
    homes = {_home(value) for module in team_modules() for value in list(vars(module).values())}
    return any(f"{name}.".startswith(packages) for name in homes)


def team_holds(*kinds: type) -> bool:
    """Whether one of its modules has such an object, as a connection that was made when the file was imported."""
    return any(issubclass(type(value), kinds) for module in team_modules() for value in list(vars(module).values()))
