"""With no dialect given: what the text itself shows of how it is written."""

import re

from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES, Syntax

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


def recognise(text: str) -> Syntax:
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
