"""The statements that run when a routine is called, or a trigger fires."""

import re
from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, filled, find
from airflow_ol_ext.sql._parsing.lexing.tokens import Source
from airflow_ol_ext.sql._parsing.script import Define, SearchPath, Statement, Unknown
from airflow_ol_ext.sql._parsing.scripts.control import Control, Effect
from airflow_ol_ext.sql._parsing.scripts.embedded import Embedded, language_of
from airflow_ol_ext.sql._parsing.scripts.routines import Form, read_heading
from airflow_ol_ext.sql._parsing.scripts.signatures import own_search_path
from airflow_ol_ext.sql._parsing.scripts.walker import Outcome, Place, Transcript, Walker, bound
from airflow_ol_ext.sql._parsing.statements.clause import Clause, ScriptState
from airflow_ol_ext.sql._parsing.statements.dispatch import read_statement
from airflow_ol_ext.sql._parsing.statements.variables import read_declaration

_STARTS_STATEMENT = r"""(?isx) (?:\s|--[^\n]*\n|/\*.*?\*/)* (?: [#<] | \Z | (?:BEGIN|DECLARE|SELECT|WITH|VALUES|TABLE
    |INSERT|UPDATE|DELETE|MERGE|CREATE|DROP|ALTER|TRUNCATE|CALL|REFRESH|SET|COPY|DO|NOTIFY|LOCK|ANALYZE|GRANT)\b )"""
_SQL = ("", "sql", "plpgsql")
_RETURNS_COLUMNS = r"(?i)\bRETURN\s+NEXT\s*;"
_TOLD_TO_TRIGGERS = ("tg_op", "tg_table_name", "tg_relname", "tg_table_schema", "tg_argv")


class Body(NamedTuple):
    statements: tuple[Statement, ...]
    variables: frozenset[str]
    """Its own."""


def body_of(define: Define, path: SearchPath) -> Body:
    """``path`` is where its short names are sought, unless it says so itself."""
    whole, transcript = define.whole, Transcript()
    state, syntax = _state_inside(define, path), whole.syntax
    if define.kind == "FUNCTION" and syntax.semicolons != "optional":  # Snowflake's need no colon.
        syntax = syntax._replace(bare_variables=True)
    if syntax.name == "postgres":
        syntax = syntax._replace(columns_hide_variables=True)
    cursor = Clause(
        bound(whole.tokens, state, syntax), whole.context._replace(state=state, syntax=syntax, in_routine=True)
    )
    cursor.position = whole.position
    own = set(state.declared), dict(state.variables)
    form = read_heading(cursor, define.kind)
    state.declared, state.variables = own
    _BodyWalker(cursor, transcript, Place()).read(define, form)
    return Body(tuple(transcript.statements), frozenset(state.declared))


def _state_inside(define: Define, path: SearchPath) -> ScriptState:
    whole = define.whole
    state, schemas = whole.state.inside(), own_search_path(whole.over(whole.tokens))
    state.search_path = path._replace(schemas=schemas) if schemas else path
    state.routine = define.name[-1].text.lower()
    if define.trigger or define.is_for_triggers:
        rows = define.trigger.rows if define.trigger else ("new", "old")
        state.variables |= dict.fromkeys((*rows, *_TOLD_TO_TRIGGERS))
    is_procedural = language_of(whole.tokens) != "sql"
    state.declare(*(each.name for each in define.parameters if each.name and (each.is_passed or is_procedural)))
    state.table_variables = {f"@{each.name}" for each in define.parameters if each.is_table}
    if re.search(_RETURNS_COLUMNS, define.text):
        state.declare(*(each.text.lower() for each in define.columns))
    return state


class _BodyWalker(Walker):
    def read(self, define: Define, form: Form) -> None:
        """The cursor is at the end of the heading."""
        cursor = self._cursor
        heading = cursor.tokens[: cursor.position]
        if define.trigger:
            self._only_when(cursor.over(heading))
        at = find("RETURNS <parameter> TABLE (...)", heading)
        result = heading[at + 1 :] if at else ()
        if result:
            self._read(result, read_declaration)
        if (call := find("EXECUTE FUNCTION|PROCEDURE", heading)) and define.trigger:
            self._read(filled("CALL {}", heading[call], heading[call + 2 :]), read_statement)
        elif not define.trigger and language_of(cursor.tokens if form is Form.STRING else heading) not in _SQL:
            self._other_language(define, heading)
        elif form is Form.NONE:
            self._one_piece(define, heading)
        elif form is Form.STRING and not re.match(_STARTS_STATEMENT, text := cursor.tokens[cursor.position].text):
            self._descend(heading, Embedded(Source(f"RETURN {text}", is_literal=True), is_body=True))
        elif not self._body(form, heading):
            self._record(heading, Outcome(error="the routine's body has no END"))
        if result:
            self._read(filled("RETURN SELECT * FROM {}", result[0], result[:1]), read_statement)

    def _only_when(self, heading: Clause) -> None:
        if heading.seek("WHEN|WHERE"):
            self._blocks.apply(Control(Effect.OPENS_BRANCH))
            self._read(filled("IF {}", heading.tokens[0], heading.until("EXECUTE|DO")), self._read_condition)
            self._place = self._place._replace(branches=self._blocks.branches)
            self._blocks.close_all()

    def _one_piece(self, define: Define, heading: Tokens) -> None:
        """A function's expression or query, or a rule's one statement."""
        cursor = self._cursor
        cursor.accept("(...) - >", "RETURN", "TABLE", "NOTHING")
        rest = cursor.until(";", "OPTIONS (...) <end>")
        if define.kind == "RULE":
            Walker(cursor.over(rest), self._transcript, self._place).walk()
        elif define.kind in ("FUNCTION", "MACRO") and rest and rest[0].key not in ("EXTERNAL", "LANGUAGE"):
            self._read(filled("RETURN {}", rest[0], rest), read_statement)
        else:
            self._other_language(define, heading)

    def _other_language(self, define: Define, heading: Tokens) -> None:
        cursor = self._cursor
        if define.kind != "FUNCTION" or not (cursor.syntax.pure_functions or find("IMMUTABLE", cursor.tokens)):
            self._record(heading, Outcome([Unknown(define.name[-1].text, "holds code that is not written in SQL")]))
