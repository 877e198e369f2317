"""The heading of a procedure, a function or a trigger, up to where its body starts."""

from enum import Enum, auto
from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import ENDS, Cursor, Tokens, key_at
from airflow_ol_ext.sql._parsing.lexing.tokens import STRING
from airflow_ol_ext.sql._parsing.scripts.control import end_at_semicolon
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._parsing.statements.dispatch import starts_statement
from airflow_ol_ext.sql._parsing.statements.objects import FUNCTIONS, PROCEDURES, SCHEDULED, read_head
from airflow_ol_ext.sql._parsing.statements.variables import declare_parameters


class Form(Enum):
    """Of a body."""

    NONE = auto()
    """Or nothing that needs more than its semicolon to find its end."""
    STRING = auto()
    STATEMENT = auto()
    """One statement, which may be a block."""
    DECLARATIONS = auto()
    """Then a block, as in PL/SQL."""
    BATCH = auto()
    """All up to GO, as in T-SQL."""
    PARENTHESES = auto()
    """As in a Teradata macro."""


_STATEMENTS = "BEGIN|DECLARE|IF|CASE|WHILE|LOOP|REPEAT|SELECT|SEL|INSERT|UPDATE|DELETE|MERGE|REPLACE|TRUNCATE|CALL|COPY"
NO_DECLARATIONS = (
    "SELECT|WITH|FROM|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|TRUNCATE|IF|FOR",
    "MERGE|COPY|CALL <name> INTO|USING|FROM|(|<name>",
)
_INHERITANCE = "[NOT] [OVERRIDING|FINAL|INSTANTIABLE]"
_MEMBER = f"{_INHERITANCE} {_INHERITANCE} [MAP|ORDER] [MEMBER|STATIC|CONSTRUCTOR] PROCEDURE|FUNCTION"
TIMING_POINT = "BEFORE|AFTER|INSTEAD [OF] [EACH] STATEMENT|ROW IS"
"""Starts each part of Oracle's compound trigger."""
_NOT_THE_BODY = (
    "SELF AS RESULT",
    "[WITH] EXECUTE|EXEC AS <any>",
    "BEFORE|AFTER|OF|OR|FOR|ON|, INSERT|UPDATE|DELETE|TRUNCATE",
    "OLD|NEW|OLD_TABLE|NEW_TABLE [ROW|TABLE] AS",
    "<parameter> AS",
    "IF [NOT] EXISTS <name>",
    "COMMENT [=] <string>",
)


class Routine(NamedTuple):
    kind: str
    has_lineage: bool
    """Whether its body is listed where it is defined. Any other is only walked, to find its end."""


def read_routine_head(cursor: Cursor, declaring: bool) -> Routine | None:
    """Pass ``CREATE OR REPLACE PROCEDURE`` or the like, if it comes next. Among declarations, it has no verb."""
    if declaring and cursor.at(_MEMBER):
        return Routine(cursor.accept(_MEMBER)[-1].key, has_lineage=True)
    if cursor.key not in ("CREATE", "ALTER", "REPLACE"):
        return None
    start = cursor.position
    head = read_head(cursor)
    if head and head.kind in PROCEDURES | SCHEDULED and not cursor.at("(|SET|VALUES"):
        return Routine(head.kind, has_lineage=True)
    if head and (head.kind in FUNCTIONS | {"AGGREGATE"} or (head.kind == "TYPE" and cursor.key == "BODY")):
        return Routine(head.kind, has_lineage=False)
    cursor.position = start
    return None


def read_heading(clause: Clause, kind: str) -> Form:
    """Go from a routine's name to its body, and declare its parameters."""
    clause.accept("BODY")
    clause.accept("IF NOT EXISTS")
    clause.accept("<name>")
    if kind == "RULE":
        return Form.PARENTHESES if clause.accept("... DO [INSTEAD|ALSO]") and clause.key == "(" else Form.NONE
    declare_parameters(clause)
    while not clause.done and clause.key not in ENDS:
        if clause.at("<parameter> [AS] <name> READONLY"):
            clause.state.table_variables.add(clause.accept("<parameter> [AS]")[0].text.lower())
        elif clause.accept("COMPOUND TRIGGER"):
            return Form.DECLARATIONS
        elif clause.at("ROW [FOLLOWS|PRECEDES] [<name>] SET", "ROW SET") and kind == "TRIGGER":
            clause.until("SET")
            return Form.STATEMENT
        elif clause.accept(*_NOT_THE_BODY):
            continue
        elif clause.accept("AS|IS", "DO" if kind in SCHEDULED else "AS"):
            return _body_after_as(clause, kind)
        elif clause.at(_STATEMENTS, "<name> : BEGIN|LOOP", "SET <parameter>", "CREATE|DROP [TEMPORARY] TABLE"):
            return Form.STATEMENT
        elif clause.key == "RETURN" and clause.syntax.declare_sections != "always":
            break
        else:
            clause.skip()
    return Form.NONE


def _body_after_as(clause: Clause, kind: str) -> Form:
    if clause.key == STRING:
        return Form.STRING
    if clause.syntax.semicolons == "optional" and not clause.at("EXTERNAL NAME"):
        return Form.BATCH
    if kind == "MACRO":
        return Form.PARENTHESES if clause.key == "(" and clause.syntax.macros_hold_statements else Form.NONE
    if clause.at("LANGUAGE|EXTERNAL|OBJECT", "("):
        return Form.NONE
    if clause.at(_STATEMENTS, "WITH") or kind in SCHEDULED:
        return Form.STATEMENT
    return Form.DECLARATIONS if clause.syntax.declarations_after_as else Form.NONE


def starts_declare_section(cursor: Clause) -> bool:
    """Whether the DECLARE that comes next governs all up to a BEGIN, and not just one statement."""
    sections = cursor.syntax.declare_sections
    if sections == "unknown":
        return cursor.at("DECLARE BEGIN") or _only_declarations_until_begin(cursor.tokens, cursor.position)
    return sections == "always" or (sections == "in routines" and cursor.context.in_routine)


def _only_declarations_until_begin(tokens: Tokens, start: int) -> bool:
    position = end_at_semicolon(tokens, start) + 1
    while position < len(tokens) and not starts_statement(tokens[position].key):
        position = end_at_semicolon(tokens, position) + 1
    return key_at(tokens, position) == "BEGIN" and key_at(tokens, position + 1) not in (";", "TRANSACTION")


def end_of_macro(tokens: Tokens, start: int) -> int:
    """Its parentheses are the only ones that hold semicolons."""
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position].key == "(") - (tokens[position].key == ")")
        if not depth:
            return position + 1
    return len(tokens)
