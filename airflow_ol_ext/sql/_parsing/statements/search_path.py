"""Statements that change where short names are sought."""

from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, match, split_at_commas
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
    """``USE [DATABASE|SCHEMA|CATALOG] x``, Teradata's ``[SET SESSION] DATABASE x``, and ``SET CATALOG x``."""
    if clause.at("USE ROLE|WAREHOUSE|SECONDARY <any>"):
        return []
    clause.accept("SET SESSION", "SS")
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
    is_local = clause.at("SET LOCAL")
    clause.accept(*SET_PATH, "RESET SEARCH_PATH|ALL", "DISCARD ALL")
    is_known = not clause.has("<parameter>")
    _set_schemas(clause, clause.rest() if is_known else (), is_local)
    return [] if is_known else [Unknown("SET", "the search path is only named at run time")]


def read_set_config(clause: Clause) -> list[Action]:
    """Each ``set_config('search_path', 'a, b', false)`` in a statement."""
    for position, token in enumerate(clause.tokens):
        end = token.key == "SET_CONFIG" and match(f"<any> ( {STRING} , ... )", clause.tokens, position)
        if end and clause.tokens[position + 2].text.lower() == "search_path":
            value, *local = split_at_commas(clause.tokens[position + 4 : end - 1]) or [()]
            if not clause.over(value).at(f"{STRING} [:] [:] [TEXT] <end>"):
                _set_schemas(clause, (), is_local=False)
                return [Unknown("set_config", "the search path is only named at run time")]
            is_local = any(each[0].text.lower() in ("true", "t", "on") for each in local)
            _set_schemas(clause, tokenize(value[0].text, clause.syntax), is_local)
    return []


def _set_schemas(clause: Clause, listed: Tokens, is_local: bool) -> None:
    state = clause.state
    if clause.syntax.transactions_undo_path and clause.tokens[0].key != "ALTER":
        state.savepoints.setdefault("", (state.search_path, None))
        state.after_commit = (state.after_commit or state.search_path) if is_local else None
    schemas = [schema for item in split_at_commas(listed) for schema in _schemas(clause.over(item))]
    state.search_path = state.search_path._replace(schemas=tuple(schemas))


def follow_transaction(clause: Clause) -> None:
    """PostgreSQL's SET LOCAL ends with its transaction, and ROLLBACK undoes any SET."""
    state = clause.state
    if not clause.syntax.transactions_undo_path:
        return
    if clause.accept("SAVEPOINT") and not clause.done:
        state.savepoints[clause.skip().text.lower()] = (state.search_path, state.after_commit)
    elif clause.accept("ROLLBACK [WORK|TRANSACTION] TO [SAVEPOINT]"):
        _go_back(clause, clause.tokens[-1].text.lower())
    elif clause.at("BEGIN|START"):
        state.savepoints = {"": (state.after_commit or state.search_path, None)}
    elif clause.at("COMMIT|END|ROLLBACK|ABORT"):
        if clause.at("ROLLBACK|ABORT"):
            _go_back(clause, "")
        state.search_path, state.after_commit, state.savepoints = state.after_commit or state.search_path, None, {}


def _go_back(clause: Clause, savepoint: str) -> None:
    state = clause.state
    if savepoint in state.savepoints:
        path, state.after_commit = state.savepoints[savepoint]
        state.search_path = state.search_path._replace(schemas=path.schemas)


def enter_new(clause: Clause, kind: str) -> None:
    """Snowflake's session moves to a schema or a database that it creates. The clause is at the name."""
    if not clause.at("IF NOT EXISTS") and (parts := name_parts(clause.table())):
        path = clause.state.search_path
        database = parts[-2] if len(parts) > 1 else path.database
        database, schema = (parts[-1], NamePart("PUBLIC")) if kind == "DATABASE" else (database, parts[-1])
        clause.state.search_path = SearchPath(database, (schema,))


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
