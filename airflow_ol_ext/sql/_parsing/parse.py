"""SQL text to a script."""

import re
from collections.abc import Sequence
from functools import cache

from sqlglot import Dialect, Dialects

from airflow_ol_ext.sql._parsing.lexing.tokens import Source
from airflow_ol_ext.sql._parsing.limits import MAX_CHARACTERS
from airflow_ol_ext.sql._parsing.script import Script
from airflow_ol_ext.sql._parsing.scripts.walker import Place, Transcript, walk
from airflow_ol_ext.sql._parsing.statements.clause import Context, ScriptState
from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES, Syntax
from airflow_ol_ext.sql._parsing.trees.grammar import Grammar, quiet_sqlglot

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


def parse(sql: str | Sequence[str], dialect: str | None = None) -> Script:
    """Split SQL into statements, and read each. Several strings are one session, and none runs into the next.

    A statement that cannot be read has an error. An unknown dialect raises. Call it, and `resolve`, `with_room`.

    >>> script = parse("USE shop; SELEC 1; SELECT * FROM orders", "mariadb")
    >>> [statement.error for statement in script.statements]
    [None, "this is not the start of a known statement near 'SELEC'", None]
    >>> [str(table) for table in script.tables]
    ['shop.orders']
    """
    name = dialect_name(dialect)
    transcript, state = Transcript(), ScriptState()
    resembled: set[str] = set()
    with quiet_sqlglot():
        for position, text in enumerate([sql] if isinstance(sql, str) else sql):
            transcript.script = position
            if not isinstance(text, str):
                transcript.add_error(f"the SQL is not text, but {type(text).__name__}")
            elif len(text) > MAX_CHARACTERS:
                transcript.add_error(f"the script is longer than the limit of {MAX_CHARACTERS:,} characters")
            else:
                source, syntax = Source(text), syntax_for(name, text)
                if name is None and syntax.name != COMMON.name:
                    resembled.add(syntax.name)
                grammar = Grammar(source, syntax)
                walk(Context(source, syntax, grammar, state), transcript, Place())
    return Script(tuple(transcript.statements), name, resembled.pop() if len(resembled) == 1 else None)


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
