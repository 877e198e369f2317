"""The databases that DuckDB or SQLite attach. Their tables are named as a connection of their own would name them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from airflow_ol_ext.databases.snapshot import Database

_ATTACH = re.compile(
    r"""(?is)ATTACH\s+(?:(?:DATABASE|IF\s+NOT\s+EXISTS|OR\s+REPLACE)\s+)*(?:'(?P<target>(?:[^']|'')*)'|\S+)"""
    r"""(?:\s+AS\s+["'`]?(?P<alias>[\w-]+))?(?:.*?\bTYPE\s+'?(?P<kind>\w+))?"""
)
_KIND = re.compile(r"(duckdb|sqlite|postgres|mysql):(?!//)")
_PORTS = {"postgres": 5432, "mysql": 3306}


def attached_by(statements: Iterable[str], dialect: str | None) -> Iterator[tuple[str, Database | None]]:
    """Each alias in lower case. The database is None where the statement alone does not say which it is."""
    for found in filter(None, map(_ATTACH.match, statements if dialect in ("duckdb", "sqlite") else ())):
        target, kind = found["target"] or "", found["kind"]
        if prefix := _KIND.match(target):
            kind, target = prefix[1], target[prefix.end() :]
        by_suffix = "sqlite" if Path(target).suffix in (".sqlite", ".sqlite3") else dialect
        kind = (kind or urlsplit(target).scheme or by_suffix or "").lower().replace("postgresql", "postgres")
        database = _server(kind, target) if kind in _PORTS else _file(kind, target)
        yield (found["alias"] or Path(target).stem).lower(), database


def _file(kind: str, target: str) -> Database | None:
    if kind not in ("duckdb", "sqlite") or not target or ":" in target:
        return None
    file = Path(target).expanduser().resolve()
    return Database(f"{kind}://{file}", kind, file.name.partition(".")[0] if kind == "duckdb" else "", ("main",))


def _server(kind: str, target: str) -> Database | None:
    uri = urlsplit(target if "://" in target else "")
    given = {"host": uri.hostname, "port": uri.port, "name": unquote(uri.path[1:])}
    for key, value in re.findall(r"(?<!\S)(host|port|dbname|database|db)\s*=\s*([\w.-]+)(?!\S)", target):
        given[key if key in given else "name"] = value
    if not (given["host"] and given["name"]):
        return None
    namespace, name = f"{kind}://{str(given['host']).lower()}:{given['port'] or _PORTS[kind]}", str(given["name"])
    return (
        Database(namespace, kind, name, ("public",)) if kind == "postgres" else Database(namespace, kind, "", (name,))
    )
