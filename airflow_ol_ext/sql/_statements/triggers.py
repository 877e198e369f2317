"""What a write sets off: triggers, writes through views, and generated columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.library import path_inside
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest, without
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, DIRECT, NO_ORIGINS, Origins, Value, merge, through
from airflow_ol_ext.sql._core.variables import Held
from airflow_ol_ext.sql._expressions.calls import Argument, framed, run
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.overloads import Routine, routines_named
from airflow_ol_ext.sql._expressions.structs import record_field
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.script import Call, Define, Statement, Trigger
from airflow_ol_ext.sql._parsing.scripts.embedded import language_of
from airflow_ol_ext.sql._queries.policies import is_policy, visible
from airflow_ol_ext.sql._statements.compiled_triggers import with_body
from airflow_ol_ext.sql._statements.views import behind_view

_FOR_ROWS = r"(?i)\bFOR\s+(?:EACH\s+)?ROW\b"


class Firing(NamedTuple):
    definition: Definition
    define: Define
    trigger: Trigger
    event: str

    @property
    def is_of_a_partition(self) -> bool:
        """The catalog lists it for the parent too, as ``partition.trigger``. It sees only some of the rows."""
        table = self.trigger.table[-1].text if self.trigger.table else ""
        return self.define.kind == "TRIGGER" and self.definition.parts[-1].startswith(f"{table}.")

    @property
    def is_default(self) -> bool:
        """The catalog writes a default that calls a user's function as the trigger that would do the same."""
        return self.definition.parts[-1].endswith(" default") and bool(self.trigger.columns)


def writes_of(
    write: Write, context: Context, later: list[Callable[[], None]], through: Sequence[Store] = ()
) -> list[Write]:
    """Those that it amounts to. A view that lasts is reported beside its table.

    ``later`` gets what is to be done once they are noted, such as computing columns: that is a step of its own.
    """
    store = write.store
    if not (store.triggers or store.computed or store.definition or store.shows):
        return [write]
    if not through and (commands := set(write.events) - {"TRUNCATE"}):
        rows = visible(write.rows, store, commands if commands == {"INSERT"} else {"SELECT", *commands}, context)
        if rows is not write.rows:
            write.rows, write.empties, write.replaces_values = rows, False, False
    firings = list(_firings(write, through, context))
    for firing in (each for each in firings if each.trigger.timing == "BEFORE"):
        fire(firing, write, context)
    if store.computed and {"INSERT", "UPDATE"}.intersection(write.events):
        later.append(partial(compute, write, context))
    later += [partial(fire, each, write, context) for each in firings if each.trigger.timing != "BEFORE"]
    if firings and {each.event for each in firings if each.trigger.timing == "INSTEAD"} >= set(write.events):
        context.mentions.add_table(store)
        return []
    inner = behind_view(write, context) if store not in through else []
    own = [] if store.transient and store.shows and write.events else [write]
    return own + [found for each in inner for found in writes_of(each, context, later, (*through, store))]


def _firings(write: Write, through: Sequence[Store], context: Context) -> Iterator[Firing]:
    """A write to a partition sets off its parent's own row triggers, unless it has copies. One to a child, none."""
    below = {each: each.definition.sql for each in through if each.definition and each.definition.kind == "partition"}
    if not write.events or any(re.search(r"(?i)\bINHERITS\s*\(", sql) for sql in below.values()):
        return
    fired = {trigger.parts[-1] for each in below for trigger in each.triggers}
    for definition in write.store.triggers:
        name, store = definition.parts[-1], write.store
        switches = {(store, ""), (store, name.lower()), (None, name.lower())}
        if name in fired or is_policy(definition) or not switches.isdisjoint(context.session.disabled):
            continue
        for firing in firings_of(definition, context):
            is_inherited = not below or (re.search(_FOR_ROWS, firing.define.text) and not firing.is_of_a_partition)
            if is_inherited and _fires(firing, write, context):
                yield firing


def firings_of(definition: Definition, context: Context) -> list[Firing]:
    """One for each event that it is for."""
    define = context.session.library.define(definition)
    if define and (trigger := define.trigger):
        if (text := with_body(define.text)) and all(map(_is_compiled, _called(define, definition, context))):
            define = context.session.library.define(definition._replace(sql=text)) or define
        firing = Firing(definition, define, trigger, "")
        if trigger.timing == "BEFORE" and not firing.is_of_a_partition and _turns_rows_away(firing, context):
            trigger = trigger._replace(timing="INSTEAD")
        return [Firing(definition, define, trigger, event) for event in sorted(trigger.events)]
    problem = definition.problem or "its definition cannot be parsed"
    context.doubt(".".join(definition.parts[-2:]), f"this trigger is not followed: {problem}", hides_tables=True)
    return []


def _is_compiled(routine: Routine | str) -> bool:
    return isinstance(routine, Routine) and language_of(routine.define.whole.tokens) in ("c", "internal")


def _called(define: Define, definition: Definition, context: Context) -> list[Routine | str]:
    path = path_inside(definition, context.statement.search_path)
    actions = (action for each in context.session.library.body(define, path).statements for action in each.actions)
    return [each for call in actions if isinstance(call, Call) for each in routines_named(call.name, context.at(path))]


def _turns_rows_away(firing: Firing, context: Context) -> bool:
    """Whether it is for every row, and its function can only RETURN NULL, as one that sends rows elsewhere does."""
    if not re.search(r"(?i)\bROW\s+EXECUTE\b", firing.define.text):
        return False
    called = _called(firing.define, firing.definition, context)
    texts = "".join(each.define.text for each in called if isinstance(each, Routine))
    return set(re.findall(r"\bRETURN\b\s*(\w*)", texts.upper())) == {"NULL"}


def _takes_default(firing: Firing, write: Write, context: Context) -> bool:
    if given := write.rows.known(context.spell(firing.trigger.columns[0].text, quoted=True).key):
        return not given[0].value.origins and bool(re.search(r"(?i)\bDEFAULT\b", context.statement.text))
    return firing.event == "INSERT" and not write.rows.rests


def _fires(firing: Firing, write: Write, context: Context) -> bool:
    if firing.is_default:
        return firing.event in write.events and _takes_default(firing, write, context)
    in_rule = any(frame.define and frame.define.kind == "RULE" for frame in context.session.frames)
    if in_rule and context.session.dialect == "mysql" and firing.define.kind == "TRIGGER":
        return False  # There a foreign key's action sets off no trigger.
    columns = firing.trigger.columns if firing.event == "UPDATE" and not write.rows.rests else ()
    is_set = (write.rows.known(context.spell(text, quoted=quoted).key) for text, quoted in columns)
    if firing.event == "TRUNCATE" and firing.define.kind == "RULE" and "CASCADE" not in context.statement.text.upper():
        return False  # Only a foreign key is such a rule.
    return firing.event in write.events and (not columns or any(is_set))


def _new_and_old(firing: Firing, write: Write) -> tuple[Relation | None, Relation | None]:
    """``NEW.a`` is the table's ``a``, unless the row never gets there."""
    store, new, old = write.store, write.store.relation, write.store.relation
    if not store.transient:
        before = Store(store.dataset)  # So that OLD can be told from NEW.
        before.declare(new.items)
        old = before.relation
    if firing.trigger.timing == "INSTEAD" or store.transient:
        kept = without(old.items, [each.name for each in write.rows.columns if each.name])
        new = _in_order_of(
            store, write.rows.with_items([*write.rows.items, *(kept if firing.event == "UPDATE" else ())])
        )
    return new if firing.event != "DELETE" else None, old if firing.event != "INSERT" else None


def fire(firing: Firing, write: Write, context: Context) -> None:
    (definition, define, trigger, event), rows = firing, _new_and_old(firing, write)
    session, store = context.session, write.store
    path = path_inside(definition, context.statement.search_path)
    body = session.library.body(define, path)
    table = [part.text for part in trigger.table] if firing.is_of_a_partition else store.dataset.parts
    facts = {"tg_op": event, "tg_table_name": table[-1], "tg_relname": table[-1]}
    told = facts | {"tg_table_schema": "".join(table[-2:-1])}
    arguments = {name: Argument(CONSTANT, (text,)) for name, text in told.items() if text}
    arguments |= {
        name: Argument(each.as_struct() if each else CONSTANT) for name, each in zip(trigger.rows, rows, strict=True)
    }
    tables = zip(trigger.tables, rows, strict=True)
    arguments |= {name: Argument(CONSTANT, table=_table_of(name, each, store)) for name, each in tables if name}
    with framed((definition, event), arguments, body.variables, context, is_sure=False) as frame:
        if frame is None:
            return
        frame.facts, frame.at_returns = facts, {session.variable(trigger.rows[0])[0]: []}
        frame.define, frame.chosen_by = define, NO_ORIGINS  # The table's rows stand for that.
        if trigger.timing == "INSTEAD":
            frame.around |= write.rows.influences.flatten()
        _tell_arguments(body.statements, context)
        session.records[session.variable(trigger.rows[0])[0]] = store.names if store.complete else []
        run(body.statements, definition.parts[-1], context)
        fields = {field for variable, field in frame.assigned_fields if variable == trigger.rows[0]}
        new = context.at_the_end(trigger.rows[0])
    if fields and trigger.timing == "BEFORE" and event != "DELETE":
        changed = _changed(new, fields, store, context)
        if firing.is_of_a_partition:
            changed = [
                Column(each.name, merge([each.value, store.value_of(each.name)])) for each in changed if each.name
            ]
        changed = [each for each in changed if each.value.origins or not firing.is_default]
        _store_changed(changed, write, f"the trigger {definition.parts[-1]}", context)


def _changed(new: Value, fields: set[str], store: Store, context: Context) -> list[Column]:
    """An empty name among ``fields`` says that the whole row was assigned."""
    if "" in fields and store.complete and not any(step in DIRECT for _, _, step in new.shared):
        fields = {name.text.lower() for name in store.names}
    elif "" in fields:
        context.doubt("NEW", "a trigger replaces the whole row, and which value goes into which column is not known")
        return []
    names = (context.field_name(new, field) for field in sorted(fields))
    return [Column(store.own_name(name), record_field(new, name, context)) for name in names]


def _in_order_of(store: Store, rows: Relation) -> Relation:
    if rows.rests or not store.complete:
        return rows.with_items([*rows.items, *([] if rows.rests else [Rest("NEW")])])
    return rows.with_items([next(iter(rows.known(name.key)), Column(name, CONSTANT)) for name in store.names])


def _tell_arguments(statements: tuple[Statement, ...], context: Context) -> None:
    """Those of ``EXECUTE FUNCTION f('a')`` are ``TG_ARGV``."""
    for call in (action for each in statements for action in each.actions if isinstance(action, Call)):
        for position, argument in enumerate(call.arguments.expressions):
            context.session.variables[f"tg_argv[{position}]"] = (Held((), CONSTANT, (argument.name,)),)


def _table_of(name: str, rows: Relation | None, of: Store) -> Store:
    """``inserted``, ``deleted``, or a table of REFERENCING."""
    table = Store(Dataset((name,)), transient=True)
    table.declare(of.relation.items)
    if rows:
        table.relation = Relation(rows.items, rows.influences, table)
        table.filled_from = frozenset(store for store, _, _ in rows.origins())
    return table


def _store_changed(changed: list[Column], write: Write, within: str, context: Context) -> None:
    """After ``NEW.a := md5(NEW.a)``, the statement's own value never reaches the table unmasked."""
    store, names = write.store, {each.name.text for each in changed if each.name}
    given = {each.name.text: each for each in write.rows.columns if each.name and each.name.text in names}
    direct: dict[str, Item] = {}
    later = []
    for column in changed:
        own: Origins = frozenset(each for each in column.value.origins if each[0] is store and each[1] in names)
        passed = [Value(through(step, given[field].value.origins)) for _, field, step in own if field in given]
        if write.events == ("UPDATE",):  # A column that it does not set still has its old value.
            own = frozenset(each for each in own if each[1] in given)
        if column.name:
            direct[column.name.text] = Column(column.name, merge(passed))
        if column.value.origins - own:
            later.append(Column(column.name, Value(column.value.origins - own)))
    items = [
        direct.pop(item.name.text, item) if isinstance(item, Column) and item.name else item
        for item in write.rows.items
    ]
    write.rows = write.rows.with_items([*items, *direct.values()])
    _update(store, later, within, context)


def compute(write: Write, context: Context) -> None:
    store, columns = write.store, []
    inner = context.at(context.statement.search_path)
    scope = Scope(inner)
    scope.add(Source(store.relation, (context.spell(store.dataset.parts[-1], quoted=True).key,)))
    written = {None, *(each.name.text for each in write.rows.columns if each.name)}
    for name, sql in store.computed:
        statements = context.session.library.statements(Definition((), "generated", f"SELECT ({sql})"))
        context.session.library.want(statements)
        if not statements[0].actions or not isinstance(query := statements[0].actions[0], exp.Select):
            context.doubt(name, "the expression of this generated column cannot be read")
            continue
        value = value_of(query.expressions[0], scope)
        if "INSERT" in write.events or write.rows.rests or any(field in written for _, field, _ in value.origins):
            columns.append(Column(store.own_name(context.spell(name, quoted=True)), value))
            written.add(name)
    context.inner += inner.inner
    _update(store, columns, "a generated column", context, inner)


def _update(store: Store, columns: list[Column], within: str, context: Context, found: Context | None = None) -> None:
    if columns:
        later = context.at(context.statement.search_path) if found is None else found
        later.writes.append(Write(store, Relation(columns)))
        context.resolver.add_step(later, within, context)
