"""Which routine a call means, and which argument is for which parameter."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.library import Parts, path_inside
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import Step
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._parsing.script import (
    Define,
    Parameter,
    SearchPath,
)
from airflow_ol_ext.sql._parsing.statements.calls import PROCEDURE_CALL
from airflow_ol_ext.sql._parsing.trees.built_ins import borrowable

_MAY_USE_TABLES = r"""(?ix) \b (?: JOIN | INTO | UPDATE | TRUNCATE | EXECUTE | CALL | PERFORM
    | FROM (?! \s+ unnest \s* \( [^()]* \) [\w\s]* [^\w\s,(] ) ) \b"""
_ANY_OVERLOAD = '(VARIADIC "any") LANGUAGE c IMMUTABLE'
"""How PostgreSQL's catalog query gives all of an extension's functions of one name that can reach no table."""
_FAMILIES = (
    r"(?:BIG|SMALL)?INT(?!ERV)",
    "NUM|DEC|FLOAT|DOUBLE|REAL",
    r"\w*CHAR|TEXT|STRING",
    "TIME|DATET",
    "DATE",
    "BOOL",
    "JSON",
    "UUID",
)
"""How a word of a type's name starts. The first two are numbers."""


class Routine(NamedTuple):
    define: Define
    path: SearchPath
    package: Define | None = None


def choose(name: Parts, arguments: Sequence[exp.Expr], scope: Scope, if_unknown: str) -> Routine | None:
    """A function that nobody knows is taken to be built in, unless ``if_unknown`` has a doubt to raise."""
    context = scope.context
    found = routines_named(name, context) if name else []
    known = [each for each in found if isinstance(each, Routine)]
    may_be_built_in = known and len(name) == 1 and name[0].text.lower() in borrowable(context.session.dialect)
    types = [_type_of(each, scope) for each in arguments] if known[1:] or may_be_built_in else []
    if may_be_built_in and if_unknown != PROCEDURE_CALL:
        known = [
            each for each in known if _fits(each.define, arguments) and _fits_types(each.define, types, _is_number)
        ]
        if not known:
            return None
    fitting = [each for each in known if _fits(each.define, arguments)] or known[: len(known) == 1 and bool(if_unknown)]
    fitting = [each for each in fitting if not each.define.text.endswith(_ANY_OVERLOAD)] or fitting[:1]
    for measure in (_is_number, _family):
        fitting = [each for each in fitting if _fits_types(each.define, types, measure)] or fitting
    if len(fitting) == 1 or (fitting and all(each.define.kind == "AGGREGATE" for each in fitting)):
        return fitting[0]
    if any(re.search(_MAY_USE_TABLES, each.define.text) for each in fitting or known):
        if_unknown = f"which of its {len(fitting)} overloads is called is not known"
        if_unknown = if_unknown if fitting else "its arguments fit none of its definitions"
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
    for define, place in library.defined(name, path):
        found.append(Routine(define, place if place != SearchPath() else path))
    for definition in () if found else library.catalogued(name, path):
        read = library.define(definition)
        problem = definition.problem or "its definition cannot be parsed"
        found.append(Routine(read, path_inside(definition, path)) if read else problem)
    if found or len(name) == 1 or not context.quirks.has_packages:
        return found
    library.want_name(name[:-1], path, is_routine=True)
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


def _fits_types(define: Define, types: Sequence[str], measure: Callable[[str], object]) -> bool:
    passed = (each.type for each in define.parameters if each.is_passed)
    pairs = (pair for pair in zip(passed, types, strict=False) if _family(pair[1]) and "ANY" not in pair[0])
    return all(measure(ours) == measure(theirs) for ours, theirs in pairs if ours)


def _family(type_name: str) -> str:
    return next((family for family in _FAMILIES if re.search(rf"(?i)\b(?:{family})", type_name)), "")


def _is_number(type_name: str) -> bool:
    return _family(type_name) in _FAMILIES[:2]


def _type_of(argument: exp.Expr, scope: Scope) -> str:
    """Empty unless it is plain to see, or is a column's in the catalog."""
    if isinstance(argument, exp.Literal):
        return "TEXT" if argument.is_string else "INT" if argument.is_int else "NUMERIC"
    if isinstance(argument, exp.Cast | exp.Mul | exp.Div):
        return argument.to.sql() if isinstance(argument, exp.Cast) else "NUMERIC"
    with scope.only_naming():
        origins = value_of(argument, scope).origins if isinstance(argument, exp.Column) else ()
    tables = ((store.known, field) for store, field, step in origins if store.known and step is Step.IDENTITY)
    found = {dict(zip(table.columns, table.types, strict=False)).get(field or "") for table, field in tables}
    return (found.pop() if len(found) == 1 else None) or ""


def _name_of(argument: exp.Expr) -> str:
    return argument.this.name.lower() if isinstance(argument, exp.Kwarg | exp.PropertyEQ) else ""


def paired(define: Define, arguments: Sequence[exp.Expr]) -> Iterator[tuple[Parameter, list[exp.Expr]]]:
    """Each parameter that is passed, with its arguments: none, one, or for a VARIADIC all the rest."""
    named = {_name_of(each): each.expression for each in arguments if _name_of(each)}
    unnamed = [each for each in arguments if not _name_of(each)]
    for position, parameter in enumerate(each for each in define.parameters if each.is_passed):
        given = unnamed[position:] if parameter.is_variadic else unnamed[position : position + 1]
        yield parameter, [named[parameter.name]] if parameter.name in named else given
