"""A scan's options, from the command line and from ``[tool.airflow-ol-ext]`` in ``pyproject.toml``."""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dateutil.parser import isoparse

from airflow_ol_ext._text import TextError, read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class ScanError(ValueError):
    """Nothing could be scanned. The message names the cause."""


@dataclass(frozen=True)
class ScanOptions:
    variables: Path | None = None
    connections: Path | None = None
    default_connection_type: str | None = None
    logical_date: datetime = datetime(2025, 1, 1, tzinfo=timezone.utc)
    """It is not today's by default, so that two scans of the same code agree."""
    schemas: tuple[str, ...] = ()
    """Files and folders, each with or without ``CONN_ID=`` in front."""
    extractors: tuple[str, ...] = ()
    """Beside those of ``[openlineage] extractors``."""
    stub_missing: bool = False
    history: tuple[Path, ...] = ()
    timeout: float = 60
    copy_of: tuple[Path, Path] | None = None
    """A checkout that is scanned, and the work tree that it stands for."""


def add_scan_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading DAGs", "These can also stand in pyproject.toml.").add_argument
    add("--variables", metavar="FILE", help="what `airflow variables export` writes")
    add("--connections", metavar="FILE", help="what `airflow connections export` writes; passwords are not needed")
    add("--default-connection-type", metavar="TYPE", help="of all other connections: postgres, or postgres://db/shop")
    add("--logical-date", metavar="DATE", help=f"the templates' time (default: {ScanOptions.logical_date.date()})")
    add("--schemas", metavar="[CONN_ID=]PATH", action="append", help="a snapshot, DDL, JSON, or a folder with DDL")
    add("--extractors", metavar="CLASS", action="append", help="yours, beside those of [openlineage] extractors")
    add("--stub-missing", action=argparse.BooleanOptionalAction, help="stand in for packages that are not installed")
    add("--history", metavar="EVENTS", action="append", help="take what cannot be read from the tasks' last runs")
    add("--timeout", metavar="SECONDS", help=f"for each file (default: {ScanOptions.timeout})")


def options_from(arguments: argparse.Namespace | None, folder: str | Path) -> ScanOptions:
    """An argument beats the project's setting. Relative paths start from the working folder, or from that file."""
    project, settings = project_settings(folder)
    values = {}
    for name, convert in _CONVERSIONS.items():
        key, given = name.replace("_", "-"), getattr(arguments, name, None)
        where, base = (f"--{key}", Path.cwd()) if given is not None else (f"{key} in {project}", project.parent)
        if (value := settings.get(key) if given is None else given) is not None:
            try:
                values[name] = convert(value, base)
            except (TypeError, ValueError, OverflowError) as error:
                raise ScanError(f"{where} cannot be {value!r}: {error}") from None
    return ScanOptions(**values)


def project_settings(folder: str | Path) -> tuple[Path, dict[str, Any]]:
    """The nearest ``pyproject.toml`` that has our table, from the folder upwards, and that table."""
    start = Path(folder).resolve()
    for file in filter(Path.is_file, (each / "pyproject.toml" for each in (start, *start.parents))):
        try:
            table = tomllib.loads(read_text(file)).get("tool", {}).get("airflow-ol-ext")
        except (TextError, tomllib.TOMLDecodeError) as error:
            raise ScanError(f"{file} is not valid TOML: {error}") from None
        if isinstance(table, dict):
            return file, {_known_key(key, value, file): value for key, value in table.items()}
    return start / "pyproject.toml", {}


def _known_key(given: str, value: object, file: Path) -> str:
    """Keys that are like none of a scan's are left to other commands."""
    key, known = given.replace("_", "-"), [name.replace("_", "-") for name in _CONVERSIONS]
    if key not in known and (meant := get_close_matches(key.lower(), known, n=1, cutoff=0.75)):
        raise ScanError(f"{file} has no setting {given}: did you mean {meant[0]}?")
    return key


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise TypeError("it must be text")
    return value.strip()


def _type_or_uri(value: object, _: Path) -> str:
    kind, *rest = _text(value).partition("://")
    return kind.lower().replace("postgresql", "postgres") + "".join(rest)


def _path(value: object, base: Path) -> Path:
    path = base / Path(_text(value)).expanduser()
    if not path.exists():
        raise ValueError(f"there is no {path}")
    return path


def _schema(value: object, base: Path) -> str:
    conn_id, equals, path = _text(value).partition("=")
    if not equals or "/" in conn_id or (base / _text(value)).exists():
        return str(_path(value, base))
    return f"{conn_id}={_path(path, base)}"


def schema_parts(given: str) -> tuple[str, str, str]:
    """``CONN_ID=PATH``."""
    return ("", "", given) if Path(given).exists() else given.partition("=")


def _each(convert: Callable[[object, Path], object]) -> Callable[[object, Path], object]:
    return lambda value, base: tuple(convert(each, base) for each in (value if isinstance(value, list) else [value]))


def _date(value: object, _: Path) -> datetime:
    try:
        time: datetime = isoparse(str(value).strip())
    except ValueError:
        raise ValueError("write it as 2025-01-31 or 2025-01-31T06:00+01:00") from None
    return time.astimezone(timezone.utc) if time.tzinfo else time.replace(tzinfo=timezone.utc)


def _flag(value: object, _: Path) -> bool:
    if not isinstance(value, bool):
        raise TypeError("it must be true or false")
    return value


def _seconds(value: Any, _: Path) -> float:
    if not 0 < float(value) < math.inf:
        raise ValueError("it must be above 0")
    return min(float(value), 86_400)


_CONVERSIONS: dict[str, Callable[[Any, Path], Any]] = {
    "variables": _path,
    "connections": _path,
    "default_connection_type": _type_or_uri,
    "logical_date": _date,
    "schemas": _each(_schema),
    "extractors": _each(lambda value, _: _text(value)),
    "stub_missing": _flag,
    "history": _each(_path),
    "timeout": _seconds,
}
