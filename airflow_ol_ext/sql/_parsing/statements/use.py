"""Statements that choose the database and schemas in which later names are looked up."""

from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.patterns import split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import STRING
from airflow_ol_ext.sql._parsing.script import Action, NamePart, SearchPath, Unknown, name_parts
from airflow_ol_ext.sql._parsing.statements.clause import Clause

SET_PATH = (
    "SET [SESSION|LOCAL] SEARCH_PATH TO|=",
    "SET [SESSION|LOCAL] SCHEMA [=]",
    "ALTER SESSION SET CURRENT_SCHEMA =",
)
DEFAULT_DATASET = ("@@dataset_id", "@@dataset_project_id")


def read_use(clause: Clause) -> list[Action]:
    """``USE [DATABASE|SCHEMA|CATALOG] x``, Teradata's ``DATABASE x``, and ``SET CATALOG x``."""
    if clause.at("USE ROLE|WAREHOUSE|SECONDARY <any>"):
        return []
    kind = clause.skip().key
    if clause.at("DATABASE|SCHEMA|CATALOG|NAMESPACE <name>|<string>"):
        kind = clause.skip().key
    parts = name_parts(clause.table())
    if not clause.done:
        raise clause.error("expected the end of the statement")
    path = clause.state.search_path
    if not parts:
        clause.state.search_path = SearchPath()
        return [Unknown("USE", "the database is only named at run time")]
    if len(parts) > 1:
        path = SearchPath(parts[-2], parts[-1:])
    elif kind == "CATALOG" or (kind != "SCHEMA" and clause.syntax.use_names == "database"):
        path = SearchPath(parts[0])
    else:
        path = path._replace(schemas=parts)
    clause.state.search_path = path
    return []


def read_search_path(clause: Clause) -> list[Action]:
    clause.accept(*SET_PATH, "RESET SEARCH_PATH|ALL")
    schemas = [schema for item in split_at_commas(clause.rest()) for schema in _schemas(clause.over(item))]
    clause.state.search_path = clause.state.search_path._replace(schemas=tuple(schemas))
    return []


def read_default_dataset(clause: Clause) -> list[Action]:
    """BigQuery's ``SET @@dataset_id = 'mart'`` and ``SET @@dataset_project_id = 'lake'``."""
    _, setting, _, value = clause.tokens
    path, name = clause.state.search_path, NamePart(value.text, quoted=True)
    is_project = "project" in setting.text.lower()
    clause.state.search_path = path._replace(database=name) if is_project else path._replace(schemas=(name,))
    return []


def _schemas(item: Clause) -> list[NamePart]:
    first = item.tokens[0]
    if first.key == "DEFAULT" or first.text.lower() in ("", "$user", "pg_catalog", "pg_temp"):
        return []
    if first.key == STRING and "," in first.text:  # DuckDB's way to give several
        return [NamePart(token.text) for token in tokenize(first.text, item.syntax) if token.is_name]
    return list(name_parts(item.table())[-1:])
