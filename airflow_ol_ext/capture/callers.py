"""Who is calling: a team's code, one of Airflow's hooks, Airflow for its own database, or we ourselves."""

import re
import sys
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType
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
def _is_teams(module: str, file: str) -> bool:
    is_library = file.startswith((_STANDARD_LIBRARY, "<")) or any(folder in file for folder in _LIBRARY_FOLDERS)
    return not (is_library or module.startswith(_NEVER_A_TEAMS))


def is_teams(frame: FrameType) -> bool:
    return _is_teams(module_of(frame), frame.f_code.co_filename)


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
    """Those whose methods are running, from the innermost."""
    for frame in frames():
        if frame.f_code.co_varnames[:1] == ("self",) and (is_teams(frame) or ".hooks." in module_of(frame)):
            owner = frame.f_locals.get("self")
            if hasattr(type(owner), "get_connection") and hasattr(type(owner), "get_hook"):
                yield owner, frame


@cache
def team_modules() -> list[ModuleType]:
    """DAG files and their helpers."""
    found = []
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would import it.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(file, str) and "site-packages" not in file and _is_teams(f"{name}.", file):
            found.append(module)
    return found


def forget_modules() -> None:
    team_modules.cache_clear()


def team_refers_to(library: ModuleType) -> bool:
    def home(value: object) -> object:
        is_named = isinstance(value, type) or type(value).__name__.endswith(("function", "function_or_method"))
        return vars(value).get("__name__") if type(value) is ModuleType else is_named and value.__module__

    homes = {home(value) for module in team_modules() for value in list(vars(module).values())}
    return any(f"{name}.".startswith(f"{library.__name__}.") for name in homes)
