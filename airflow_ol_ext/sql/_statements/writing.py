"""The table that a statement changes, the columns that its values land in, and what a transient store then holds."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context, Write, keep_earliest, unknown_columns
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Pile, Relation, Rest, among_unknown, by_position
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._expressions.owners import column_in
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._queries.select_list import select_list, with_unique_names
from airflow_ol_ext.sql._queries.sources import aliased
from airflow_ol_ext.sql._queries.tables import keys_of, locations_of, parts_of, path_in, stored_file, stored_table

_ROW_VERSIONS = ("inserted", "deleted", "old", "new")


def target_store(node: exp.Expr, scope: Scope) -> Store:
    """A table or a location that is written. If it cannot be named, a doubt, and a store that is never reported."""
    context = scope.context
    if isinstance(node, exp.Schema):
        node = node.this
    if parts := parts_of(node):
        location = path_in(parts, context)
        return stored_file(location, context) if location else stored_table(parts, context)
    if locations := locations_of(node.this if isinstance(node, exp.Table | exp.Directory) else node):
        return stored_file(locations[0], context)
    return nowhere("the table that is written is named only when the statement runs", scope)


def nowhere(reason: str, scope: Scope) -> Store:
    scope.context.doubt("target", reason, hides_tables=True)
    return Store(Dataset(("target",)), transient=True)


def target_source(node: exp.Expr, scope: Scope) -> Source:
    """The target of UPDATE, DELETE or MERGE as its clauses see it. It is an input only if a column of it is read."""
    parts = parts_of(node)
    keys = keys_of(parts, scope.context)
    if isinstance(node, exp.Subquery):
        return aliased(scope.context.relation_of(node.this, scope), node, scope)
    if len(keys) == 1 and scope.context.quirks.updatable_ctes and (cte := scope.cte(keys[0])):
        return aliased(cte, node, scope, keys)
    store = target_store(node, scope)
    if refresh := scope.context.session.live_views.get(store):
        refresh(scope.context)
    elif store.transient and not isinstance(node.parent, exp.Delete):
        scope.context.transient_tables.add(store)
    return aliased(Relation(store.relation.items, base=store), node, scope, keys)


def store_behind(source: Source, scope: Scope) -> Store:
    """A CTE or subquery over one table can be written through."""
    return source.relation.base or nowhere("the table behind the CTE or subquery that is written is not known", scope)


def column_behind(name: Name, target: Source, scope: Scope) -> tuple[Store, Name]:
    """Writing ``b`` of ``(SELECT t.a AS b FROM t JOIN u ...)`` writes ``t.a``."""
    base = target.relation.base
    is_table = base is not None and target.relation.items is base.relation.items
    if not is_table and (column := column_in([target.relation], name, scope.context)):
        fields = [(store, field) for store, field, step in column.value.origins if field and step is Step.IDENTITY]
        if len(fields) == 1 and base in (None, fields[0][0]):
            base, name = fields[0][0], scope.context.spell(fields[0][1], quoted=True)
    store = base or store_behind(target, scope)
    scope.context.name_in(store, [name])
    return store, store.own_name(name)


def into_columns(names: Sequence[Name], items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """``items`` by position under ``names``."""
    if not any(isinstance(item, Rest) for item in items) and len(items) > len(names):
        context.writes_unknown_columns = True
        context.doubt(store.dataset.name, _misfit(items, names))
    for rest in Relation(items).rests:
        context.notes.add([unknown_columns(rest.label)])
    # The doubt is raised, and a value that stands for a whole run of columns would be false for any one of them.
    certain = [Rest(item.label) if isinstance(item, Rest) else item for item in items]
    values = by_position(certain, len(names))
    return [Column(store.own_name(name), value) for name, value in zip(names, values, strict=False)]


def check_width(names: Sequence[Name], items: Sequence[Item], store: Store, context: Context, *, listed: bool) -> None:
    given = Relation(items)
    values = [column for column in given.columns if not column.hidden]
    is_short = 0 < len(values) < len(names) and not given.rests and (listed or not context.quirks.pads_inserts)
    if is_short or len(values) > len(names):
        context.faults.add(f"{store.dataset.name}: {_misfit(values, names)}")


def _misfit(items: Sequence[Item], names: Sequence[Name]) -> str:
    return f"{len(items)} values are given for its {len(names)} columns"


def into_namesakes(items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """``items`` under their own names. A run of unknown columns gives whichever of the store's are still missing."""
    given = Relation(with_unique_names(items, context))
    named: list[Item] = [Column(store.own_name(column.name), column.value) for column in given.columns if column.name]
    if not store.complete or len(given.rests) != 1:
        return [*named, *given.rests]
    rest = given.rests[0]
    missing = [name for name in store.names if not given.known(name.key) and name.key not in rest.lacks]
    return [*named, *map(rest.column, missing)]


def into_known_namesakes(items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """The same, less the columns that the store is known not to have."""
    placed = into_namesakes(items, store, context)
    names = set(store.names)
    return [item for item in placed if not store.complete or isinstance(item, Rest) or item.name in names]


def add_columns(store: Store, written: Sequence[Item]) -> None:
    """WITH SCHEMA EVOLUTION gives a table the written columns that it lacks."""
    new = [item.name for item in Relation(written).columns if item.name and not store.may_have(item.name)]
    columns = [Column(name, store.value_of(name)) for name in new]
    store.relation = store.relation.with_items([*store.relation.items, *columns])
    if Relation(written).rests and store.complete and not store.transient:
        store.declare([*store.relation.items, Rest("")])


def may_go_by_name(store: Store, context: Context) -> bool:
    """Whether values that go by position into unknown columns may lend those their own names."""
    return context.session.guesses_targets or store.transient or store.dataset.kind == "location"


def may_overwrite_partitions(store: Store, context: Context) -> bool:
    """Whether OVERWRITE may replace only the partitions that get new rows."""
    return not (context.quirks.overwrites_whole_tables or store.is_one_piece)


def into_unknown_places(items: Sequence[Item], store: Store, context: Context) -> list[Item]:
    """Nothing is lost unless the values come from a table."""
    context.writes_unknown_columns = True
    if any(item.value.origins for item in items):
        context.doubt(store.dataset.name, "which of its columns the values go into is not known")
    return []


def gathered(items: Sequence[Item]) -> list[Item]:
    """One column for each name, where several clauses write it."""
    values: dict[Name | None, list[Value]] = {}
    for column in Relation(items).columns:
        values.setdefault(column.name, []).append(column.value)
    return [*(Column(name, merge(each)) for name, each in values.items()), *Relation(items).rests]


def fill(write: Write, read: frozenset[Store], context: Context) -> None:
    """Add the written lineage to the store's. Old lineage is forgotten only by a write that is certain to run."""
    store, new, certain = write.store, _as_declared(write.rows, write.store), not context.statement.conditional
    if turn := context.session.turn:
        overwrites_in = context.statement.branches if write.empties or write.whole_schema else None
        turn.note_write(store.dataset, new.origins() | new.influences.flatten(), store.restorer(), overwrites_in)
    if write.whole_schema or (certain and write.empties):
        store.since = {}
    if write.has_rows:
        keep_earliest(store.since, context.since if write.is_live else context.set_aside(read))
    if write.whole_schema:
        store.relation, store.filled_from = Relation(new.items, new.influences, store), read
        return
    if certain and write.empties:
        # Its columns lose their lineage, but those that a ``*`` made still exist only while their source's do.
        store.models |= {source for source, field, _ in store.relation.origins() if field is None or source.complete}
        store.declare(store.relation.items)
        store.filled_from = frozenset()

    old = store.relation
    keep = not (certain and write.replaces_values)
    rests = {rest: _refilled_rest(rest, new) for rest in old.rests}
    if write.by_position and not new.rests and new.origins():
        rests = {rest: replace(refilled, filled_by_position=True) for rest, refilled in rests.items()}
    items = [rests[item] if isinstance(item, Rest) else _refilled(item, new, keep) for item in old.items]
    added = [
        _refilled(column, old, keep=True) for column in new.columns if column.name and not old.known(column.name.key)
    ]
    store.relation = Relation(among_unknown(items, added), Pile(old.influences, new.influences), store)
    store.filled_from |= read


def _as_declared(rows: Relation, store: Store) -> Relation:
    """A struct takes the names of the type of the column that it goes into."""

    def named(item: Item) -> Item:
        struct = store.structs.get(item.name.key) if isinstance(item, Column) and item.name else None
        return replace(item, value=merge([struct, item.value])) if struct and isinstance(item, Column) else item

    return rows.with_items([named(item) for item in rows.items]) if store.structs else rows


def _refilled(column: Column, other: Relation, keep: bool) -> Column:
    """``column`` together with its namesake in ``other``; if not ``keep``, in place of it."""
    if column.name is None:
        return column
    if namesakes := other.known(column.name.key):
        return Column(column.name, merge([column.value if keep else CONSTANT, namesakes[0].value]))
    rests = other.possible(column.name.key)
    found = [rests[0].column(column.name).value] if len(rests) == 1 else [Value(rest.by_name) for rest in rests]
    return Column(column.name, merge([column.value, *found]))


def _refilled_rest(rest: Rest, written: Relation) -> Rest:
    """Unknown columns take the names of a written ``*``, unless that covers several tables."""
    if len(written.rests) == 1:
        (new,) = written.rests
        return replace(rest, by_name=rest.by_name | new.by_name, shared=rest.shared | new.shared)
    return replace(rest, shared=rest.shared.union(*[new.by_name for new in written.rests]))


def returning(node: exp.Expr, target: Source, scope: Scope) -> Relation:
    """The rows that a change hands on to a CTE or an ``OUTPUT ... INTO`` table."""
    clause = node.args.get("returning")
    if not clause:
        return Relation(())

    context, into = scope.context, clause.args.get("into")
    for version in _ROW_VERSIONS:
        key = context.spell(version).key
        if not scope.sources_named([key]):
            scope.add(Source(target.relation, (key,), aliased=True), in_row=False)
    with scope.only_naming():
        select_list(clause.args.get("shown") or (), scope)
        if node.parent is None and not into:
            select_list(clause.expressions, scope)
            return Relation(())
    rows = Relation(select_list(clause.expressions, scope).relation.items, scope.influences)
    if into:
        store = target_store(into, scope)
        listed = [context.name(name) for name in into.expressions]
        context.name_in(store, listed)
        names = listed or (store.positional_names(len(rows.items)) if store.complete else [])
        unlisted = into_namesakes if may_go_by_name(store, context) else into_unknown_places
        items = into_columns(names, rows.items, store, context) if names else unlisted(rows.items, store, context)
        context.writes.append(Write(store, rows.with_items(items), events=("INSERT",)))
    return rows
