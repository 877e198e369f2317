"""SQL that a statement or a shell's command holds as text. A literal is read in its place."""

import re
from dataclasses import replace
from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, find
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, STAGE, STRING, Source, Token
from airflow_ol_ext.sql._parsing.script import Action, Assign, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, variable
from airflow_ol_ext.sql._parsing.statements.dispatch import Reader, starts_statement
from airflow_ol_ext.sql._parsing.statements.expressions import name_of, query_of
from airflow_ol_ext.sql._parsing.statements.variables import RUNS_TEXT, read_execute

_FIRST_WORDS = frozenset({"DO", "EXEC", "EXECUTE", "CALL", "SYS", "SP_EXECUTESQL", "DBMS_UTILITY"})

_STATEMENT = "( INSERT|UPDATE|DELETE|MERGE|CREATE|TRUNCATE|COPY|EXECUTE|CALL"
_RESULT_SETS = (f"[LET] <name> [RESULTSET] : = {_STATEMENT}", f"[LET] <name> RESULTSET DEFAULT {_STATEMENT}")
"""Snowflake runs a statement that is assigned to a variable."""
_OPTION = r"(?i)#(?:variable_conflict|print_strict_params|option)[ \t]+\w+"
_HOLDS_SQL = r"\\?((?:copy|use)\s.*)|EXEC\s+(.*)"
_MOVES_DATA = (
    r"@|\\\.|!(?=\s)|(?:\\(?:ir?|include\w*|gexec|gset)|\.(?:import|export|read|run|restore)|:r|!(?:source|load)"
    r"|%(?:py|python|scala|r|run|sh|fs)|source|put|get|start|host)\b(?!\s+reset)"
)


class Embedded(NamedTuple):
    source: Source
    is_body: bool = False
    """A routine's body sees the routine's variables. Dynamic SQL sees none."""


def embedded_sql(clause: Clause) -> Embedded | Unknown | Reader | None:
    """What DO, EXECUTE IMMEDIATE or one of its relatives runs. None for any other statement."""
    first = clause.tokens[0]
    if clause.accept(*_RESULT_SETS):
        inner, source = clause.tokens[clause.position - 1 : -1], clause.context.source
        text = source.between(inner[0], inner[-1]) if inner else ""
        return Embedded(Source(text, source.line_of(first), source.is_literal), is_body=True)
    if first.key not in _FIRST_WORDS:
        return None
    if clause.at("DO <string>", "DO LANGUAGE <any> <string>"):
        clause.accept("DO LANGUAGE <any>", "DO")
        return body_in_string(clause, clause.skip())
    if clause.at("EXECUTE <name>") and _holder(clause.tokens[1]) in clause.state.declared:
        return _execute_prepared
    if clause.at("EXECUTE <name>") and (prepared := clause.state.prepared.get(clause.tokens[1].text.lower())):
        return Embedded(Source(prepared.text, clause.context.source.line_of(first), prepared.is_literal))
    if not clause.accept(*RUNS_TEXT):
        runs_text = clause.syntax.execute_runs != "procedure" and not clause.at("EXECUTE TASK|ALERT|NOTEBOOK <name>")
        if not clause.at("EXEC|EXECUTE (|<string>") and not (first.key == "EXECUTE" and runs_text):
            return None
        clause.skip()
    start, literal = clause.position, _literal(clause, clause.until("USING|INTO|BULK|RETURNING|,"))
    if literal and not any(token.key == "INTO" or _is_variable(token, clause) for token in clause.rest()):
        return Embedded(literal)
    return lambda whole: [read_execute(whole.over(whole.tokens[start:]), first.key)]


def read_prepare(clause: Clause) -> list[Action]:
    """``PREPARE name AS statement`` and ``PREPARE name FROM text`` do nothing until they are executed."""
    head = clause.accept("PREPARE <name> [(...)] AS|FROM")
    if not head or clause.done:
        return []
    name, body, source = head[1].text.lower(), clause.rest(), clause.context.source
    clause.state.prepared.pop(name, None)
    clause.state.declared.discard(_holder(head[1]))
    if literal := _literal(clause, body):
        clause.state.prepared[name] = literal
    elif head[-1].key == "AS" or (starts_statement(body[0].key) and not clause.over(body).at("REPLACE (")):
        clause.state.prepared[name] = Source(source.between(body[0], body[-1]), is_literal=source.is_literal)
    else:
        clause.state.declare(_holder(head[1]))
        body = [replace(token, key=PARAMETER) if token.key == STAGE else token for token in body]  # FROM @text
        return [Assign((_holder(head[1]),), query_of(clause, body))]
    return []


def _holder(name: Token) -> str:
    """The variable that stands for a prepared statement's text."""
    return f"prepared {name.text.lower()}"


def _execute_prepared(clause: Clause) -> list[Action]:
    return [read_execute(clause, clause.skip().key)._replace(text=variable(_holder(clause.tokens[1])))]


def _is_variable(token: Token, clause: Clause) -> bool:
    return token.key != STRING and name_of(token) in clause.state.variables


def body_in_string(definition: Clause, body: Token) -> Embedded | Unknown:
    tokens, source = definition.tokens, definition.context.source
    if language_of(tokens) not in ("", "sql", "plpgsql"):
        return Unknown(tokens[0].key, "holds code that is not written in SQL")
    is_literal = source.is_literal or source.text[body.start] != "$"
    return Embedded(Source(re.sub(_OPTION, "", body.text), source.line_of(body), is_literal), is_body=True)


def language_of(definition: Tokens) -> str:
    if find("SERVICE|API_INTEGRATION =", definition) is not None:  # Snowflake's functions that run elsewhere
        return "external"
    language = find("LANGUAGE <any>", definition)
    while language and definition[language - 1].key in (".", "SETOF", "RETURNS"):  # A table of that name
        language = find("LANGUAGE <any>", definition, language + 1)
    return "" if language is None else definition[language + 1].text.lower()


def _literal(clause: Clause, expression: Tokens) -> Source | None:
    """The value of ``'a'``, ``('a' + 'b')`` or ``'a' || 'b'``."""
    parts = [token for token in expression if token.key not in ("(", ")", "+", "|")]
    if not parts or any(token.key != STRING for token in parts):
        return None
    return Source("".join(token.text for token in parts), clause.context.source.line_of(parts[0]), is_literal=True)


def sql_in_command(command: str) -> str | None:
    r"""psql's ``\copy`` is SQL's COPY, MySQL's ``use`` is USE, and what follows SQL*Plus's EXEC is PL/SQL."""
    found = re.match(_HOLDS_SQL, command, re.IGNORECASE)
    return found[1] or found[2] if found else None


def read_client_command(command: str) -> list[Action]:
    """A line for psql, SQL*Plus, BTEQ or another shell. Most only set up the display."""
    found = re.match(_MOVES_DATA, command, re.IGNORECASE)
    return [Unknown(found[0], "a command of the database's shell, whose work is not followed")] if found else []
