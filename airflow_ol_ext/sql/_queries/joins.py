"""FROM and its joins."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, without
from airflow_ol_ext.sql._core.scopes import AliasRank, Scope
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge, through
from airflow_ol_ext.sql._expressions.evaluate import influence
from airflow_ol_ext.sql._expressions.owners import column_in, is_known
from airflow_ol_ext.sql._expressions.references import needs_grouping
from airflow_ol_ext.sql._queries.pivots import match_recognize, pivot
from airflow_ol_ext.sql._queries.select_list import select_list
from airflow_ol_ext.sql._queries.sources import aliased, source_of
from airflow_ol_ext.sql._queries.table_functions import array_join
from airflow_ol_ext.sql._quirks import words

_CLAUSES_OF_SELECT = words("""
    with_ expressions distinct kind into from_ exclude match laterals joins connect pivots prewhere where group having
    qualify windows sort cluster order limit offset for_
    distribute hint locks sample settings options format operation_modifiers
""")
"""Those of the last line have no bearing on lineage."""
_NOT_A_COMMA = ("on", "using", "kind", "side", "method", "match_condition", "pivots", "nearest")
_CLAUSES_OF_JOIN = words("this on using match_condition pivots")


def read_sources(query: exp.Expr, scope: Scope) -> None:
    """Put everything that a query selects from into its scope."""
    if clause := query.args.get("from_"):
        read_from(clause.this, scope)
    read_attached(query, scope)
    _pivot_row(query, scope, 0)
    if scope.sources and (pattern := query.args.get("match")):  # Where older sqlglots put MATCH_RECOGNIZE.
        source = aliased(match_recognize(pattern, scope.sources[-1], scope), pattern, scope)
        scope.row.clear()
        scope.add(source)
        scope.influences.include(source.relation.influences)
    _doubt_unread(query, _CLAUSES_OF_SELECT, scope)


def _doubt_unread(node: exp.Expr, understood: frozenset[str], scope: Scope) -> None:
    """A clause that this resolver has never heard of is reported, if it names a column or a table."""
    for key in node.args.keys() - understood:
        clause = node.args[key]
        for part in clause if isinstance(clause, list) else [clause]:
            if isinstance(part, exp.Expr) and part.find(exp.Column, exp.Table):
                scope.context.doubt(
                    key.strip("_").upper(), "this clause is not understood", hides_tables=bool(part.find(exp.Table))
                )


def read_from(node: exp.Expr, scope: Scope) -> None:
    """One entry of FROM, with the joins and pivots that are attached to it."""
    start = len(scope.row)
    if not _is_join_in_parentheses(node):
        source = scope.prepared.get(id(node)) or source_of(node, scope)
        for clause in node.args.get("pivots") or ():
            source = pivot(clause, source, scope)
        scope.add(source)
        scope.influences.include(source.relation.influences)
    elif node.args.get("alias") or node.args.get("pivots"):
        inner = scope.child()
        read_from(node.this, inner)
        scope.add(aliased(Relation(inner.star()), node, scope))
        scope.influences.include(inner.influences)
        _pivot_row(node, scope, start)
    else:
        read_from(node.this, scope)
    read_attached(node, scope, start)


def _is_join_in_parentheses(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Subquery):
        return False
    inner = node.this
    is_entry = isinstance(inner, exp.Subquery) and (inner.args.get("joins") or _is_join_in_parentheses(inner))
    return isinstance(inner, exp.Table | exp.Lateral | exp.Unnest) or bool(is_entry)


def read_attached(node: exp.Expr, scope: Scope, start: int = 0) -> None:
    """sqlglot keeps joins and lateral views apart, though either may use the other's columns."""
    laterals = list(node.args.get("laterals") or ())
    for join in node.args.get("joins") or ():
        while laterals and 0 <= _offset(laterals[0]) < _offset(join):
            read_from(laterals.pop(0), scope)
        if any(map(join.args.get, _NOT_A_COMMA)):
            _join(join, scope, start)
        else:  # In "a, b JOIN c USING (k)", a is no part of the join.
            start = len(scope.row)
            read_from(join.this, scope)
    for lateral in laterals:
        read_from(lateral, scope)


def _offset(node: exp.Expr) -> int:
    identifier = node.find(exp.Identifier)
    return int(identifier.meta.get("start", -1)) if identifier else -1


def _join(join: exp.Join, scope: Scope, start: int) -> None:
    """Join ``scope.row[start:]`` to one more entry."""
    kind = join.kind
    if kind == "ARRAY":
        array_join([join.this, *join.expressions], scope)
        return
    _doubt_unread(join, _CLAUSES_OF_JOIN, scope)
    middle = len(scope.row)
    read_from(join.this, scope)
    with _seeing_aliases(join, scope) if "on" in scope.context.quirks.early_aliases_in else nullcontext():
        for condition in ("on", "match_condition"):
            influence(join.args.get(condition), Step.JOIN, scope)
    only_picks = kind in ("SEMI", "ANTI")  # One side picks the other's rows, and lends no columns.
    names = [scope.context.name(name) for name in join.args.get("using") or ()]
    if names or join.method == "NATURAL":
        left, right = scope.row[start:middle], scope.row[middle:]
        shared = _join_using(names or _common_names(left, right, scope), left, right, join.side, scope)
        if not only_picks:
            scope.row[start:] = [_with_shared(shared, left, right, scope)]
    if only_picks:
        del scope.row[slice(start, middle) if join.side == "RIGHT" else slice(middle, None)]
    _pivot_row(join, scope, start)


@contextmanager
def _seeing_aliases(join: exp.Join, scope: Scope) -> Iterator[None]:
    """Read ahead the aliases of the select list that ON may mean."""
    context, on = scope.context, join.args.get("on")
    wanted = _unplaced_names(on, scope) if on else set()
    items = []
    for item in reversed(join.parent.expressions) if wanted and isinstance(join.parent, exp.Select) else ():
        if type(item) is exp.Alias and context.name(item.args["alias"]).key in wanted and _is_ready(item, scope):
            items.append(item)
            wanted |= _unplaced_names(item, scope)
    usual = scope.aliases, scope.alias_rank
    scope.aliases, scope.alias_rank = {}, AliasRank.BEFORE_UNKNOWN
    select_list(items[::-1], scope)
    yield
    scope.aliases, scope.alias_rank = usual


def _unplaced_names(node: exp.Expr, scope: Scope) -> set[str]:
    names = [scope.context.name(column) for column in node.find_all(exp.Column) if not column.table]
    return {name.key for name in names if not is_known(name, scope)}


def _is_ready(item: exp.Expr, scope: Scope) -> bool:
    """Whether it has a value for each row of the tables that are joined so far."""
    tables = [column.args["table"] for column in item.find_all(exp.Column) if column.table]
    return not needs_grouping(item, scope) and all(scope.sources_named([scope.context.name(t).key]) for t in tables)


def _pivot_row(node: exp.Expr, scope: Scope, start: int) -> None:
    for clause in node.args.get("pivots") or ():
        joined = Relation([item for relation in scope.row[start:] for item in relation.items])
        source = pivot(clause, aliased(joined, node, scope), scope)
        del scope.row[start:]
        scope.add(source)
        scope.influences.include(source.relation.influences)


def _common_names(left: Sequence[Relation], right: Sequence[Relation], scope: Scope) -> list[Name]:
    if any(relation.rests for relation in (*left, *right)):
        scope.context.doubt("NATURAL JOIN", "the columns that its two sides share are not known")
    names = [column.name for relation in left for column in relation.columns if column.name]
    return [name for name in names if any(relation.known(name.key) for relation in right)]


def _join_using(
    names: Sequence[Name], left: Sequence[Relation], right: Sequence[Relation], side: str, scope: Scope
) -> list[Column]:
    """The shared columns. Each has the value of the side whose rows are all kept, or of both in a FULL join."""
    shared = []
    for name in names:
        own_name, left_value = _side_of(name, left, scope)
        _, right_value = _side_of(name, right, scope)
        scope.influences.add(through(Step.JOIN, left_value.origins | right_value.origins))
        values = {"RIGHT": [right_value], "FULL": [left_value, right_value]}.get(side, [left_value])
        shared.append(Column(own_name, merge(values)))
    return shared


def _side_of(name: Name, side: Sequence[Relation], scope: Scope) -> tuple[Name, Value]:
    if column := column_in(side, name, scope.context):
        return column.name or name, column.value
    scope.context.lacks(name.text, "one side of the join has no such column")
    return name, CONSTANT


def _with_shared(shared: list[Column], left: Sequence[Relation], right: Sequence[Relation], scope: Scope) -> Relation:
    names = [column.name for column in shared if column.name]
    left_items: list[Item] = [item for relation in left for item in relation.items]
    right_items = without([item for relation in right for item in relation.items], names)
    joined = Relation(left_items)
    if scope.context.quirks.using_columns_first or not all(joined.known(name.key) for name in names):
        return Relation([*shared, *without(left_items, names), *right_items])
    in_place: dict[Item, Item] = {joined.known(name.key)[0]: column for name, column in zip(names, shared, strict=True)}
    return Relation([*[in_place.get(item, item) for item in left_items], *right_items])
