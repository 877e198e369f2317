"""SQL text to a script."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from sqlglot import Dialect, Dialects

from airflow_ol_ext.sql._parsing.lexing.tokens import Source
from airflow_ol_ext.sql._parsing.limits import MAX_CHARACTERS
from airflow_ol_ext.sql._parsing.script import Script, SearchPath, Statement
from airflow_ol_ext.sql._parsing.scripts.walker import Place, Transcript, walk
from airflow_ol_ext.sql._parsing.statements.clause import Context, ScriptState
from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES, Syntax
from airflow_ol_ext.sql._parsing.trees.built_ins import borrowed_in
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

_SIGNS = {
    "oracle": "VARCHAR2 | PACKAGE BODY | DBMS_OUTPUT | DBMS_STATS | SET SERVEROUTPUT | WHENEVER SQLERROR | "
    "BULK COLLECT",
    "tsql": "DECLARE @ | SET NOCOUNT | SET IDENTITY_INSERT | SET XACT_ABORT | BEGIN TRY | OBJECT_ID ( | "
    "( NOLOCK ) | ] . [ | @ @ ROWCOUNT | @ @ FETCH_STATUS | EXEC ( | SP_EXECUTESQL | SP_RENAME | "
    "CREATE PROC | OUTPUT INSERTED | OUTPUT DELETED | OUTPUT $ ACTION",
    "clickhouse": "MERGETREE | REPLACINGMERGETREE | PREWHERE | ARRAY JOIN | UINT8 | UINT32 | UINT64",
    "bigquery": "INT64 | FLOAT64 | SAFE_CAST ( | SAFE_DIVIDE ( | _TABLE_SUFFIX | SELECT AS STRUCT | "
    "SELECT AS VALUE | SAFE_OFFSET ( | TO_JSON_STRING ( | GENERATE_DATE_ARRAY (",
    "mysql": "DELIMITER $ $ | DELIMITER / / | ON DUPLICATE KEY | ENGINE = INNODB | LOW_PRIORITY | AUTO_INCREMENT",
    "teradata": "MULTISET TABLE | VOLATILE TABLE | FOR ACCESS | PRIMARY INDEX | REPLACE MACRO | ; SEL",
    "snowflake": "LATERAL FLATTEN | COPY INTO @ | USE WAREHOUSE | USE ROLE | USE DATABASE | PUT FILE :",
    "redshift": "DISTKEY | SORTKEY | DISTSTYLE | IAM_ROLE | APPROXIMATE COUNT",
    "databricks": "LATERAL VIEW | INSERT OVERWRITE TABLE | USING DELTA | STREAMING TABLE | FROM STREAM ( | "
    "GLOBAL_TEMP . | SET HIVE . | SET SPARK .",
    "duckdb": "POSITIONAL JOIN | READ_CSV_AUTO ( | READ_JSON_AUTO ( | READ_PARQUET (",
}
"""Runs of tokens that only one dialect writes."""
_SHAPES = {
    "tsql": re.compile(r"\nGO[ \t\r]*(?:\n|$)|PIVOT\s*\([^;]{1,200}?\sIN\s*\(\s*\["),
    "bigquery": re.compile(r'`[\w-]+\.[\w-]+(?:\.[\w*$-]+)?`|\s"""\s*\w+\s'),
    "snowflake": re.compile(r"\bFROM\s+@(?:[~%]|[\w.]+/)|\$\d+:[A-Z_]"),
}
_T_SQL_HINTS = re.compile(r"DBO\.|(?:CROSS|OUTER)\s+APPLY\b|FOR\s+(?:JSON|XML)\b|(?:INTO|TABLE)\s+#\w")
"""Other databases have these too, or keep them after a move from SQL Server, so they only choose the first parser."""

_STRINGS_AND_COMMENTS = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_WORD_OR_MARK = re.compile(r"\w+|\S")
_STRING_AND_NEXT = re.compile(r"--[^\n]*|'(?:[^']*')?(\w?)")


def parse(sql: str | Sequence[str], dialect: str | None = None, functions: frozenset[str] = frozenset()) -> Script:
    """Split SQL into statements, and read each. Several strings are one session, and none runs into the next.

    A statement that cannot be read has an error. An unknown dialect raises. Call it, and `resolve`, `with_room`.
    ``functions`` are a user's, although sqlglot knows their names.

    >>> script = parse("USE shop; SELEC 1; SELECT * FROM orders", "mariadb")
    >>> [statement.error for statement in script.statements]
    [None, "this is not the start of a known statement near 'SELEC'", None]
    >>> [str(table) for table in script.tables]
    ['shop.orders']
    """
    texts, name = (sql,) if isinstance(sql, str) else tuple(sql), dialect_name(dialect)
    return (_parse_again if all(type(text) is str for text in texts) else _parse)(texts, name, functions)


def _parse(texts: tuple[str, ...], name: str | None, functions: frozenset[str]) -> Script:
    transcript, state = Transcript(), ScriptState()
    resembled: set[str] = set()
    functions |= borrowed_in(texts, name)
    with quiet_sqlglot():
        for position, text in enumerate(texts):
            transcript.script = position
            if not isinstance(text, str):
                transcript.add_error(f"the SQL is not text, but {type(text).__name__}")
            elif len(text) > MAX_CHARACTERS:
                transcript.add_error(f"the script is longer than the limit of {MAX_CHARACTERS:,} characters")
            else:
                source, syntax = Source(text), syntax_for(name, text)
                if name is None and syntax.name != COMMON.name:
                    resembled.add(syntax.name)
                grammar = Grammar(source, syntax, functions)
                walk(Context(source, syntax, grammar, state), transcript, Place())
    return Script(tuple(transcript.statements), name, resembled.pop() if len(resembled) == 1 else None)


_parse_again = lru_cache(maxsize=1)(_parse)
"""A scan reads a task's SQL for its lineage, and at once again for the tables that it leaves."""


def parse_dynamic(
    text: str, dialect: str | None, path: SearchPath, binds_by_position: bool, functions: frozenset[str]
) -> tuple[Statement, ...]:
    """SQL that a script has put together. No error quotes it, as it was made of literals."""
    transcript, state = Transcript(), ScriptState()
    state.search_path, state.routine, state.binds_by_position = path, "", binds_by_position
    source, syntax = Source(text, is_literal=True), syntax_for(dialect, text)
    walk(Context(source, syntax, Grammar(source, syntax, functions), state), transcript, Place())
    return tuple(transcript.statements)


class UnknownDialectError(ValueError):
    """The message lists the known dialects."""


@lru_cache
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
        return _recognise(text)
    return SYNTAXES.get(dialect) or _borrow(dialect)


@cache
def _borrow(dialect: str) -> Syntax:
    """A further dialect of sqlglot's is written like the one that it derives from: StarRocks like MySQL."""
    ancestors = (ancestor.__name__.lower() for ancestor in type(Dialect.get_or_raise(dialect)).__mro__)
    parent = next((SYNTAXES[name] for name in ancestors if name in SYNTAXES), COMMON)
    return parent._replace(grammars=(dialect, *parent.grammars))


def _recognise(text: str) -> Syntax:
    """With no dialect given: what the text itself shows of how it is written."""
    code = _STRINGS_AND_COMMENTS.sub("''", text).upper()
    name = _dialect_by_signs(code)
    syntax = _common(text, code) if name is None else _preferring(SYNTAXES[name])
    return syntax._replace(backslash_escapes=_needs_backslash_escapes(text)) if "\\'" in text else syntax


def _dialect_by_signs(code: str) -> str | None:
    for name, shape in _SHAPES.items():
        if shape.search(code):
            return name
    spaced = f" {' '.join(_WORD_OR_MARK.findall(code))} "
    for name, signs in _SIGNS.items():
        if any(f" {sign} " in spaced for sign in signs.split(" | ")):
            return name
    return None


def _common(text: str, code: str) -> Syntax:
    syntax = COMMON
    if text.count("/*") == text.count("*/") > 1:
        syntax = syntax._replace(nested_comments=True)
    if _T_SQL_HINTS.search(code):
        syntax = syntax._replace(grammars=tuple(dict.fromkeys(("tsql", *syntax.grammars))))
    if "`" in code:  # Who quotes names in backticks keeps double quotes for strings.
        syntax = syntax._replace(name_quotes="`[", string_quotes="'\"")
    return syntax


def _preferring(syntax: Syntax) -> Syntax:
    """A sign can mislead, so the other parsers are still tried."""
    return syntax._replace(
        grammars=tuple(dict.fromkeys((syntax.grammars[0], *COMMON.grammars))),
        name_quotes=syntax.name_quotes + "`",
        arrows=COMMON.arrows,
    )


def _needs_backslash_escapes(text: str) -> bool:
    r"""``'it\'s'`` does and ``'C:\'`` does not: read the wrong way, a string stays open or runs into a word."""
    return any(match[1] or match[0] == "'" for match in _STRING_AND_NEXT.finditer(text))
