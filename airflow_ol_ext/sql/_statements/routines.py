"""CALL, RETURN and conditions, and the statements that define or drop a routine."""

from sqlglot import exp

from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.frames import Frame
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, Rest
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Step, merge, through
from airflow_ol_ext.sql._expressions.calls import (
    bind,
    calling,
    output_row,
    united,
)
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.overloads import choose, paired
from airflow_ol_ext.sql._expressions.structs import record_columns
from airflow_ol_ext.sql._expressions.subqueries import shaped_by
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.script import (
    Assign,
    Call,
    Define,
    Policy,
    Read,
    Return,
    RowType,
    Switch,
    Synonym,
)
from airflow_ol_ext.sql._parsing.statements.calls import PROCEDURE_CALL
from airflow_ol_ext.sql._parsing.statements.expressions import TRIGGER_EVENTS
from airflow_ol_ext.sql._queries.policies import COMMANDS, tested_by
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._queries.tables import parts_of
from airflow_ol_ext.sql._statements.assignments import take
from airflow_ol_ext.sql._statements.insert import insert_rows
from airflow_ol_ext.sql._statements.views import definition_of


def call(action: Call, scope: Scope) -> None:
    context, arguments = scope.context, action.arguments.expressions
    routine = choose(action.name, arguments, scope, PROCEDURE_CALL)
    if routine is None:
        value_of(action.arguments, scope)
        for each in action.arguments.find_all(exp.Parameter):  # It may have been set.
            context.assign(each.name, value_of(each, scope))
        hand_over(None, action.into, scope)
        return
    with calling(routine, bind(routine.define, arguments, scope), context, takes_rows=bool(action.into)) as frame:
        passed = paired(routine.define, arguments) if frame else ()
        outs = [(node, context.at_the_end(each.name)) for each, given in passed if each.is_out for node in given]
    for node, value in outs:
        if isinstance(node, exp.Parameter):
            context.assign(node.name, value)
    for name in action.status:
        context.assign(name, merge(frame.statuses if frame else []))
    hand_over(frame, action.into, scope)


def hand_over(frame: Frame | None, into: Assign | Return | exp.Insert | None, scope: Scope) -> None:
    """The rows that a body selected go to whatever asked for them."""
    context, results = scope.context, frame.results if frame else []
    if into is None:
        for outer in context.session.frames[-1:]:
            outer.results += () if outer.is_function else results
        return
    rows = united(results, "its result", context) if results else Relation([Rest("its result")])
    if isinstance(into, Assign):
        take(into._replace(row=into.row or (len(into.names) == 1 and len(rows.items) > 1)), rows, scope)
    elif isinstance(into, Return):
        _give(rows, scope, Step.FILTER)
    else:
        insert_rows(into, rows if results else Relation(()), scope)
        context.writes_unknown_columns |= not results


def return_(action: Return, scope: Scope) -> None:
    context, frames = scope.context, scope.context.session.frames
    if action.query is None:
        rows = output_row(frames[-1], context) if frames and action.goes_on else Relation(())
    else:
        rows = context.relation_of(action.query, scope)
    if frames and frames[-1].is_function:
        lone = rows.columns[0].value if len(rows.items) == 1 and rows.columns and not action.is_rows else CONSTANT
        rows = rows.with_items(record_columns(lone, "the record")) if lone.shapes else rows
        _give(rows, scope, Step.FILTER if action.is_rows else Step.CONDITIONAL)
    elif action.is_rows:
        context.result = rows.with_items(with_unique_names(rows.items, context))
    elif frames:
        frames[-1].statuses += [shaped_by(rows, item.value, scope) for item in rows.items]
    ends_trigger = frames and frames[-1].define and frames[-1].define.is_for_triggers
    for frame in frames[-2 if ends_trigger else -1 :] if not action.goes_on else ():
        for key, values in frame.at_returns.items():
            values += (each.value for each in context.held(key))
    if frames and not action.goes_on:  # Whatever comes later is reached only if this was not.
        frames[-1].around = frames[-1].deciding(context.statement.branches)


def _give(rows: Relation, scope: Scope, step: Step) -> None:
    for frame in scope.context.session.frames[-1:]:
        deciding = through(step, frame.deciding(scope.context.statement.branches))
        if step is Step.FILTER:
            rows = Relation(rows.items, Pile(rows.influences))
            rows.influences.add(deciding)
        else:
            rows = rows.with_items([item.through(Step.IDENTITY, deciding) if deciding else item for item in rows.items])
        frame.results.append(rows)


def read(action: Read, scope: Scope) -> None:
    if isinstance(action.query, exp.Query) and action.decides is None:  # The * of PERFORM names no column.
        scope.context.relation_of(action.query, scope)
        return
    value, frames = value_of(action.query, scope), scope.context.session.frames
    if frames and action.decides is not None:
        frames[-1].conditions[action.decides] = value.origins
        frames[-1].truths[action.decides] = _truth(action.query, frames[-1]) if frames[-1].facts else None


def _truth(test: exp.Expr, frame: Frame) -> bool | None:
    """Of a condition on what a trigger is told, such as ``TG_OP IN ('INSERT', 'UPDATE')`` or Oracle's ``DELETING``."""
    test = test.unnest()
    if isinstance(test, exp.And | exp.Or):
        sides, deciding = {_truth(test.this, frame), _truth(test.expression, frame)}, isinstance(test, exp.Or)
        return deciding if deciding in sides else None if None in sides else not deciding
    if isinstance(test, exp.Not):
        return None if (truth := _truth(test.this, frame)) is None else not truth
    if isinstance(test, exp.Parameter) and test.name in TRIGGER_EVENTS:
        return frame.facts["tg_op"].lower()[:5] == test.name[:5]
    subject = test.this.unnest() if isinstance(test, exp.EQ | exp.NEQ | exp.In) else None
    others = test.expressions or [test.args.get("expression")]
    is_told = isinstance(subject, exp.Parameter) and subject.name in frame.facts
    if not (subject and is_told and all(each and each.is_string for each in others)):
        return None
    return (frame.facts[subject.name] in {each.name for each in others}) != isinstance(test, exp.NEQ)


def define(action: Define, scope: Scope) -> None:
    session, path = scope.context.session, scope.context.statement.search_path
    if action.trigger and action.trigger.table:
        _put_trigger(session.table(action.trigger.table, path), action.name[-1].text, action.text, scope.context)
    elif session.frames and action.whole.tokens[0].key in ("PROCEDURE", "FUNCTION"):
        session.frames[-1].routines.append(action)
    else:
        session.library.add(action, path)


def policy(action: Policy, scope: Scope) -> None:
    context, text = scope.context, scope.context.statement.text
    store = context.session.table(parts_of(action.table), context.statement.search_path)
    earlier = [each.sql for each in store.triggers if each.parts[-1] == action.name and text[:5].upper() == "ALTER"]
    with scope.only_naming():
        context.read(store)
        tested_by(_put_trigger(store, action.name, ";\n".join([*earlier, text]), context), store, COMMANDS, context)


def _put_trigger(store: Store, name: str, text: str, context: Context) -> Definition:
    own = definition_of(store.dataset.parts, "trigger", text, context)._replace(parts=(*store.dataset.parts, name))
    store.triggers = (*(each for each in store.triggers if each.parts[-1].lower() != name.lower()), own)
    context.session.disabled -= {(None, name.lower()), (store, name.lower())}
    return own


def row_type(action: RowType, scope: Scope) -> None:
    """As in PostgreSQL's catalog, it is kept like a table that has no rows."""
    context, path = scope.context, scope.context.statement.search_path
    store = Store(Dataset(context.session.address(action.name, path, new=True).parts))
    store.declare([Column(context.name(field), CONSTANT) for field in action.fields])
    context.session.add(action.name, path, store, temporary=False)


def switch(action: Switch, scope: Scope) -> None:
    session, statement = scope.context.session, scope.context.statement
    store = session.table(parts, statement.search_path) if action.table and (parts := parts_of(action.table)) else None
    trigger = store, action.name[-1].text.lower() if action.name else ""
    if action.is_on:
        session.disabled -= {
            each for each in session.disabled if each[0] in (None, store) and trigger[1] in ("", each[1])
        }
    elif action.kind in ("TRIGGER", "RULE"):
        session.disabled |= set() if statement.conditional else {trigger}
        for table in session.lasting() if statement.text[:4].upper() == "DROP" and not statement.conditional else ():
            if store in (None, table):
                table.triggers = tuple(each for each in table.triggers if each.parts[-1].lower() != trigger[1])
    elif not statement.conditional:
        session.library.drop(action.name, statement.search_path)


def synonym(action: Synonym, scope: Scope) -> None:
    """The script's own statements then reach its target."""
    context = scope.context
    if (name := parts_of(action.name)) and (target := parts_of(action.target)):
        address = context.session.address(name, context.statement.search_path, new=True)
        definition = definition_of(address.parts, "synonym", context.statement.text, context)
        context.session.synonyms[context.session.short_key(address)] = target, definition
