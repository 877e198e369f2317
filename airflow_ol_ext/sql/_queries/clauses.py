"""The clauses that shape a query's rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import AliasRank, Scope, Source
from airflow_ol_ext.sql._core.values import Step, through
from airflow_ol_ext.sql._expressions.evaluate import influence
from airflow_ol_ext.sql._expressions.references import needs_grouping
from airflow_ol_ext.sql._queries.select_list import SelectList
from airflow_ol_ext.sql._quirks import Clause

_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)

_TAKE_ROWS_IN_ORDER = (exp.Create, exp.Insert)
_LIMITS = ("limit", "offset")


def rank_of_aliases(clause: Clause, scope: Scope) -> AliasRank:
    quirks = scope.context.quirks
    if quirks.aliases_beat_columns or clause in quirks.aliases_first_in:
        return AliasRank.FIRST
    if clause in ("select", "where") and clause not in quirks.early_aliases_in:
        return AliasRank.LAST
    return AliasRank.BEFORE_UNKNOWN


def filter_rows(node: exp.Expr, scope: Scope) -> None:
    """WHERE, and Oracle's CONNECT BY, which joins a table to itself."""
    scope.before_grouping = True
    for key in ("prewhere", "where"):
        if clause := node.args.get(key):
            influence(clause.this, Step.FILTER, scope)
    if hierarchy := node.args.get("connect"):
        influence(hierarchy.args.get("start"), Step.FILTER, scope)
        influence(hierarchy.args.get("connect"), Step.JOIN, scope)
    scope.before_grouping = False


def group_rows(node: exp.Select, chosen: SelectList, scope: Scope) -> None:
    """GROUP BY, HAVING and QUALIFY."""
    keys: list[exp.Expr] = []
    if group := node.args.get("group"):
        scope.alias_rank = rank_of_aliases("group", scope)
        keys = list(_grouping_keys(group.iter_expressions()))
        scope.before_grouping = True
        _by_keys(keys, Step.GROUP_BY, chosen.relation, scope)
        scope.before_grouping = False
        if group.args.get("all") and not keys:
            for expression, item in chosen.sources:
                if not needs_grouping(expression.unalias(), scope):
                    scope.influences.add(through(Step.GROUP_BY, item.value.origins))
    if having := node.args.get("having"):
        _having(having.this, keys, scope)
    if qualify := node.args.get("qualify"):
        scope.alias_rank = rank_of_aliases("qualify", scope)
        influence(qualify.this, Step.FILTER, scope)


def _having(predicate: exp.Expr, grouping_keys: Sequence[exp.Expr], scope: Scope) -> None:
    """After ``SUM(a * b) AS a``, ``HAVING a > 0`` can only mean the column if that is a grouping key."""
    grouped = {scope.context.name(key).key for key in grouping_keys if type(key) is exp.Column}
    aliases = scope.aliases
    scope.aliases = {key: alias for key, alias in aliases.items() if key not in grouped or not _is_column(key, scope)}
    scope.alias_rank = rank_of_aliases("having", scope)
    influence(predicate, Step.FILTER, scope)
    scope.aliases = aliases


def _is_column(key: str, scope: Scope) -> bool:
    alias = scope.aliases[key].expression
    return type(alias) is not exp.Column and (any(row.known(key) for row in scope.row) or needs_grouping(alias, scope))


def deduplicate_rows(node: exp.Select, outputs: Relation, scope: Scope) -> None:
    distinct = node.args.get("distinct")
    if not distinct:
        return
    if on := distinct.args.get("on"):
        with scope.only_naming() if rows_only(node) else nullcontext():
            _by_output_keys(_grouping_keys([on]), Step.GROUP_BY, outputs, scope)
    elif not rows_only(node):
        scope.influences.add(through(Step.DISTINCT, outputs.origins()))


def order_rows(node: exp.Expr, outputs: Relation, scope: Scope) -> None:
    """ORDER BY, Hive's SORT BY and CLUSTER BY, and ClickHouse's LIMIT BY."""
    for clause in ("order", "sort", "cluster"):
        if order := node.args.get(clause) or _stray(node, clause):
            keys = [key.this if isinstance(key, exp.Ordered) else key for key in order.expressions]
            with nullcontext() if _order_matters(node) else scope.only_naming():
                _by_output_keys(keys, Step.SORT, outputs, scope)
    if limit := node.args.get("limit"):
        _by_output_keys(limit.expressions, Step.GROUP_BY, outputs, scope)
    for clause in ("limit", "offset"):
        if limit := node.args.get(clause):
            influence(limit.args.get("expression"), Step.FILTER, scope)


def mention_idle_keys(node: exp.Select, outputs: Relation, scope: Scope) -> None:
    """Those of DISTRIBUTE BY, and of windows that may be unused."""
    keys = list(spread.expressions) if (spread := node.args.get("distribute")) else []
    for window in scope.windows.values():
        keys += filter(None, [*(window.args.get("partition_by") or ()), window.args.get("order")])
    if keys:
        with scope.only_naming():
            _by_output_keys(keys, Step.SORT, outputs, scope)


def _stray(node: exp.Expr, clause: str) -> exp.Expr | None:
    """In some dialects sqlglot hangs the ORDER BY of a UNION on its last branch."""
    last = node.expression if isinstance(node, exp.SetOperation) else None
    return last.args.get(clause) if isinstance(last, exp.Select) and not _order_matters(last) else None


def ordered(relation: Relation, node: exp.Expr, outer: Scope) -> Relation:
    """The ORDER BY after a set operation or parentheses, which sees only the output columns."""
    if not any(map(node.args.get, ("order", "sort", "cluster", "where"))) and not _stray(node, "order"):
        return relation
    scope = outer.child()
    scope.add(Source(relation))
    scope.influences.include(relation.influences)
    filter_rows(node, scope)
    order_rows(node, relation, scope)
    return Relation(relation.items, scope.influences)


def _grouping_keys(nodes: Iterable[exp.Expr]) -> Iterator[exp.Expr]:
    for node in nodes:
        if isinstance(node, _GROUPINGS):
            yield from _grouping_keys(node.iter_expressions())
        else:
            yield node


def _by_output_keys(keys: Iterable[exp.Expr], step: Step, outputs: Relation, scope: Scope) -> None:
    """Keys among which a bare name means the output column first."""
    scope.alias_rank = rank_of_aliases("order", scope)
    for key in keys:
        is_bare = type(key) is exp.Column and (not key.args.get("table") or outputs in scope.row)
        if is_bare and (columns := outputs.known(scope.context.name(key).key)):
            scope.context.mentions.add(columns)
            scope.influences.add(through(step, columns[0].value.origins))
        elif (is_bare or isinstance(key, exp.Var)) and key.name.upper() == "ALL":
            scope.influences.add(through(step, outputs.origins()))
        else:
            _by_keys([key], step, outputs, scope)


def _by_keys(keys: Iterable[exp.Expr], step: Step, outputs: Relation, scope: Scope) -> None:
    for key in keys:
        if not (type(key) is exp.Literal and key.is_int):
            influence(key, step, scope)
            continue
        number = int(key.name)
        if column := outputs.at(number):
            scope.context.mentions.add(outputs.items if number == len(outputs.items) else [column])
            scope.influences.add(through(step, column.value.origins))
        else:
            scope.context.doubt(f"column {number}", "the column at this position is not known")


def _order_matters(query: exp.Expr) -> bool:
    """An ORDER BY counts in the outermost query, and in an inner one where it picks the rows that are kept."""
    distinct = query.args.get("distinct")
    if isinstance(distinct, exp.Distinct) and distinct.args.get("on"):
        return True
    if query.args.get("for_"):  # FOR XML and FOR JSON write the rows out in order.
        return True
    while not any(query.args.get(key) for key in _LIMITS):
        if not isinstance(query.parent, exp.Subquery | exp.Paren):
            return query.parent is None or _keeps_order(query.parent)
        query = query.parent
    return True


def _keeps_order(user: exp.Expr) -> bool:
    """``ARRAY(SELECT ... ORDER BY a)`` is sorted like ``ARRAY_AGG(... ORDER BY a)``."""
    return isinstance(user, (*_TAKE_ROWS_IN_ORDER, exp.Array))


def rows_only(query: exp.Expr) -> bool:
    """EXISTS asks only whether there is a row, so its select list is not read."""
    user = query.parent
    while isinstance(user, exp.Subquery | exp.Paren):
        user = user.parent
    return isinstance(user, exp.Exists)


def is_expression(query: exp.Expr) -> bool:
    """Whether it gives a value, and not a table."""
    user = query.parent
    while isinstance(user, exp.Subquery | exp.SetOperation):
        user = user.parent
    return not (user is None or isinstance(user, (*_TAKE_ROWS_IN_ORDER, exp.From, exp.Join, exp.CTE, exp.Merge)))
