"""A call of a routine: which one is meant, and what its body makes of the arguments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.frames import Frame
from airflow_ol_ext.sql._core.library import Parts, path_inside
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, Rest, by_position, renamed
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import CONSTANT, Value, merge
from airflow_ol_ext.sql._core.variables import UNKNOWN_TEXT, Held
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.subqueries import shaped_by
from airflow_ol_ext.sql._expressions.texts import Texts, texts_of
from airflow_ol_ext.sql._parsing.script import (
    Branch,
    Define,
    Execute,
    Parameter,
    Return,
    SearchPath,
    Statement,
    Unknown,
    called_name,
    may_be_users,
)
from airflow_ol_ext.sql._parsing.statements.calls import FUNCTION_CALL

MAX_DEPTH = 40
_MAY_USE_TABLES = r"(?i)\b(?:FROM|INTO|UPDATE|TRUNCATE|EXECUTE|CALL|PERFORM)\b"
_HOLDS_TEXT = r"CHAR|TEXT|STRING|DATE|TIME|JSON|UUID|NAME|REGCLASS"


class Argument(NamedTuple):
    value: Value
    texts: Texts = UNKNOWN_TEXT


class Routine(NamedTuple):
    define: Define
    path: SearchPath
    package: Define | None = None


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
    routine = choose(name, given, context, FUNCTION_CALL if call.meta.get("for_effect") else "")
    if routine is None:
        return None
    if routine.define.kind == "AGGREGATE":
        call.meta["is_aggregate"] = True
        return None
    arguments = bind(routine.define, given, scope)
    key = id(routine.define), *((each.value.origins, each.texts) for each in arguments.values())
    if key not in context.called:
        query = call.parent_select
        is_sure = query is not None and not (query.args.get("from_") and not call.find_ancestor(exp.From))
        with context.noting(Pile()) as notes, calling(routine, arguments, context, is_sure=is_sure) as frame:
            context.called[key] = _result(routine, frame, context) if frame else Relation([Rest(name[-1].text)]), notes
    rows, notes = context.called[key]
    context.notes.include(notes)
    return rows


def choose(name: Parts, arguments: Sequence[exp.Expr], context: Context, if_unknown: str) -> Routine | None:
    """A function that nobody knows is taken to be built in, unless ``if_unknown`` has a doubt to raise."""
    found = routines_named(name, context) if name else []
    known = [each for each in found if isinstance(each, Routine)]
    fitting = [each for each in known if _fits(each.define, arguments)] or known[: len(known) == 1 and bool(if_unknown)]
    if len(fitting) > 1:
        fitting = [each for each in fitting if _fits_literals(each.define, arguments)] or fitting
    if len(fitting) == 1 or (fitting and all(each.define.kind == "AGGREGATE" for each in fitting)):
        return fitting[0]
    if fitting and any(re.search(_MAY_USE_TABLES, each.define.text) for each in fitting):
        if_unknown = f"which of its {len(fitting)} overloads is called is not known"
    if message := next((each for each in found if isinstance(each, str)), if_unknown):
        context.doubt(".".join(part.text for part in name) or "CALL", message, hides_tables=True)
    return None


def routines_named(name: Parts, context: Context) -> list[Routine | str]:
    """Each that may be meant, or why it cannot be read."""
    session, path, own = context.session, context.statement.search_path, name[-1].text.lower()
    for frame in reversed(session.frames) if len(name) == 1 else ():
        if local := [each for each in frame.routines if each.name[-1].text.lower() == own]:
            return [Routine(each, path) for each in local]
    library, found = session.library, list[Routine | str]()
    for define, place in library.defined(name):
        found.append(Routine(define, place if place != SearchPath() else path))
    for definition in () if found else library.catalogued(name, path):
        read = library.define(definition)
        problem = definition.problem or "its definition cannot be parsed"
        found.append(Routine(read, path_inside(definition, path)) if read else problem)
    if found or len(name) == 1 or not context.quirks.has_packages:
        return found
    library.want_routine(name[:-1], path)
    for package in routines_named(name[:-1], context) if len(name) <= 3 else ():
        if isinstance(package, str):
            return [package]
        actions = (action for each in library.body(package.define, package.path).statements for action in each.actions)
        members = [each for each in actions if isinstance(each, Define) and each.name[-1].text.lower() == own]
        found += [Routine(member, package.path, package.define) for member in members]
    return found


def _fits(define: Define, arguments: Sequence[exp.Expr]) -> bool:
    passed = [each for each in define.parameters if each.is_passed]
    if define.kind == "AGGREGATE" or any(each.is_variadic for each in passed):
        return True
    names = {_name_of(each) for each in arguments} - {""}
    needed = sum(each.default is None for each in passed)
    return needed <= len(arguments) <= len(passed) and names <= {each.name for each in passed}


def _fits_literals(define: Define, arguments: Sequence[exp.Expr]) -> bool:
    passed = (each for each in define.parameters if each.is_passed)
    pairs = [pair for pair in zip(passed, arguments, strict=False) if isinstance(pair[1], exp.Literal)]
    return all(literal.is_string == bool(re.search(_HOLDS_TEXT, each.type)) for each, literal in pairs)


def _name_of(argument: exp.Expr) -> str:
    return argument.this.name.lower() if isinstance(argument, exp.Kwarg | exp.PropertyEQ) else ""


def paired(define: Define, arguments: Sequence[exp.Expr]) -> Iterator[tuple[Parameter, list[exp.Expr]]]:
    """Each parameter that is passed, with its arguments: none, one, or for a VARIADIC all the rest."""
    named = {_name_of(each): each.expression for each in arguments if _name_of(each)}
    unnamed = [each for each in arguments if not _name_of(each)]
    for position, parameter in enumerate(each for each in define.parameters if each.is_passed):
        given = unnamed[position:] if parameter.is_variadic else unnamed[position : position + 1]
        yield parameter, [named[parameter.name]] if parameter.name in named else given


def bind(define: Define, arguments: Sequence[exp.Expr], scope: Scope) -> dict[str, Argument]:
    bound = {}
    usual, scope.in_predicate = scope.in_predicate, False
    for number, (parameter, given) in enumerate(paired(define, arguments), 1):
        nodes = given or [parameter.default or exp.Null()]
        value, is_plain = merge([value_of(each, scope) for each in nodes]), not nodes[0].find(exp.Column, exp.Query)
        texts = texts_of(nodes[0], scope) if is_plain and len(nodes) == 1 else UNKNOWN_TEXT
        bound[f"_{number}"] = bound[parameter.name] = Argument(value, texts)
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
) -> Iterator[Frame | None]:
    """Resolve the body, and leave its variables in reach for a while. None where a cycle is ended."""
    define, library = routine.define, context.session.library
    if routine.package:
        package, member = Routine(routine.package, routine.path), routine._replace(package=None)
        with calling(package, {}, context), calling(member, arguments, context, is_sure=is_sure) as frame:
            yield frame
        return
    body = library.body(define, routine.path)
    identity = id(define), *(each.value.origins for each in arguments.values())
    with framed(identity, arguments, body.variables, context, is_sure=is_sure) as frame:
        if frame:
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
    frame.takes_rows = any(outer.takes_rows for outer in session.frames)
    session.frames.append(frame)
    context.statement = usual._replace(branches=branches)
    try:
        for name in frame.variables:
            key, argument = session.variable(name)[0], arguments.get(name, Argument(CONSTANT, ()))
            session.variables[key] = (Held(branches, *argument, dict(context.since)),)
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
    names = [context.spell(*part[:1], quoted=part.quoted) for part in define.columns]
    names = names or [context.spell(name) for name in frame.outputs]
    if not names and define.returns and (model := context.session.table(define.returns, routine.path)).complete:
        names = model.names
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
