"""A hash of all that decides what a task does, but for its SQL. `diff` tells by it that something else was edited."""

import ast
import dis
import hashlib
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType
from typing import Any

from airflow.models import BaseOperator

from airflow_ol_ext.runtime.code_hash import codes_in, function_behind, is_teams, referred_to

# What differs between two imports of one file: the time, an address, and the name that Airflow gives its module.
# A time that a person typed ends with 00 or 59 seconds.
_FLEETING = re.compile(
    r"\d{4}-?\d\d-?\d\d[T _]?\d\d:?\d\d:?(?:\d\d\.\d{6}|(?!00|59)\d\d)|\b1\d{9}\.\d+| at 0x\w+|unusual_prefix_\w{40}"
)
_WORD_WITH_PATH = re.compile(r"[\w./-]*[./][\w./-]+")
_SCRIPTS = (".py", ".sh", ".sql", ".R", ".yml", ".yaml", ".ipynb")
_PLAIN = (bool, int, float, bytes, date, timedelta, Decimal, Enum, type(None))
_DEEPEST = 12
_ONLY_SCHEDULES = re.compile(r"poke_interval|poll_interval|timeout|deferrable|mode|show_return_value_in_logs")


class Arguments:
    def __init__(self, folder: Path, home: Path, copy_of: tuple[Path, Path] | None) -> None:
        self._folder, self._home = folder, str(home)
        self._copy, self._original = map(str, copy_of or (folder, folder))
        self._sql: Collection[str] = ()
        self._sources: Collection[str] = ()
        self._seen: set[object] = set()
        self.texts: set[str] = set()
        """Those that the last task's hash has covered, and the names in its code."""

    def of_task(self, task: Any, sql: Collection[str], sources: Collection[str], more: object = ()) -> str:
        """``sql`` has the texts that the scan has read, as the DAG file gives them."""
        self._sql, self._sources, self._seen = sorted({text.strip() for text in sql}), sources, set()
        self.texts = set(sql)
        given = getattr(task, "partial_kwargs", None) or vars(task)
        mapped = [getattr(getattr(task, name, None), "value", None) for name in _MAPPED]
        kind = task.operator_class if isinstance(task.operator_class, type) else type(task)
        own = {name: value for name, value in given.items() if _is_argument(name)}
        own["outlets"] = [getattr(each, "name", None) or getattr(each, "uri", "") for each in task.outlets or ()]
        try:
            parts = repr(self._plain([kind, own, mapped, getattr(task, "python_callable", None), more], 0))
            return _digest(parts + repr(self._plain(task.params.dump(), 0) if "params" in parts else ""))
        except Exception:  # A team's object may do anything when it is read.
            return self.of_file(task.dag.fileloc)

    def without_own_folders(self, text: str) -> str:
        """Each scan has an Airflow home of its own, and an old revision is in a folder of its own."""
        return text.replace(self._copy, self._original).replace(self._home, "$AIRFLOW_HOME")

    def of_file(self, path: str) -> str:
        return _digest(_meaning_of(Path(path)))

    def _plain(self, value: Any, depth: int) -> object:
        """Of any other object only its class counts: its text may hold an address."""
        inner = partial(self._plain, depth=depth + 1)
        if isinstance(value, str | PurePath):
            return self._text(str(value))
        if isinstance(value, _PLAIN) or depth > _DEEPEST:
            return _FLEETING.sub("", str(value)) if isinstance(value, _PLAIN) else None
        if isinstance(value, Mapping):
            return sorted((str(key), repr(plain)) for key, each in value.items() if (plain := inner(each)))
        if isinstance(value, list | tuple | set | frozenset):
            found = list(filter(None, map(inner, value)))
            return found if isinstance(value, list | tuple) else sorted(map(repr, found))
        if isinstance(value, partial):
            return inner([value.func, value.args, value.keywords])
        if function := function_behind(value):
            return self._once(function, function.__code__.co_filename) and inner(list(self._parts_of(function)))
        if isinstance(value, type):
            bases = (each for each in value.__mro__ if self._once(each, _file_of(each)))
            return [inner({name: its for name, its in vars(each).items() if name[:2] != "__"}) for each in bases]
        is_data = hasattr(value, "__dataclass_fields__") or is_teams(type(value).__module__, _file_of(type(value)), ())
        has_fields = is_data and not hasattr(value, "task_id") and hasattr(value, "__dict__")
        return [type(value).__name__, inner([type(value), vars(value)]) if has_fields else None]

    def _once(self, value: Any, file: str | None) -> bool:
        is_new = value not in self._seen and is_teams(value.__module__, file, ())
        self._seen.add(value)
        return is_new

    def _parts_of(self, function: FunctionType) -> Iterator[object]:
        codes = list(codes_in(function.__code__))
        for step in (step for code in codes for step in dis.get_instructions(code) if step.opname != "NOP"):
            is_named = step.opcode in (*dis.hasconst, *dis.hasname) and not isinstance(step.argval, CodeType)
            yield from (step.opcode, step.argval if is_named else step.arg if step.opcode in _COUNTED else None)
            if step.opname == "IMPORT_NAME":  # It is not imported until the task runs.
                yield [_digest(_meaning_of(file)) for file in self._files_of(step.argval)]
        yield from (function.__defaults__, function.__kwdefaults__)
        with suppress(ValueError):  # A cell that is still empty.
            yield from referred_to(function, codes, {}, ())

    def _files_of(self, module: str) -> list[Path]:
        """Of a module of the team's, or of those of its package that were read."""
        stem = module.replace(".", "/")
        read = (
            Path(each) for each in self._sources if each.endswith(".py") and re.search(rf"/{stem}(/\w+)?\.py$", each)
        )
        roots = (self._folder, self._folder.parent, self._folder.parent / "plugins")
        near = (root / name for root in roots for name in (f"{stem}.py", f"{stem}/__init__.py"))
        return [file for file in dict.fromkeys([*near, *read]) if file.is_file()]

    def _text(self, text: str) -> object:
        """With what is in the scripts and dbt projects that it names."""
        self.texts.add(text)
        if (piece := text.strip()) in self._sql or (" " in piece and any(piece in sql for sql in self._sql)):
            return None  # Its SQL, or a piece of an f-string that gives it.
        for sql in (each for each in self._sql if " " in each):  # In a command.
            text = text.replace(sql, "")
        places = (
            base / word for word in _WORD_WITH_PATH.findall(text)[:50] for base in (self._folder, self._folder.parent)
        )
        files = [_meaning_of(file) for place in places for file in _scripts_at(place)]
        here = str(self._folder).replace(self._copy, self._original)
        text = _FLEETING.sub("", self.without_own_folders(text).replace(here, ""))
        return [re.sub(r"\s{2,}", " ", text), _digest(files)]


_MAPPED = ("expand_input", "op_kwargs_expand_input")
_COUNTED = frozenset(dis.opmap.values()) - {*dis.hasconst, *dis.hasname}


@cache
def _common_names() -> frozenset[str]:
    """Those of every operator: retries, owners, callbacks."""
    return frozenset({*vars(BaseOperator(task_id="any")), "dag", "task_group", "default_args"}) - {"trigger_rule"}


def _is_argument(name: str) -> bool:
    return not (
        name.startswith(("_", "downstream_", "upstream_")) or name in _common_names() or _ONLY_SCHEDULES.fullmatch(name)
    )


def _file_of(kind: type) -> str | None:
    files = (each.__code__.co_filename for each in vars(kind).values() if isinstance(each, FunctionType))
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or next(files, None)


def _scripts_at(place: Path) -> list[Path]:
    with suppress(OSError):
        if (place / "dbt_project.yml").is_file():
            return sorted(file for name in ("models", "macros", "snapshots") for file in (place / name).rglob("*.sql"))
        return [place] if place.suffix in _SCRIPTS and place.is_file() else []
    return []


@cache
def _meaning_of(file: Path) -> str:
    """Python without its comments and layout."""
    try:
        content = file.read_bytes()
    except OSError:
        return ""
    with suppress(SyntaxError, ValueError, RecursionError):
        return ast.dump(ast.parse(content)) if file.suffix == ".py" else repr(content.split())
    return repr(content)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
