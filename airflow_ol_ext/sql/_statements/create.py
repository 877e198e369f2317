"""CREATE TABLE, CREATE VIEW and SELECT INTO."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlglot import exp

from airflow_ol_ext.sql._catalog import DefinitionKind
from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest, renamed
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.session import Parts
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT
from airflow_ol_ext.sql._expressions.structs import declared_struct
from airflow_ol_ext.sql._model import Dataset, DatasetKind
from airflow_ol_ext.sql._parsing.script import Action
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._queries.tables import path_in, stored_file
from airflow_ol_ext.sql._statements.lifetimes import is_temporary, made_by
from airflow_ol_ext.sql._statements.views import definition_of, parents_of
from airflow_ol_ext.sql._statements.writing import gathered, into_known_namesakes, nowhere, target_store

_NAMED_LATER = "some columns are named only when the statement runs"


def create(node: exp.Expr, scope: Scope) -> None:
    context = scope.context
    definitions = list(_definitions(node))
    if node.expression is not None:
        rows = _selected(definitions, context.relation_of(node.expression, scope), node, context)
    elif clone := node.args.get("clone"):
        rows = context.read(target_store(clone.this, scope))
    else:
        rows = Relation(gathered([item for each in definitions for item in _declared(each, scope)]) or [Rest("")])

    write = make(node, rows, scope, "view" if node.text("kind").upper() == "VIEW" else "table")
    if write.store.dataset.kind == "view" and node.expression is not None:
        _follow_changes(write.store, node.expression, context)
    write.lifecycle = "OVERWRITE" if node.args.get("replace") else "CREATE"
    write.implied = node.expression is None
    write.if_missing = bool(node.args.get("exists"))
    _note_rows(node, write)
    if write.is_live and write.whole_schema and node.expression is not None:
        write.store.shows = Relation(write.rows.items, rows.influences, rows.base)
    _note_definition(node, write, context)
    _note_models(definitions, write.store, scope)
    note_special_columns(definitions, write.store, context)
    write.declared_types = declared_types(definitions, context)


def _note_rows(node: exp.Expr, write: Write) -> None:
    properties = {type(each) for each in node.args["properties"].expressions} if node.args.get("properties") else set()
    is_view, is_clone = write.store.dataset.kind == "view", bool(node.args.get("clone"))
    write.has_rows = is_view or is_clone or node.meta.get("has_rows", True)
    write.is_live = is_view and exp.MaterializedProperty not in properties
    write.may_keep_rows = write.if_missing or node.meta.get("keeps_rows", False)
    may_be_split = is_clone or exp.LikeProperty in properties or node.meta.get("partitioned", True)
    write.store.is_one_piece = not (write.may_keep_rows or may_be_split)


def _note_definition(node: exp.Expr, write: Write, context: Context) -> None:
    kind: DefinitionKind = "partition"
    if node.expression is not None and (write.store.dataset.kind == "view" or node.meta.get("is_refreshed")):
        kind = "view" if write.is_live else "materialized view"
    elif not parents_of(node):
        return
    write.store.definition = definition_of(write.store.dataset.parts, kind, context.statement.text, context)


def _note_models(definitions: Sequence[exp.Expr], store: Store, scope: Scope) -> None:
    for table in definitions if store.transient else ():
        if isinstance(table, exp.Table):
            model = target_store(table, scope)
            store.models |= model.models if model.transient else {model}


def note_special_columns(definitions: Sequence[exp.Expr], store: Store, context: Context) -> None:
    for each in definitions if store.transient else ():
        if isinstance(each, exp.ColumnDef) and (struct := declared_struct(each.args.get("kind"), context)).shapes:
            store.structs[context.name(each).key] = struct
    kinds = {context.name(each): each.meta.get("kind") for each in definitions if isinstance(each, exp.ColumnDef)}
    if context.quirks.inserts_skip_generated:
        store.generated |= {name.text for name, kind in kinds.items() if kind == "generated"}
    store.computed += tuple(
        (context.name(each).text, each.meta["computed"]) for each in definitions if "computed" in each.meta
    )
    if hidden := {name for name, kind in kinds.items() if kind == "hidden"}:
        store.hide(hidden)


def select_into_table(query: exp.Expr, scope: Scope) -> None:
    make(query, scope.context.relation_of(query, scope), scope, "table").lifecycle = "CREATE"


def make(
    action: Action, rows: Relation, scope: Scope, kind: DatasetKind, *, temporary: bool = False, place: Parts = ()
) -> Write:
    """Bring the table that ``action`` names into being, holding ``rows``. A short name goes to the schema ``place``."""
    context = scope.context
    session, path = context.session, context.statement.search_path
    _refuse_repeats(rows, context)
    rows = Relation(with_unique_names(rows.items, context), rows.influences)
    name = made_by(action, session)
    name = (*place, *name) if len(name) == 1 else name
    if not name:
        write = Write(nowhere("the table that is created is named only when the statement runs", scope), rows)
    elif location := path_in(name, context):
        write = Write(stored_file(location, context), rows, whole_schema=True)
    elif existing := _already_there(action, name, context):
        write = Write(existing, rows.with_items(into_known_namesakes(rows.items, existing, context)))
    elif rival := _made_in_another_branch(action, name, context):
        write = Write(rival, rows, empties=True)
    else:
        temporary = temporary or is_temporary(action, name, session)
        dataset = Dataset(session.address(name, path, new=True).parts, kind)
        store = Store(dataset, transient=temporary or id(action) in session.passing)
        store.declare(rows.items)
        store.made_in = context.statement.branches
        session.add(name, path, store, temporary=temporary)
        write = Write(store, rows, whole_schema=True)
    context.writes.append(write)
    return write


def _refuse_repeats(rows: Relation, context: Context) -> None:
    counts = Counter(column.name.key for column in rows.columns if column.name)
    if "{name}" not in context.quirks.repeated_column:  # SQLite and DuckDB rename them.
        context.faults.update(f"{key}: two of its columns have this name" for key in counts if counts[key] > 1)


def _already_there(action: Action, name: Parts, context: Context) -> Store | None:
    """IF NOT EXISTS leaves a table that is known to exist with the columns that it has."""
    session, path = context.session, context.statement.search_path
    if not (isinstance(action, exp.Create) and action.args.get("exists")):
        return None
    if is_temporary(action, name, session):
        return session.temporary(name, path)
    store = session.table(name, path)
    stays = store.transient or (store.complete and id(action) not in session.passing and action.expression is None)
    return store if stays else None


def _made_in_another_branch(action: Action, name: Parts, context: Context) -> Store | None:
    """After ``IF c SELECT a INTO #t ... ELSE SELECT b AS a INTO #t ...``, the table may hold either's rows."""
    if not context.statement.conditional or not is_temporary(action, name, context.session):
        return None
    earlier = context.session.temporary(name, context.statement.search_path)
    return None if earlier in context.transient_tables or (earlier and earlier.dataset.kind == "view") else earlier


def declared_types(definitions: Sequence[exp.Expr], context: Context) -> list[tuple[str, str]]:
    columns = [column for column in definitions if isinstance(column, exp.ColumnDef) and column.args.get("kind")]
    return [(context.name(column).text, column.args["kind"].sql(context.session.dialect)) for column in columns]


def _definitions(node: exp.Expr) -> Iterator[exp.Expr]:
    """Whatever gives the table columns, in their order: parents, its own list, LIKE, and Hive's partitions."""
    properties = node.args["properties"].expressions if node.args.get("properties") else []
    for parents in properties:
        if isinstance(parents, exp.InheritsProperty):
            yield from parents.expressions
    for each in [*(node.this.expressions if isinstance(node.this, exp.Schema) else ()), *properties]:
        if isinstance(each, exp.ColumnDef | exp.Identifier | exp.Column | exp.Placeholder):
            yield each
        elif isinstance(each, exp.LikeProperty):
            yield each.this
        elif isinstance(each, exp.PartitionedByProperty):
            yield from (column for column in each.this.expressions if isinstance(column, exp.ColumnDef))


def _declared(definition: exp.Expr, scope: Scope) -> Sequence[Item]:
    """A table that lends its columns lends none of its values."""
    if isinstance(definition, exp.Placeholder):
        scope.context.doubt("CREATE", _NAMED_LATER)
        return [Rest("")]
    if not isinstance(definition, exp.Table):
        return [Column(scope.context.name(definition), CONSTANT)]
    model = target_store(definition, scope)
    if not model.transient:
        scope.context.read(model)
    return [*(Column(name, CONSTANT) for name in model.names), *([] if model.complete else [Rest(model.dataset.name)])]


def _selected(definitions: Sequence[exp.Expr], rows: Relation, node: exp.Expr, context: Context) -> Relation:
    """A column list renames the query's columns. In MySQL it declares columns, which the query's join by name."""
    if any(isinstance(each, exp.Placeholder) for each in definitions):
        context.doubt("CREATE", _NAMED_LATER)
        return rows.with_items([Rest("the new table")])
    names = [context.name(each) for each in definitions if not isinstance(each, exp.Table)]
    if not context.quirks.created_columns_match_by_name or node.text("kind").upper() == "VIEW":
        return context.aliased(rows, names)
    extra = [Column(name, CONSTANT) for name in names if not rows.known(name.key)]
    return rows.with_items([*extra, *rows.items])


def _follow_changes(view: Store, query: exp.Expr, context: Context) -> None:
    """A view shows what its tables hold when it is read, so resolve it again if they were written since it was made."""
    seen = {table: table.relation for table in context.transient_tables}
    if not view.transient or not seen:
        return

    def refresh(reader: Context) -> None:
        reader.transient_tables.update(seen)
        if all(table.relation is relation for table, relation in seen.items()):
            return
        seen.update({table: table.relation for table in seen})
        again = Context(context.session, context.statement, context.resolver)
        rows = context.relation_of(query, Scope(again))
        view.relation = Relation((rows if rows.rests else renamed(rows, view.names)).items, rows.influences, view)
        view.shows = view.shows and Relation(view.relation.items, rows.influences, rows.base)
        view.since = again.since
        view.filled_from = frozenset(note for note in again.notes.flatten() if isinstance(note, Store))

    context.session.live_views[view] = refresh
