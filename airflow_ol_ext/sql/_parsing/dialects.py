"""From the name that a user gave a dialect, or from none, to its syntax."""

from __future__ import annotations

import re
from functools import cache

from sqlglot import Dialect, Dialects

from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES, Syntax

_ALIASES = {
    "athena": ("awsathena",),
    "bigquery": ("gcpbigquery", "googlesql"),
    "hive": ("hiveql",),
    "mysql": ("mariadb",),
    "oracle": ("plsql",),
    "postgres": ("cockroachdb", "greenplum", "pg", "plpgsql", "postgresql"),
    "presto": ("prestodb",),
    "spark": ("sparksql",),
    "sqlite": ("sqlite3",),
    "tsql": ("azuresql", "mssql", "sqlserver", "synapse", "transactsql"),
}


class UnknownDialectError(ValueError):
    """The message lists the known dialects."""


def dialect_name(dialect: str | None) -> str | None:
    """sqlglot's name for a dialect.

    >>> dialect_name("PostgreSQL"), dialect_name("T-SQL"), dialect_name("mysql+pymysql"), dialect_name("")
    ('postgres', 'tsql', 'mysql', None)
    """
    name = re.sub(r"[\s_-]|\+.*", "", (dialect or "").lower())
    if name in ("", "ansi", "generic"):
        return None
    name = next((known for known, aliases in _ALIASES.items() if name in aliases), name)
    if name not in SYNTAXES and name not in {known.value for known in Dialects}:
        raise UnknownDialectError(f"unknown SQL dialect {dialect!r}; the known ones are {', '.join(sorted(SYNTAXES))}")
    return name


def syntax_for(dialect: str | None, text: str) -> Syntax:
    if dialect is None:
        from airflow_ol_ext.sql._parsing.recognition import recognise  # A task nearly always has a dialect.

        return recognise(text)
    return SYNTAXES.get(dialect) or _borrow(dialect)


@cache
def _borrow(dialect: str) -> Syntax:
    """A further dialect of sqlglot's is written like the one that it derives from: StarRocks like MySQL."""
    ancestors = (ancestor.__name__.lower() for ancestor in type(Dialect.get_or_raise(dialect)).__mro__)
    parent = next((SYNTAXES[name] for name in ancestors if name in SYNTAXES), COMMON)
    return parent._replace(grammars=(dialect, *parent.grammars))
