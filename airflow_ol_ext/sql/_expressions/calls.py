"""What a routine's body makes of the arguments of a call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.frames import Frame
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, Rest, by_position, renamed
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, NO_ORIGINS, Origins, Step, Value, merge
from airflow_ol_ext.sql._core.variables import UNKNOWN_TEXT, Held
from airflow_ol_ext.sql._expressions.evaluate import influence, value_of
from airflow_ol_ext.sql._expressions.functions import USES_NO_TABLE
from airflow_ol_ext.sql._expressions.overloads import Routine, choose, paired
from airflow_ol_ext.sql._expressions.query_arguments import rows_of_query_in
from airflow_ol_ext.sql._expressions.subqueries import shaped_by
from airflow_ol_ext.sql._expressions.texts import Texts, texts_of, without_names
from airflow_ol_ext.sql._parsing.script import (
    Branch,
    Define,
    Execute,
    NamePart,
    Return,
    SearchPath,
    Statement,
    Unknown,
    called_name,
    may_be_users,
)
from airflow_ol_ext.sql._parsing.statements.calls import FUNCTION_CALL

MAX_DEPTH = 40


class Argument(NamedTuple):
    value: Value
    texts: Texts = UNKNOWN_TEXT
    table: Store | None = None
    """For a parameter that is read like one, as T-SQL's ``@rows`` and a trigger's ``inserted`` are."""


def function_value(call: exp.Expr, scope: Scope) -> Value | None:
    """None where no body says more than that it transforms its arguments."""
    rows = function_rows(call, scope) if may_be_users(call) else None
    if rows is None:
        return None
    is_scalar = len(rows.items) == 1 and not rows.rests
    return shaped_by(rows, rows.items[0].value if is_scalar else rows.as_struct(), scope)


def function_rows(call: exp.Func, scope: Scope) -> Relation | None:
    context, name = scope.context, called_name(call)
    given = call.expressions if type(call) is exp.Anonymous else list(call.iter_expressions())
    own = name[-1].text.lower() if name and context.session.dialect == "postgres" else ""
    is_harmless = bool(re.fullmatch(USES_NO_TABLE, own))
    routine = choose(name, given, scope, FUNCTION_CALL if call.meta.get("for_effect") and not is_harmless else "")
    if routine is None:
        call.meta["uses_no_table"] = is_harmless
        return rows_of_query_in(own, given, scope)
    if routine.define.kind == "FUNCTION" and _is_pure(routine, context):
        call.meta["uses_no_table"] = True
        return None
    if routine.define.kind == "AGGREGATE":
        call.meta["is_aggregate"] = True
        return None
    arguments = bind(routine.define, given, scope)
    key = id(routine.define), *((each.value.origins, each.texts) for each in arguments.values())
    if key not in context.called:
        query = call.parent_select
        is_sure = query is not None and not (query.args.get("from_") and not call.find_ancestor(exp.From))
        chosen_by = NO_ORIGINS if is_sure else _choosing_rows(call, routine.define, scope)
        with (
            context.noting(Pile()) as notes,
            calling(routine, arguments, context, is_sure=is_sure, chosen_by=chosen_by) as frame,
        ):
            context.called[key] = _result(routine, frame, context) if frame else Relation([Rest(name[-1].text)]), notes
    rows, notes = context.called[key]
    context.notes.include(notes)
    return rows


def _is_pure(routine: Routine, context: Context) -> bool:
    """The body of a function in another language has no statement if it is known to reach no table."""
    return not context.session.library.body(routine.define, routine.path).statements


def _choosing_rows(call: exp.Func, define: Define, scope: Scope) -> Origins:
    """A function that writes does so for each row that its query keeps, whose WHERE is otherwise read later."""
    if not re.search(r"(?i)\b(?:INSERT|UPDATE|DELETE|MERGE|CALL|PERFORM|EXECUTE)\b", define.text):
        return NO_ORIGINS
    if isinstance(query := call.find_ancestor(exp.Select, exp.From, exp.Join, exp.Where), exp.Select):
        influence(query.args.get("where"), Step.FILTER, scope)
    return scope.influences.flatten()


def bind(define: Define, arguments: Sequence[exp.Expr], scope: Scope) -> dict[str, Argument]:
    bound = {}
    usual, scope.in_predicate = scope.in_predicate, False
    for number, (parameter, given) in enumerate(paired(define, arguments), 1):
        nodes = given or [parameter.default or exp.Null()]
        value, is_plain = merge([value_of(each, scope) for each in nodes]), not nodes[0].find(exp.Column, exp.Query)
        texts = texts_of(nodes[0], scope) if is_plain and len(nodes) == 1 else UNKNOWN_TEXT
        bound[f"_{number}"] = bound[parameter.name] = Argument(value, texts)
        if parameter.is_table:
            table = (NamePart("@" + nodes[0].unnest().name.lstrip("@")),)
            bound[f"@{parameter.name}"] = Argument(CONSTANT, table=scope.context.session.temporary(table, SearchPath()))
    scope.in_predicate = usual
    return bound


@contextmanager
def calling(
    routine: Routine,
    arguments: Mapping[str, Argument],
    context: Context,
    *,
    is_sure: bool = True,
    takes_rows: bool = False,
    chosen_by: Origins = NO_ORIGINS,
) -> Iterator[Frame | None]:
    """Resolve the body, and leave its variables in reach for a while. None where a cycle is ended."""
    define, library = routine.define, context.session.library
    if routine.package:
        package, member = Routine(routine.package, routine.path), routine._replace(package=None)
        with calling(package, {}, context), calling(member, arguments, context, is_sure=is_sure) as frame:
            yield frame
        return
    body = library.body(define, routine.path)
    identity = id(define), *((each.value.origins, without_names(each.texts)) for each in arguments.values())
    with framed(identity, arguments, body.variables, context, is_sure=is_sure) as frame:
        if frame:
            frame.define = define
            frame.chosen_by |= chosen_by
            frame.is_function = define.kind in ("FUNCTION", "MACRO")
            frame.takes_rows |= takes_rows or frame.is_function
            outputs = [each.name for each in define.parameters if each.is_out and frame.is_function]
            kept = (each.name for each in define.parameters if each.is_out)
            frame.at_returns = {context.session.variable(name)[0]: [] for name in kept}
            frame.outputs = (*outputs, *(each.text.lower() for each in define.columns))
            statements = _returning_last(body.statements) if frame.is_function else body.statements
            frame.is_opaque = not statements or any(map(_is_opaque, statements))
            run(statements, ".".join(part.text for part in define.name), context)
        yield frame


@contextmanager
def framed(
    identity: object, arguments: Mapping[str, Argument], variables: frozenset[str], context: Context, *, is_sure: bool
) -> Iterator[Frame | None]:
    """A body that is not sure to run, as for each of no rows, stands in a branch."""
    session, usual = context.session, context.statement
    if len(session.frames) >= MAX_DEPTH:
        context.doubt("CALL", f"calls are followed only {MAX_DEPTH} levels deep", hides_tables=True)
    if len(session.frames) >= MAX_DEPTH or any(frame.identity == identity for frame in session.frames):
        yield None
        return
    branches = usual.branches if is_sure else (*usual.branches, Branch(-2))
    frame = Frame(identity, variables.union(arguments), len(branches))
    if session.frames and (outer := session.frames[-1]).facts:
        frame.facts, frame.around = outer.facts, outer.deciding(usual.branches)
    for outer in session.frames[-1:]:
        frame.takes_rows, frame.chosen_by = outer.takes_rows, outer.chosen_by
    session.frames.append(frame)
    context.statement = usual._replace(branches=branches)
    try:
        for name in frame.variables:
            key, argument = session.variable(name)[0], arguments.get(name, Argument(CONSTANT, ()))
            session.variables[key] = (Held(branches, argument.value, argument.texts, dict(context.since)),)
            session.records.pop(key, None)
        with session.with_own_tables({name: each.table for name, each in arguments.items() if each.table}):
            yield frame
    finally:
        session.frames.pop()
        context.statement = usual


def run(statements: Sequence[Statement], name: str, context: Context) -> None:
    """In the newest frame. They stand where their caller does. Dynamic SQL has no ``name``."""
    caller = context.statement
    placed = [
        each._replace(
            line=caller.line,
            script=caller.script,
            session=caller.session,
            runs=caller.runs,
            branches=caller.branches + each.branches,
            may_not_hold=caller.may_not_hold or each.may_not_hold,
            within=f"line {each.line} of {name}" if name else caller.within or "dynamic SQL",
        )
        for each in statements
    ]
    context.resolver.follow(placed, context)


def _is_opaque(statement: Statement) -> bool:
    return bool(statement.error) or any(isinstance(action, Unknown | Execute) for action in statement.actions)


def _returning_last(statements: Sequence[Statement]) -> Sequence[Statement]:
    """A function in plain SQL gives the rows of its last statement."""
    last = statements[-1].actions[0] if statements and statements[-1].actions else None
    if not isinstance(last, exp.Expr) or not (isinstance(last, exp.Query | exp.Values) or last.args.get("returning")):
        return statements
    rows = last if isinstance(last, exp.Query | exp.Values) else exp.Paren(this=last.copy())
    return [*statements[:-1], statements[-1]._replace(actions=(Return(rows, is_rows=True),))]


def output_row(frame: Frame, context: Context) -> Relation:
    return Relation([Column(context.spell(name), context.at_the_end(name)) for name in frame.outputs])


def _result(routine: Routine, frame: Frame, context: Context) -> Relation | None:
    define = routine.define
    results = [*frame.results, *([output_row(frame, context)] if frame.at_returns or not frame.results else [])]
    results = [each for each in results if each.items]
    if not results:
        return None if frame.is_opaque else Relation([Column(None, CONSTANT)])
    names = [context.spell(text, quoted=quoted) for text, quoted in define.columns]
    names = names or [context.spell(name) for name in frame.outputs]
    if not names and define.returns and len(results[0].items) > 1:
        context.session.library.want_name(define.returns, routine.path)
        model = context.session.table(define.returns, routine.path)
        names = model.names if model.complete else []
    return renamed(united(results, define.name[-1].text, context), names)


def united(results: Sequence[Relation], label: str, context: Context) -> Relation:
    """By position, under the names of the widest."""
    influences = Pile(*[each.influences for each in results])
    widest = max(results, key=lambda each: (bool(each.rests), len(each.items)))
    others = [each for each in results if each is not widest and each.origins()]
    if widest.rests and others:
        context.doubt(label, "it returns several sets of rows, whose columns are not known")
    if widest.rests or not others:
        return Relation(widest.items, influences)
    values = [by_position(each.items, len(widest.items)) for each in (widest, *others)]
    columns = [
        Column(item.name, merge([each[at] for each in values if at < len(each)]))
        for at, item in enumerate(widest.columns)
    ]
    return Relation(columns, influences)
