"""What a view, a routine, a trigger or a table's generated columns do, whoever uses them."""

from airflow_ol_ext.sql._core.context import Write
from airflow_ol_ext.sql._core.library import path_inside
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT
from airflow_ol_ext.sql._expressions.calls import Argument, calling, united
from airflow_ol_ext.sql._expressions.overloads import Routine
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.script import Define, NamePart, Open, SearchPath
from airflow_ol_ext.sql._queries.policies import COMMANDS, is_policy, tested_by
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._statements.triggers import compute, fire, firings_of
from airflow_ol_ext.sql._statements.views import defined_rows


def open_definition(action: Open, scope: Scope) -> None:
    context, definition = scope.context, action.definition
    if definition.kind == "routine" and context.session.library.define(definition) is None:
        context.doubt(definition.parts[-1], definition.problem or "its definition cannot be parsed", hides_tables=True)
    elif definition.kind == "routine":
        _open_routine(action, scope)
    elif definition.kind == "trigger" and is_policy(definition):
        context.read(store := _table(definition.parts[:-1], scope))
        tested_by(definition, store, COMMANDS, context)
    elif definition.kind == "trigger":
        _open_trigger(action, scope)
    elif definition.kind == "generated":
        compute(Write(_table(definition.parts, scope), events=("INSERT",)), context)
    else:
        view = _table(definition.parts, scope)
        view.definition = definition
        view.dataset = Dataset(view.dataset.parts, "table" if definition.kind == "partition" else "view")
        if rows := defined_rows(view, context):
            context.writes.append(Write(view, rows, "CREATE", whole_schema=True, implied=definition.kind == "synonym"))


def _table(parts: tuple[str, ...], scope: Scope) -> Store:
    return scope.context.session.table(tuple(NamePart(part, quoted=True) for part in parts), SearchPath())


def _open_routine(action: Open, scope: Scope) -> None:
    context, library = scope.context, scope.context.session.library
    define, path = library.define(action.definition), path_inside(action.definition, SearchPath())
    if define is None or define.kind == "AGGREGATE" or define.is_for_triggers:
        return
    routines = [Routine(define, path)]
    if define.kind == "PACKAGE":
        actions = (each for statement in library.body(define, path).statements for each in statement.actions)
        routines = [Routine(member, path, define) for member in actions if isinstance(member, Define)]
    for routine in routines:
        names = [name for at, each in enumerate(routine.define.parameters, 1) for name in (each.name, f"_{at}")]
        with calling(routine, dict.fromkeys(names, Argument(CONSTANT)), context) as frame:
            if frame and frame.is_function and frame.results and not routine.package:
                rows = united(frame.results, define.name[-1].text, context)
                context.result = rows.with_items(with_unique_names(rows.items, context))


def _open_trigger(action: Open, scope: Scope) -> None:
    store = _table(action.definition.parts[:-1], scope)
    for firing in firings_of(action.definition, scope.context):
        # As in an UPDATE that sets nothing, NEW then comes from the table alone.
        write = Write(store, store.relation) if firing.trigger.timing == "INSTEAD" else Write(store, events=("UPDATE",))
        fire(firing, write, scope.context)
