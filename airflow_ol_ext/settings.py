"""The ``[ol_ext]`` settings. Each is declared once: its help, its default and how it is read.

Airflow imports this module while it builds its own configuration, so Airflow is imported only to read a value.
"""

import logging
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar, cast

from airflow_ol_ext._libraries import LIBRARIES

SECTION = "ol_ext"
OPTIONAL_FACETS = """
    columnLineage dataSource datasetType documentation inputStatistics lifecycleStateChange olExtReads olExtWrites
    outputStatistics schema sql
""".split()  # noqa: SIM905

_QUOTES = "\"'\u2018\u2019\u201c\u201d"
_BYTES = {"": 1, "b": 1, "bytes": 1, "k": 1e3, "kb": 1e3, "kib": 2**10, "m": 1e6, "mb": 1e6, "mib": 2**20}
_SECONDS = {"": 1, "s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1, "ms": 1e-3, "m": 60, "min": 60}

T = TypeVar("T")
log = logging.getLogger(__name__)


_kept: dict[str, object] | None = None


def keep_values() -> None:
    """For a process that works on many tasks: reading the settings is a quarter of what one costs."""
    global _kept
    _kept = {setting.key: setting() for setting in ALL}


@dataclass(frozen=True)
class Setting(Generic[T]):
    key: str
    default: str
    parse: Callable[[str], T]
    help: str
    example: str | None = None
    is_secret: bool = False

    def __call__(self) -> T:
        """The value in force. A bad one is named in the log, and the default stands in for it."""
        if _kept is not None and self.key in _kept:
            return cast(T, _kept[self.key])
        value, fault = self._read()
        if fault:
            _warn_once(fault)
        return value

    def text(self) -> str:
        from airflow_ol_ext.compat.moved import read_option

        return _unquoted(re.sub(r"(?m)(?:^|\s)#.*", "", read_option(SECTION, self.key))) or self.default

    def fault(self) -> str | None:
        return self._read()[1]

    def _read(self) -> tuple[T, str | None]:
        try:
            return self.parse(self.text()), None
        except _PartlyRead as error:
            return error.value, f"[{SECTION}] {self.key}: {error}"
        except Exception as error:  # Airflow's reader has errors of its own, as for a stray %.
            why = f"{type(error).__name__} (a % is written %%)" if self.is_secret else error
            fault = f"[{SECTION}] {self.key} is ignored, and its default ({self.default or 'none'}) is used: {why}"
            return self.parse(self.default), fault


class _PartlyRead(ValueError):
    """A bad value of a setting that holds data back, where the default would let it all out."""

    def __init__(self, message: str, value: Any) -> None:
        super().__init__(message)
        self.value = value


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


class Patterns(tuple[str, ...]):
    """Shell-style patterns, such as ``sales_*``."""

    def match(self, *texts: str) -> bool:
        return any(fnmatchcase(text, pattern) for pattern in self for text in texts)


class Rewrite(NamedTuple):
    pattern: re.Pattern[str]
    replacement: str


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(f"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]", text.strip())
    return (quoted[1] if quoted else text).strip()


def _items(text: str, separators: str = ";,\n") -> list[str]:
    """The items of a list, which may be written as in Python, JSON or YAML. ``[abc]`` is a pattern, and no list."""
    bracketed = re.fullmatch(rf"(?s)[\[(](\s*[{_QUOTES}].*|[^\[\]()]*[,*][^\[\]()]*|)[\])]", text)
    items = re.split(f"[{separators}]", bracketed[1] if bracketed else text)
    return [item for each in items if (item := _unquoted(each.strip().removeprefix("- ")))]


def _patterns(text: str) -> Patterns:
    return Patterns(_items(text))


def _id_patterns(text: str) -> Patterns:
    """Airflow's ids hold no spaces, so these part patterns too."""
    return Patterns(item for item in _items(text, r";,\s") if item != "-")


def _rewrites(text: str) -> list[Rewrite]:
    rewrites = []
    for rule in _items(text, separators=";\n"):
        pattern, arrow, replacement = map(_unquoted, rule.partition("=>"))
        if not (pattern and arrow and replacement):
            raise ValueError(f"{rule!r} is not of the form PATTERN => REPLACEMENT")
        try:
            re.sub(pattern, replacement, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"{rule!r}: {error}") from error
        rewrites.append(Rewrite(re.compile(pattern), replacement))
    return rewrites


def _facet_names(text: str) -> frozenset[str]:
    known = {name.lower(): name for name in OPTIONAL_FACETS}
    typed = {item: known.get(re.sub("[_-]", "", item.lower())) for item in _items(text, r";,\s") if item != "-"}
    names = frozenset(filter(None, typed.values()))
    if unknown := [item for item, name in typed.items() if not name]:
        raise _PartlyRead(f"{unknown[0]!r} is ignored, as it is not one of {', '.join(OPTIONAL_FACETS)}", names)
    return names


def _switches(text: str) -> Callable[[str], bool]:
    """Only the names that are listed, or all but those with a minus in front."""
    with suppress(ValueError):
        is_on = _boolean({"all": "on", "none": "off"}.get(_scalar(text), text))
        return lambda name: is_on
    items = [item.lower() for item in _items(text, r";,\s") if item != "-"]
    left_out = {item[1:] for item in items if item.startswith("-")}
    chosen = {item for item in items if not item.startswith("-")} - {"all"}

    def is_chosen(name: str) -> bool:
        return name not in left_out and (name in chosen or not chosen)

    known = sorted({library.name for library in LIBRARIES})
    if unknown := sorted((left_out | chosen).difference(known)):
        # Whoever names a library that is misspelt may be switching off one that does harm.
        raise _PartlyRead(
            f"{unknown[0]!r} is not one of {', '.join(known)}, so nothing is captured", lambda name: False
        )
    return is_chosen


def _boolean(text: str) -> bool:
    if _scalar(text) in {"true", "t", "1", "yes", "y", "on"}:
        return True
    if _scalar(text) in {"false", "f", "0", "no", "n", "off"}:
        return False
    raise ValueError(f"{text!r} is neither true nor false")


def _true_if_in_doubt(text: str) -> bool:
    try:
        return _boolean(text)
    except ValueError as error:
        raise _PartlyRead(f"{error}, and is taken as true", True) from error


def _scalar(text: str) -> str:
    """Where no list is expected, a semicolon starts a comment, as in any INI file."""
    return _unquoted(text.partition(";")[0]).lower()


def _amount(text: str, units: dict[str, float], expected: str) -> float:
    parts = re.fullmatch(r"([1-9]\d{0,2}(?:,\d{3})+|[\d_]*\.?\d+(?:e\d)?)\s*([a-z]*)", _scalar(text))
    amount = float(parts[1].replace(",", "")) * units.get(parts[2], 0) if parts else 0
    if not 0 < amount < math.inf:
        raise ValueError(f"{text!r} is not {expected}")
    return amount


def _count(text: str) -> int:
    return math.ceil(_amount(text, _BYTES, "a size above 0, such as 1000000 or 1 MB"))


def _number(text: str) -> int:
    return 0 if _scalar(text) == "0" else math.ceil(_amount(text, {"": 1}, "a number, such as 50 or 0"))


def _seconds(text: str) -> float | None:
    return _amount(text, _SECONDS, "a time above 0, such as 2.5 or 500 ms") if text else None


include_dags = Setting(
    "include_dags", "", _id_patterns, "Work only on DAGs whose id matches.", "sales_*; finance_daily"
)
exclude_dags = Setting("exclude_dags", "", _id_patterns, "Leave alone the DAGs whose id matches.", "legacy_*")
include_tasks = Setting(
    "include_tasks", "", _id_patterns, "Work only on tasks whose `task_id` or `dag_id.task_id` matches.", "load_*"
)
exclude_tasks = Setting(
    "exclude_tasks", "", _id_patterns, "Leave alone the tasks whose `task_id` or `dag_id.task_id` matches.", "*.vacuum"
)
include_connections = Setting(
    "include_connections", "", _id_patterns, "Work only on tasks that use a connection whose id matches.", "warehouse_*"
)
exclude_connections = Setting(
    "exclude_connections", "", _id_patterns, "Leave alone the tasks that use a connection whose id matches.", "hr_*"
)
drop_datasets = Setting(
    "drop_datasets",
    "",
    _patterns,
    "Leave out the datasets whose `name` or `namespace/name` matches, and their edges.",
    "*.scratch.*; s3://tmp-bucket/*",
)
rewrite_namespaces = Setting(
    "rewrite_namespaces",
    "",
    _rewrites,
    "Rules of the form `regex => replacement`. The first that matches a whole namespace replaces it, in edges too.",
    r"postgres://replica-\d+:5432 => postgres://primary:5432",
)
rewrite_names = Setting(
    "rewrite_names",
    "",
    _rewrites,
    "Rules of the form `regex => replacement`. The first that matches a whole dataset name replaces it, in edges too.",
    r"(.*\.events)_\d{8} => \1",
)
disabled_facets = Setting(
    "disabled_facets", "", _facet_names, f"Facets to leave out, of: {', '.join(OPTIONAL_FACETS)}.", "sql; dataSource"
)
copy_dataset_edges = Setting(
    "copy_dataset_edges",
    "true",
    _boolean,
    "Copy joins, filters, groupings and sorts onto each output column, where Marquez and DataHub read them.",
)
max_event_bytes = Setting(
    "max_event_bytes",
    "1000000",
    _count,
    "Size that a whole event stays under. Past it, descriptions, copied edges, SQL text and at last edges are shed.",
)
max_view_events = Setting(
    "max_view_events",
    "50",
    _number,
    "How many of the views that a task reaches get an event after its own. 0 sends none.",
)
mask_literals = Setting(
    "mask_literals", "false", _true_if_in_doubt, "Mask every literal in SQL and errors, and all source code."
)
look_up_catalog = Setting(
    "look_up_catalog", "true", _boolean, "Ask the database for columns and types. If false, only the SQL is read."
)
capture = Setting(
    "capture",
    "true",
    _switches,
    "Watch the drivers, clients and programs that a task uses: `true`, `false`, the only ones to watch, "
    "or those to leave alone, each with a minus in front.",
    "-duckdb; -pandas",
)
pass_parent_run = Setting(
    "pass_parent_run",
    "true",
    _boolean,
    "Hand Bash, Docker and Kubernetes tasks their run, in the variables that dbt-ol and Spark's listener read.",
)
deadline = Setting(
    "deadline",
    "",
    _seconds,
    "Seconds for one event's lineage, after which what is known is sent. "
    "By default half of `[openlineage] execution_timeout`, and never more than 70% of it.",
    "3",
)
dump_folder = Setting(
    "dump_folder",
    "",
    str,
    "Write each task's SQL, dialect and schema to this folder, as files that `airflow-ol-ext sql` replays.",
    "/tmp/lineage-dumps",
)
store = Setting(
    "store",
    "",
    str,
    "URL of the SQLite or PostgreSQL database that `StoreTransport` writes to, and that questions and the tab read.",
    "postgresql://lineage@db:5432/lineage",
    is_secret=True,
)
store_token = Setting(
    "store_token",
    "",
    str,
    "The bearer token that `airflow-ol-ext serve` asks of writers, and of readers on any address but 127.0.0.1.",
    is_secret=True,
)

ALL: tuple[Setting[Any], ...] = tuple(value for value in dict(globals()).values() if isinstance(value, Setting))


def changed() -> list[str]:
    """The keys that have a sound value other than their default."""
    return [setting.key for setting in ALL if not setting.fault() and setting.text() != setting.default]
