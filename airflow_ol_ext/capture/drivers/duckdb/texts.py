"""DuckDB's SQL, with a query in the place of each Python object, so that none is taken for a table."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from airflow_ol_ext.capture.drivers.dbapi import quoted
from airflow_ol_ext.secrets.lexer import Syntax, Token, tokens

_OBJECT = (
    r"\"__duckdb_source_\w+\"|(?:pandas|arrow)_scan\(0x[^)]*\)|python_map_function\(.*, 0x\w+, 0x\w+\)"
    r"|\w+\(\[?'DUCKDB_INTERNAL_OBJECTSTORE://.*\)"
)
OBJECT = re.compile(rf'(?s)(?:"?(?P<name>\w+)"? AS (?:NOT MATERIALIZED )?\(\s*SELECT \* FROM )?(?P<source>{_OBJECT})')
"""How a relation's SQL names an object, with the variable that it was found in."""

_RANDOM = re.compile(r"(?:\b(?:unnamed_relation|df|arrow_object|parquet|json)|_RELATION)_([0-9a-f]{16})\b")
_FILE_PARAMETER = re.compile(r"(?i)(?:\b(?:read_\w+|\w+_scan)\s*\(|\bTO|\bCOPY\b[^;]*\bFROM)\s*\Z")
_BEFORE_TABLE = frozenset({"from", "join", "using", "pivot", "unpivot", "summarize", "describe", "copy"})
_ENDS_LIST = frozenset(
    {"where", "group", "order", "having", "qualify", "window", "limit", "select", "returning", "set", ";"}
)
_AFTER_TABLE = _ENDS_LIST | {
    *("union", "except", "intersect", "offset", "on", "using", "join", "inner", "left", "right", "full", "cross"),
    *("natural", "anti", "semi", "asof", "positional", "tablesample", "pivot", "unpivot", "when", "with", "fetch"),
}


class NotFollowedError(Exception):
    """The message says what the task did."""


def values_of(columns: Sequence[object]) -> str:
    """Rows that come from Python."""
    return "SELECT " + ", ".join(f"? AS {quoted(column)}" for column in columns)


def columns_of(data: Any) -> list[Any]:
    if hasattr(data, "collect_schema"):  # Polars warns if a lazy frame is asked for its columns.
        return list(data.collect_schema().names())
    for owner in ("projected_schema", "schema"):
        if hasattr(type(data), owner) and hasattr(getattr(data, owner), "names"):
            return list(getattr(data, owner).names)
    if isinstance(data, dict) or hasattr(type(data), "columns"):
        return list(getattr(data, "columns", data))
    raise NotFollowedError(f"it gave DuckDB a {type(data).__name__}, whose columns are not known")


def literal(file: Any) -> str:
    return quoted(os.fspath(file), "'")


def table_name(name: str) -> str:
    return name if re.fullmatch(r'(?:[\w.]|"[^"]*")+', name) else ".".join(map(quoted, name.split(".")))


def with_steady_aliases(sql: str) -> str:
    """Relations get random ones, and a loop's statements would all be different."""
    numbers: dict[str, int] = {}
    return _RANDOM.sub(lambda found: f"{found[0][:-16]}{numbers.setdefault(found[1], len(numbers))}", sql)


def with_files(sql: str, values: Any) -> str:
    """A parameter that names a file is filled in. No other is."""
    if not (values and re.search(r"(?i)read_|_scan|COPY", sql)):
        return sql
    parts, done, position = [], 0, -1
    for found in re.finditer(r"'(?:[^']|'')*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/|(\?|\$\w+)", sql, re.DOTALL):
        if not (mark := found[1]):
            continue
        position = int(mark[1:]) - 1 if mark[1:].isdigit() else position + 1
        if _FILE_PARAMETER.search(sql, max(found.start() - 500, 0), found.start()):
            value = values.get(mark[1:]) if isinstance(values, Mapping) else values[position]
            files = value if isinstance(value, list | tuple) else [value]
            if files and all(isinstance(file, str | os.PathLike) for file in files):
                parts += [
                    sql[done : found.start()],
                    f"[{', '.join(map(literal, files))}]" if files is value else literal(value),
                ]
                done = found.end()
    return "".join([*parts, sql[done:]])


def with_queries(sql: str, queries: Mapping[str, str | None], required: Sequence[str] = ()) -> str:
    """``queries`` has one for each name in lower case, or None where it is not known.

    >>> with_queries("SELECT df.a FROM t, df JOIN df AS b USING (df)", {"df": "SELECT 1"})
    'SELECT df.a FROM t, (SELECT 1) AS "df" JOIN (SELECT 1) AS b USING (df)'
    """
    lower = sql.lower()
    if not (required or any(name in lower for name in queries)):
        return sql
    found = [token for token in tokens(sql, Syntax()) if token.kind != "comment"] + [Token("sign", ";", len(sql))] * 3
    parts, done, placed = [], 0, set()
    for first, at in _tables(found):
        name, after = found[at], found[at + 1]
        if (key := name.text.lower()) not in queries:
            continue
        if queries[key] is None:
            raise NotFollowedError(f"it gave DuckDB a Python object, {name.text}, whose rows' origin is not known")
        has_alias = after.kind in ("word", "name") and after.keyword not in _AFTER_TABLE
        is_bare = has_alias or found[first - 1].keyword in ("copy", "summarize", "describe")
        parts += [sql[done : found[first].start - len(found[first].opener)], f"({queries[key]})"]
        parts += [] if is_bare else [f" AS {quoted(name.text)}"]
        done = name.end + len(name.opener)
        placed.add(key)
    named = {token.text.lower() for token in found} - placed
    if missed := [name for name in required if name.lower() in named]:
        raise NotFollowedError(f"it gave DuckDB a Python object, {missed[0]}, in a way that is not known")
    return "".join([*parts, sql[done:]])


class _Level:
    """What lies within one pair of parentheses."""

    def __init__(self, defines: str = "") -> None:
        self.defines = defines
        self.ctes: set[str] = set()
        self.is_in_list = False


def _tables(found: list[Token]) -> list[tuple[int, int]]:
    """Where each name that is read as a table starts and ends, but for a CTE's and one in another schema."""
    words = [token.keyword for token in found]
    levels, tables, is_due = [_Level()], [], False
    for at, (token, word) in enumerate(zip(found[:-3], words, strict=False)):
        level = levels[-1]
        if is_due and (token.kind in ("word", "name", "string")) and word not in ("select", "from"):
            last = at + 2 if token.text.lower() in ("main", "temp") and words[at + 1] == "." else at
            is_cte = last == at and any(token.text.lower() in each.ctes for each in levels)
            is_target = words[at - 1] == "copy" and words[last + 1] != "to"
            if words[last + 1] not in (".", "(") and not (is_cte or is_target):
                tables.append((at, last))
        is_nested_join = is_due and word == "(" and words[at - 1] != "using"
        is_operand = word == "from" and (
            words[at - 1] == "delete" or words[at - 2 : at] in (["is", "distinct"], ["not", "distinct"])
        )
        is_due = (word in _BEFORE_TABLE and not is_operand) or (word == "," and level.is_in_list) or is_nested_join
        if word == "(":
            levels.append(_Level(_cte_before(found, words, at)))
        elif word == ")" and len(levels) > 1:
            _close(levels)
        elif (word == "from" and not is_operand) or word in _ENDS_LIST:
            level.is_in_list = word == "from"
            level.ctes = set() if word == ";" else level.ctes
    return tables


def _close(levels: list[_Level]) -> None:
    closed = levels.pop()
    levels[-1].ctes.add(closed.defines)


def _cte_before(found: list[Token], words: list[str], at: int) -> str:
    while words[at - 1] in ("not", "materialized"):
        at -= 1
    if words[at - 1] != "as":
        return ""
    if words[at - 2] == ")":  # It names its columns.
        at = max(index for index in range(at) if words[index] == "(") + 1
    return found[at - 2].text.lower() if words[at - 3] in ("with", "recursive", ",") else ""
