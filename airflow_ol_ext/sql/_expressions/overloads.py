"""Which routine a call means, and which argument is for which parameter."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.library import Parts, path_inside
from airflow_ol_ext.sql._parsing.script import (
    Define,
    Parameter,
    SearchPath,
)

_MAY_USE_TABLES = r"(?i)\b(?:FROM|INTO|UPDATE|TRUNCATE|EXECUTE|CALL|PERFORM)\b"
_HOLDS_TEXT = r"CHAR|TEXT|STRING|DATE|TIME|JSON|UUID|NAME|REGCLASS"


class Routine(NamedTuple):
    define: Define
    path: SearchPath
    package: Define | None = None


def choose(name: Parts, arguments: Sequence[exp.Expr], context: Context, if_unknown: str) -> Routine | None:
    """A function that nobody knows is taken to be built in, unless ``if_unknown`` has a doubt to raise."""
    found = routines_named(name, context) if name else []
    known = [each for each in found if isinstance(each, Routine)]
    fitting = [each for each in known if _fits(each.define, arguments)] or known[: len(known) == 1 and bool(if_unknown)]
    if len(fitting) > 1:
        fitting = [each for each in fitting if _fits_literals(each.define, arguments)] or fitting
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
    for define, place in library.defined(name):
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
