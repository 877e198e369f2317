"""Statements that write files. Each becomes an INSERT into a directory."""

from __future__ import annotations

from sqlglot import exp

from airflow_ol_ext.sql._parsing.actions import Action, Read, Unknown
from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.tokens import STAGE, STRING, Source, Unreadable
from airflow_ol_ext.sql._parsing.statements.clause import Clause, select_all
from airflow_ol_ext.sql._parsing.statements.preparing import prepare

LOCATION = f"{STRING}|{STAGE}"
UNNAMED_FILE = "the file's location is only known at run time"


def export(query: exp.Expr, location: str) -> exp.Insert:
    return exp.Insert(this=exp.Directory(this=exp.Literal.string(location)), expression=query)


def export_to_next(clause: Clause, query: exp.Expr) -> list[Action]:
    """The clause is at the location, or at whatever stands in for one."""
    if clause.at(LOCATION) and not clause.at("<any> |"):
        return [export(query, clause.location())]
    if clause.at("STDOUT|PSTDOUT"):
        return [query]
    return [Read(query), Unknown(clause.tokens[0].key, UNNAMED_FILE)]


def read_unload(clause: Clause) -> list[Action]:
    """Redshift's ``UNLOAD ('SELECT ...') TO '...'``, and Athena's, which has no quotes around the query."""
    clause.skip()
    inner = clause.group()
    is_quoted = bool(inner) and all(token.key == STRING for token in inner)
    query = _quoted_query(clause, "".join(token.text for token in inner)) if is_quoted else clause.query(inner)
    clause.expect("TO")
    return export_to_next(clause, query)


def _quoted_query(clause: Clause, text: str) -> exp.Expr:
    source = Source(text, is_literal=True)
    context = clause.context._replace(source=source, grammar=clause.context.grammar.of(source))
    tokens = [token for token in tokenize(text, clause.syntax) if token.key != ";"]
    try:
        return Clause(tokens, context).query(prepare(tokens, context))
    except Unreadable as error:
        raise Unreadable(f"in UNLOAD's query, {error.reason}") from None


def read_export(clause: Clause) -> list[Action]:
    clause.skip()
    if clause.accept("TABLE") and clause.has("TO"):  # Hive
        table = clause.table()
        clause.seek("TO")
        return export_to_next(clause, select_all(table))
    if not clause.accept("DATA"):
        return [Unknown("EXPORT", "writes files from tables that the script does not show")]
    clause.seek("OPTIONS")  # BigQuery
    uri = clause.options().get("uri")
    clause.accept("AS")
    query = clause.query(clause.rest())
    if uri and uri.at(f"{STRING} <end>"):
        return [export(query, uri.location())]
    return [Read(query), Unknown("EXPORT DATA", UNNAMED_FILE)]


def read_insert_directory(clause: Clause) -> list[Action]:
    """Spark's ``INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path '/out') SELECT ...``."""
    clause.expect("INSERT OVERWRITE [LOCAL] DIRECTORY")
    where = clause.over(clause.accept(STRING))
    clause.expect("USING <name>")
    if clause.accept("OPTIONS"):
        where = clause.options().get("path", where)
    insert = export(clause.query(clause.rest()), where.location())
    insert.set("overwrite", True)
    return [insert]
