"""What a session keeps: its variables and cursors, with the queries that hide in their expressions."""

from collections.abc import Iterator

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, find, key_at, match, split_at_commas, step
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, Token, added_tokens
from airflow_ol_ext.sql._parsing.script import Action, Assign, Read, Unknown
from airflow_ol_ext.sql._parsing.statements.calls import DYNAMIC_SQL
from airflow_ol_ext.sql._parsing.statements.clause import Clause, variable
from airflow_ol_ext.sql._parsing.statements.columns import column_definitions

_SUBQUERY = "( SELECT|SEL|WITH"
_CURSOR_QUERY = "FOR|IS SELECT|SEL|WITH|("


def read_declaration(clause: Clause) -> list[Action]:
    """``DECLARE a, b INT DEFAULT 0``, ``DECLARE @a INT = 0, @b TABLE (...)``, ``a INT := 0``, ``CURSOR c IS ...``."""
    clause.accept("DECLARE [OR] [REPLACE] [VARIABLE]", "LET")
    if clause.at("TYPE|SUBTYPE <name> IS", "PRAGMA <name>"):
        return []
    if clause.has("CURSOR"):
        clause.accept("CURSOR")
        return read_cursor(clause)
    if clause.key != PARAMETER:
        return _declare(clause)
    return [action for item in split_at_commas(clause.rest()) for action in _declare(clause.over(item))]


def _declare(clause: Clause) -> list[Action]:
    if clause.at("<parameter> [AS] TABLE (...)"):
        name = clause.accept("<parameter> [AS] TABLE")[0].text
        clause.state.table_variables.add(name.lower())
        table = exp.Schema(this=exp.Table(this=exp.Identifier(this=name)), expressions=column_definitions(clause))
        return [exp.Create(this=table, kind="TABLE", properties=exp.Properties(expressions=[exp.TemporaryProperty()]))]
    names = variable_names(clause)
    clause.state.declare(*names)
    if clause.has("RECORD|ROWTYPE"):
        clause.state.records.update(names)
    if not clause.seek("DEFAULT|="):
        return []
    value = clause.rest()
    return [_assign(clause, (name,), value) for name in names]


def read_cursor(clause: Clause) -> list[Action]:
    """What follows DECLARE, CURSOR or OPEN: a cursor's name, and perhaps its query."""
    name = _name_of(clause.skip())
    if clause.seek("CURSOR") or clause.key == "(":
        declare_parameters(clause)
    start = find(_CURSOR_QUERY, clause.tokens, clause.position)
    if start is None:
        return [Unknown("OPEN", DYNAMIC_SQL)] if clause.has("FOR") else []
    clause.position = start + 1
    query = clause.state.cursors[name] = clause.query(clause.until("FOR UPDATE|READ"))
    return [Read(query)]


def declare_parameters(clause: Clause) -> None:
    """Those of a routine or a cursor: ``(IN day DATE, total OUT NUMBER)``."""
    for parameter in clause.items() if clause.at("(...)") else ():
        parameter.accept("IN|OUT|INOUT|VARIADIC")
        if parameter.at("<name> <any>"):
            clause.state.declare(_name_of(parameter.skip()))


def read_fetch(clause: Clause) -> list[Action]:
    clause.skip()
    cursor = [token for token in clause.until("INTO") if _name_of(token) in clause.state.cursors]
    if not cursor or not clause.accept("INTO"):
        return []
    return [assign_row(clause, variable_names(clause), clause.state.cursors[_name_of(cursor[-1])].copy())]


def read_loop_head(clause: Clause) -> list[Action]:
    """What is between FOR and the body: ``r IN (SELECT ...)``, ``r IN some_cursor``, ``i IN 1 .. 10``."""
    clause.skip()
    names = variable_names(clause)
    clause.state.declare(*names)
    clause.accept("AS <name> CURSOR FOR", "IN|AS")
    if clause.key == "EXECUTE":
        return [Unknown("EXECUTE", DYNAMIC_SQL)]
    if clause.starts_query() and not clause.has(". ."):
        return [Assign(names, clause.query(clause.rest()), row=len(names) == 1)]
    if not clause.done and (cursor := clause.state.cursors.get(_name_of(clause.tokens[clause.position]))):
        return [Assign(names, cursor.copy(), row=len(names) == 1)]
    return read_subqueries(clause)


def read_assignments(clause: Clause) -> list[Action]:
    """``a := 1``, ``SET @a = 1, @b = 2``, ``SET (a, b) = (SELECT ...)``. A setting is not a variable."""
    is_variable = clause.at("SET VAR|VARIABLE <name>")
    is_set = bool(clause.accept("SET VAR|VARIABLE", "SET"))
    actions: list[Action] = []
    for item in map(clause.over, split_at_commas(clause.rest()) if is_set else [clause.rest()]):
        if not item.at("<name>|(...) [+|-|*|/|%|&|^] [:] =", "<name> | ="):
            actions += read_subqueries(item)
            continue
        first = item.tokens[0]
        names = variable_names(item.over(item.group()) if item.key == "(" else item)
        is_update = not item.at("[:] =")
        own = item.tokens[: item.position + 1] if is_update else ()
        item.seek("=")
        value = [*own, *item.rest()]
        is_declared = is_variable or first.key in (PARAMETER, "(") or names[0] in clause.state.variables
        if not is_set or is_declared or _has_query(value):
            actions.append(_assign(clause, names, value))
    return actions


def variable_names(clause: Clause) -> tuple[str, ...]:
    names: list[str] = []
    while not names or clause.accept(","):
        names.append("".join(map(_name_of, clause.expect("<name>", "a variable"))))
    return tuple(names)


def assign_row(clause: Clause, names: tuple[str, ...], query: exp.Expr) -> Assign:
    has_many_columns = isinstance(query, exp.Query) and (len(query.selects) > 1 or query.is_star)
    return Assign(names, query, row=len(names) == 1 and (has_many_columns or names[0] in clause.state.records))


def read_subqueries(clause: Clause) -> list[Action]:
    """For a condition, a RETURN, or any other statement that matters only for the tables that it looks at."""
    return [Read(clause.query(query)) for query in _subqueries(clause.rest())]


def _subqueries(tokens: Tokens) -> Iterator[Tokens]:
    position = 0
    while position < len(tokens):
        if match(_SUBQUERY, tokens, position):
            start, position = position, step(tokens, position)
            yield tokens[start:position]
        else:
            position += 1


def _has_query(value: Tokens) -> bool:
    return any(_subqueries(value)) or find("FROM", value) is not None


def _assign(clause: Clause, names: tuple[str, ...], value: Tokens) -> Assign:
    if not _has_query(value):
        return Assign(names, exp.Select(expressions=[_from_variables(clause, value) for _ in names]))
    if match(_SUBQUERY, value, 0) and step(value, 0) == len(value):
        is_struct = len(names) > 1 and match("( SELECT AS STRUCT", value, 0)
        return Assign(names, clause.query([value[1], *value[4:-1]] if is_struct else value[1:-1]))
    if len(names) > 1 and key_at(value, 0) == "(":
        value = value[1:-1]
    return Assign(names, clause.query([*added_tokens("SELECT", value[0]), *value]))


def _from_variables(clause: Clause, value: Tokens) -> exp.Expr:
    """An expression that reads no table need not be parsed: only the variables in it can carry lineage."""
    used: list[exp.Expr] = []
    for position, token in enumerate(value):
        if token.key == PARAMETER or (token.is_name and _name_of(token) in clause.state.variables):
            name = value[position : position + (3 if match("<any> . <any>", value, position) else 1)]
            used.append(variable("".join(map(_name_of, name))))
    if len(used) == 1 and match("<name>", value, 0) == len(value):
        return used[0]
    return exp.Anonymous(this="EXPRESSION", expressions=used)


def _name_of(token: Token) -> str:
    return token.text.lstrip("@:$").lower()
