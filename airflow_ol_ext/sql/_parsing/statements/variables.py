"""What a session keeps: its variables and cursors, with the queries that hide in their expressions."""

import re
from dataclasses import replace
from itertools import pairwise

from sqlglot import Dialect, exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, find, match, split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER
from airflow_ol_ext.sql._parsing.script import Action, Assign, Call, Execute, Read, Record, Return, Shadow
from airflow_ol_ext.sql._parsing.statements.calls import read_call
from airflow_ol_ext.sql._parsing.statements.clause import Clause, variable
from airflow_ol_ext.sql._parsing.statements.columns import column_definitions
from airflow_ol_ext.sql._parsing.statements.expressions import (
    SUBQUERY,
    arguments_of,
    expression_of,
    name_of,
    query_of,
    subqueries,
)
from airflow_ol_ext.sql._parsing.statements.keys import read_column

RUNS_TEXT = (
    "EXECUTE IMMEDIATE",
    "[EXEC|EXECUTE] [MASTER] [.] [SYS|DBO] [.] SP_EXECUTESQL <parameter> =",
    "[EXEC|EXECUTE] [MASTER] [.] [SYS|DBO] [.] SP_EXECUTESQL",
    "CALL DBC . SYSEXECSQL",
    "[EXEC|EXECUTE] DBMS_UTILITY . EXEC_DDL_STATEMENT",
)
_WRITES = "INSERT|UPDATE|DELETE|MERGE <name>"
_CURSOR_QUERY = "FOR|IS SELECT|SEL|WITH|("


def read_declaration(clause: Clause) -> list[Action]:
    """``DECLARE a, b INT DEFAULT 0``, ``DECLARE @a INT = 0, @b TABLE (...)``, ``a INT := 0``, ``CURSOR c IS ...``."""
    clause.accept("DECLARE [OR] [REPLACE] [VARIABLE]", "LET")
    if head := clause.accept("TYPE|SUBTYPE <name> IS [TABLE] [OF]", "PRAGMA <name>"):
        clause.state.row_types |= {each.name: each for each in _records(clause, name_of(head[1]))}
        return []
    if clause.has("CURSOR"):
        clause.accept("CURSOR")
        return read_cursor(clause)
    if clause.key != PARAMETER:
        return _declare(clause)
    return [action for item in split_at_commas(clause.rest()) for action in _declare(clause.over(item))]


def _declare(clause: Clause) -> list[Action]:
    if clause.at("<parameter> [AS] TABLE (...)") or _has_table_type(clause):
        name = clause.accept("<parameter> [AS] [TABLE]")[0].text
        clause.state.table_variables.add(name.lower())
        table: exp.Expr = exp.Table(this=exp.Identifier(this=name))
        table = exp.Schema(this=table, expressions=column_definitions(clause)) if clause.key == "(" else table
        return [exp.Create(this=table, kind="TABLE", properties=exp.Properties(expressions=[exp.TemporaryProperty()]))]
    state, is_scoped, names = clause.state, clause.key != PARAMETER, variable_names(clause)
    if clause.has("RECORD|ROWTYPE"):
        state.records.update(names)
    names, shadows = _declared(clause, names, anew=is_scoped)
    records: list[Action] = [*_column_as_type(clause), *_records(clause, names[0])]
    if not clause.seek("DEFAULT|=") and not clause.accept("ALIAS FOR"):
        return [*(_to_unknown((each.inner,)) for each in shadows), *records, *shadows]
    value = clause.rest()
    return [*records, *(_assign(clause, (name,), value) for name in names), *shadows]


def _declared(clause: Clause, names: tuple[str, ...], *, anew: bool) -> tuple[tuple[str, ...], list[Shadow]]:
    """The names under which they are kept, and what hides the outer variables once these have their first values."""
    state = clause.state
    outer = (name for name in names if anew and name in state.variables)
    inner = {
        name: f"{name} {len(state.declared)}" for name in outer if name in [*state.variables][: state.outside_block]
    }
    state.hidden += inner.items()
    state.declared.update(inner.values())
    state.declare(*names)
    return tuple(inner.get(name, name) for name in names), [Shadow(*each) for each in inner.items()]


def _has_table_type(clause: Clause) -> bool:
    """Only its use tells that the ``@rows`` of ``DECLARE @rows dbo.Lines`` is a table."""
    if not clause.at("<parameter> [AS] <name> <end>") or (len(clause.tokens) < 4 and _is_own_type(clause, -1)):
        return False
    filled = rf"(?i)\b(?:INSERT|MERGE)\s+(?:INTO\s+)?{re.escape(clause.tokens[0].text)}\b"
    return bool(re.search(filled, clause.context.source.text))


def _column_as_type(clause: Clause) -> list[Action]:
    """``total orders.price%TYPE`` needs that column."""
    state, rest = clause.state, clause.over(clause.tokens[clause.position :])
    rest.accept("CONSTANT")
    is_own = any(rest.key.lower() in each for each in (state.variables, state.cursors, state.row_types))
    return read_column(rest) if rest.at("<name> % TYPE") and not is_own else []


def _records(clause: Clause, name: str) -> list[Record]:
    """One if the type that comes next is a row's. In PL/pgSQL, a table's name is such a type as it is."""
    word = clause.key.lower()
    if clause.accept("RECORD") or (word in clause.state.cursors and clause.at("<name> % ROWTYPE")):
        return [Record(name, fields=clause.column_list())]
    if word in clause.state.row_types:
        return [clause.state.row_types[word]._replace(name=name)]
    is_named = clause.syntax.name == "postgres" and clause.at("<name> <end>|=", "<name> : =")
    is_row = clause.at("<name> % ROWTYPE") or (is_named and not _is_own_type(clause, clause.position))
    return [Record(name, clause.table())] if is_row else []


def _is_own_type(clause: Clause, position: int) -> bool:
    word = clause.tokens[position].key
    return word == "REFCURSOR" or word in Dialect[clause.syntax.grammars[0]].tokenizer_class.KEYWORDS


def read_cursor(clause: Clause) -> list[Action]:
    """What follows DECLARE, CURSOR or OPEN: a cursor's name, and perhaps its query."""
    name = name_of(clause.skip())
    if clause.at("[USING] (...) <end>"):  # Snowflake's USING has a value for each ? of the query.
        clause.accept("USING")
        return _cursor_arguments(clause, name)
    is_variable = clause.key == "FOR" and clause.tokens[0].key == "OPEN"
    if clause.seek("CURSOR") or clause.key == "(":
        clause.state.cursor_parameters[name] = declare_parameters(clause)
    start = find(_CURSOR_QUERY, clause.tokens, clause.position)
    if start is None:
        if not clause.seek("FOR [EXECUTE]"):
            return []
        clause.state.cursors[name] = _fields_of(name)
        return [read_execute(clause, "OPEN", Assign((name,), exp.Null(), row=True))]
    clause.position = start + 1
    tokens = list(clause.until("FOR UPDATE|READ"))
    for at in (at for at, token in enumerate(tokens) if token.key == PARAMETER and token.text == "?"):
        clause.state.declare(bound := f"_{name}_{at}")
        clause.state.cursor_parameters.setdefault(name, []).append(bound)
        tokens[at] = replace(tokens[at], text=f":{bound}")
    query = clause.query(tokens)
    # What OPEN ... FOR gives it may differ by branch, and may be handed to a caller.
    clause.state.cursors[name] = _fields_of(name) if is_variable else query
    return [Assign((name,), query, row=True) if is_variable else Read(query)]


def _fields_of(name: str) -> exp.Expr:
    return exp.Select(expressions=[exp.Dot(this=variable(name), expression=exp.Star())])


def _cursor_arguments(clause: Clause, cursor: str) -> list[Action]:
    given = arguments_of(clause, clause.group()).expressions if clause.at("(...)") else []
    pairs = zip(clause.state.cursor_parameters.get(cursor, ()), given, strict=False)
    named = ((each.name, each.expression) if type(each) is exp.Kwarg else (name, each) for name, each in pairs)
    return [Assign((name,), exp.Select(expressions=[value])) for name, value in named]


def declare_parameters(clause: Clause) -> list[str]:
    """Those of a routine or a cursor: ``(IN day DATE, total OUT NUMBER)``."""
    names = []
    for parameter in clause.items() if clause.at("(...)") else ():
        parameter.accept("IN|OUT|INOUT|VARIADIC")
        names += [name_of(parameter.skip())] if parameter.at("<name> <any>") else []
    clause.state.declare(*names)
    return names


def read_diagnostics(clause: Clause) -> list[Action]:
    """After ``GET DIAGNOSTICS n = ROW_COUNT``, ``n`` has nothing of what it held."""
    clause.accept("GET [CURRENT|STACKED] DIAGNOSTICS CONDITION <any>", "GET [CURRENT|STACKED] DIAGNOSTICS")
    names = tuple(name_of(item[0]) for item in split_at_commas(clause.rest()) if match("<name> [:] =", item, 0))
    return [_to_unknown(names)] if names else []


def read_fetch(clause: Clause) -> list[Action]:
    clause.skip()
    before = clause.until("INTO|BULK")
    if not (before and clause.seek("INTO")):
        return []
    cursor = name_of(before[-1])
    return [assign_row(clause, variable_names(clause), clause.state.cursors.get(cursor, _fields_of(cursor)).copy())]


def read_loop_head(clause: Clause) -> list[Action]:
    """What is between FOR and the body: ``r IN (SELECT ...)``, ``r IN some_cursor``, ``i IN 1 .. 10``."""
    word, names = clause.skip().key, variable_names(clause)
    clause.accept("AS <name> CURSOR FOR", "IN|AS")
    # Over a query, PL/pgSQL fills variables that are there already.
    is_query = clause.at("EXECUTE", _WRITES) or (clause.starts_query() and not clause.has(". ."))
    anew = word == "FOR" and not (is_query and clause.syntax.name in ("postgres", "redshift"))
    names, shadows = _declared(clause, names, anew=anew)
    return [*_loop_over(clause, names), *shadows]


def _loop_over(clause: Clause, names: tuple[str, ...]) -> list[Action]:
    if clause.key == "EXECUTE":
        return [read_execute(clause, clause.skip().key, Assign(names, exp.Null(), row=len(names) == 1))]
    if (clause.starts_query() or clause.at(_WRITES)) and not clause.has(". ."):
        return [Assign(names, clause.query(clause.rest()), row=len(names) == 1)]
    if not clause.done and (cursor := clause.state.cursors.get(name_of(clause.tokens[clause.position]))):
        return [*_cursor_arguments(clause, name_of(clause.skip())), Assign(names, cursor.copy(), row=len(names) == 1)]
    if clause.accept("[SLICE] [<number>] [IN] ARRAY"):
        return [Assign(names, exp.Select(expressions=[exp.Explode(this=expression_of(clause, clause.rest()))]))]
    return [*read_subqueries(clause), *([_to_unknown(names)] if clause.state.routine else [])]


def _to_unknown(names: tuple[str, ...]) -> Assign:
    """So that a constant which they held is not taken for their value."""
    return Assign(names, exp.Select(expressions=[exp.Null() for _ in names]))


def read_assignments(clause: Clause) -> list[Action]:
    """``a := 1``, ``SET @a = 1, @b = 2``, ``SET (a, b) = (SELECT ...)``. A setting is not a variable."""
    is_variable = clause.at("SET VAR|VARIABLE <name>") or clause.syntax.name == "snowflake"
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
        is_declared = (
            is_variable or first.key in (PARAMETER, "(") or names[0].partition(".")[0] in clause.state.variables
        )
        if not is_set or is_declared or _has_query(value):
            actions.append(_assign(clause, names, value))
    return actions


def assign_element(value: Clause, path: Tokens) -> Assign:
    """After ``rows(i).total := a``, ``rows.total`` has the lineage of `a`, beside that of the other elements."""
    name, rest = ".".join(map(name_of, path[:2])), value.rest()
    if not rest:
        raise value.error("the statement ends too early")
    return Assign(
        (name,), exp.Select(expressions=[exp.Array(expressions=[variable(name), expression_of(value, rest)])])
    )


def variable_names(clause: Clause) -> tuple[str, ...]:
    names: list[str] = []
    while not names or clause.accept(","):
        names.append("".join(map(name_of, clause.expect("<name>", "a variable"))))
    return tuple(names)


def assign_row(clause: Clause, names: tuple[str, ...], query: exp.Expr) -> Assign:
    has_many_columns = isinstance(query, exp.Query) and (len(query.selects) > 1 or query.is_star)
    return Assign(names, query, row=len(names) == 1 and (has_many_columns or names[0] in clause.state.records))


def read_subqueries(clause: Clause) -> list[Action]:
    """For a statement that matters only for the tables that it looks at."""
    return [Read(clause.query(query)) for query in subqueries(clause.rest())]


def read_condition(clause: Clause, branch: int | None) -> list[Action]:
    """In a routine that is called, a condition's variables may decide what it returns."""
    tokens = clause.rest()
    has_call = any(token.key == "(" for token in tokens)
    has_field = any(one.text.lower() in clause.state.variables and dot.key == "." for one, dot in pairwise(tokens))
    if not tokens or not (has_call or has_field or clause.state.routine):
        return []
    test = expression_of(clause, tokens)
    return [Read(test, branch)] if clause.state.routine or has_field or test.find(exp.Query, exp.Anonymous) else []


def read_aside(clause: Clause) -> list[Action]:
    """``EXIT WHEN ...`` and ``RAISE NOTICE '%', ...`` matter only for what their expressions read, call and name."""
    listed = clause.until("USING") if clause.seek("WHEN|,") and clause.has("(|.") else ()
    options = clause.over(clause.tokens)
    values = [item[2:] for item in split_at_commas(options.rest())] if options.seek("USING") else []
    given = [*arguments_of(clause, listed).expressions, *(expression_of(clause, each) for each in values if each)]
    return [Read(each) for each in given if each.find(exp.Query, exp.Anonymous, exp.Parameter)]


def read_return(clause: Clause) -> list[Action]:
    """``RETURN a``, ``RETURN QUERY SELECT ...``, ``RETURN NEXT r``, and Oracle's ``PIPE ROW (r)``."""
    goes_on = len(clause.accept("RETURN QUERY|NEXT", "PIPE ROW", "RETURN")) > 1
    if clause.done or clause.key == "LEAVE":
        return [Return(None, goes_on=goes_on)] if clause.state.routine else []
    if clause.key == "EXECUTE":
        return [read_execute(clause, clause.skip().key, Return(None, is_rows=True))]
    if clause.at("SELECT|WITH|VALUES", "TABLE <name>", _WRITES):
        return [Return(clause.query(clause.rest()), is_rows=True, goes_on=goes_on)]
    if clause.at("TABLE ( <name> )"):  # Snowflake's result set
        clause.skip()
    is_other_row = "tg_op" in clause.state.variables and clause.key.lower() in clause.state.declared
    query = query_of(clause, clause.rest())
    if is_other_row and clause.syntax.name == "postgres":  # What a trigger returns is written in place of NEW.
        return [Assign(("new",), query), Return(None)]
    if clause.tokens[0].key == "PIPE" and type(row := query.expressions[0]) is exp.Anonymous and row.expressions[1:]:
        query = exp.Select(expressions=row.expressions)  # An object's constructor
    return [Return(query, goes_on=goes_on)]


def read_execute(clause: Clause, word: str, into: Assign | Return | exp.Insert | None = None) -> Execute:
    """From the text of dynamic SQL on, with its INTO and USING in either order."""
    ends = ("USING|INTO|BULK|RETURNING|,", "AT <name> <end>", "WITH RESULT")
    tokens = clause.until(*ends)
    if not tokens:
        raise clause.error("the statement ends too early")
    text, arguments = expression_of(clause, tokens), exp.Tuple(expressions=[])
    while not clause.done:
        if clause.accept("[RETURNING] [BULK] [COLLECT] INTO [STRICT]"):
            into = Assign(variable_names(clause), exp.Null())
        elif clause.accept("USING"):
            listed = clause.group() if clause.at("(...) <end>") else clause.until("INTO|BULK|RETURNING")
            arguments = arguments_of(clause, listed)
        elif clause.accept(","):
            arguments = _as_declared(arguments_of(clause, clause.rest()))
        elif clause.accept("AT"):  # On a linked server, whose tables are not this one's.
            text = exp.Null()
        else:
            clause.skip()
    return Execute(word, text, arguments, into)


def _as_declared(given: exp.Tuple) -> exp.Tuple:
    """The first argument of ``sp_executesql`` after the text names the others."""
    declared, *arguments = given.expressions or [exp.Null()]
    listed = declared.expression if isinstance(declared, exp.Kwarg) else declared
    names = iter(re.findall(r"@(\w+)", listed.name.lower()))
    named = [
        each if type(each) is exp.Kwarg else exp.Kwarg(this=exp.var(next(names, "_")), expression=each)
        for each in arguments
    ]
    return exp.Tuple(expressions=named)


def _has_query(value: Tokens) -> bool:
    return any(subqueries(value)) or find("FROM", value) is not None


def _assign(clause: Clause, names: tuple[str, ...], value: Tokens) -> Action:
    if match("( CALL", value, 0):  # Snowflake's
        call = next(iter(read_call(clause.over(value[1:-1]))), _to_unknown(names))
        return call._replace(status=names) if isinstance(call, Call) else call
    if len(names) == 1 or not value:
        return Assign(names, query_of(clause, value))
    if match("( SELECT AS STRUCT", value, 0):
        return Assign(names, clause.query([value[1], *value[4:-1]]))
    if match("(...) <end>", value, 0) and not match(SUBQUERY, value, 0):
        return Assign(names, exp.Select(expressions=arguments_of(clause, value[1:-1]).expressions))
    return Assign(names, query_of(clause, value))
