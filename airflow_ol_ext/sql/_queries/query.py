"""Any kind of query, with its CTEs."""

from sqlglot import exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._core.context import Notes
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, without
from airflow_ol_ext.sql._core.scopes import Alias, Scope, Source
from airflow_ol_ext.sql._core.values import Step, Value, merge
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.structs import OrderedFields, fields_of
from airflow_ol_ext.sql._queries import clauses
from airflow_ol_ext.sql._queries.joins import read_from, read_sources
from airflow_ol_ext.sql._queries.select_list import SelectList, select_list
from airflow_ol_ext.sql._queries.set_operations import branches_of, combine, set_operation

_WRITING = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


def query(node: exp.Expr, outer: Scope) -> Relation:
    """The columns of a query and what shaped its rows. It can see ``outer``'s names."""
    stop_if_late()
    outer = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        return select(node, outer.child())
    if isinstance(node, exp.SetOperation):
        return clauses.ordered(set_operation(node, outer), node, outer)
    if isinstance(node, exp.Subquery | exp.Paren) and not node.args.get("joins"):
        return clauses.ordered(outer.context.relation_of(node.this, outer), node, outer)
    if isinstance(node, exp.Values):
        return _values(node, outer)
    scope = outer.child()
    read_from(node, scope)  # DuckDB's PIVOT statement, or a bare table
    return Relation(scope.star(), scope.influences)


def _values(node: exp.Values, outer: Scope) -> Relation:
    """``VALUES (1, a), (2, b)``. Literals are passed over at once: there may be 100,000 rows of them."""
    scope = outer.child()
    rows = [_cells(row) for row in node.expressions]
    columns = []
    for position in range(len(rows[0]) if rows else 0):
        cells = [row[position] for row in rows if position < len(row) and type(row[position]) is not exp.Literal]
        name = scope.context.quirks.values_column.format(position=position, number=position + 1)
        columns.append(Column(scope.context.spell(name), merge([value_of(cell, scope) for cell in cells])))
    return Relation(columns)


def _cells(row: exp.Expr) -> list[exp.Expr]:
    cells = row.expressions if type(row) is exp.Tuple else [row]
    if len(cells) == 1 and type(cells[0]) is exp.Anonymous and cells[0].name.upper() == "ROW":
        return cells[0].expressions  # MySQL's VALUES ROW(1, 2)
    return cells


def select(node: exp.Select, scope: Scope) -> Relation:
    """Read the clauses in the order in which each one's names come into being."""
    context = scope.context
    read_sources(node, scope)
    for window in node.args.get("windows") or ():
        scope.windows[context.name(window.this).key] = window
    _add_time_windows(node, scope)

    scope.alias_rank = clauses.rank_of_aliases("select", scope)
    with context.noting(Pile() if clauses.rows_only(node) else context.notes):
        chosen = select_list(node.expressions, scope)

    scope.alias_rank = clauses.rank_of_aliases("where", scope)
    clauses.filter_rows(node, scope)
    _let_columns_name_themselves(chosen, scope)
    clauses.group_rows(node, chosen, scope)
    clauses.deduplicate_rows(node, chosen.relation, scope)
    clauses.order_rows(node, chosen.relation, scope)
    clauses.mention_idle_keys(node, chosen.relation, scope)
    base = scope.sources[0].relation.base if len(scope.sources) == 1 else None
    return Relation(_packed(node, chosen.relation, scope).items, scope.influences, base)


def _add_time_windows(node: exp.Select, scope: Scope) -> None:
    """Spark's ``GROUP BY WINDOW(at, '1 hour')`` makes a column called ``window``."""
    for key in node.args["group"].expressions if node.args.get("group") else ():
        if type(key) is exp.Anonymous and key.name.upper() in ("WINDOW", "SESSION_WINDOW"):
            scope.add(Source(Relation([Column(scope.context.spell(key.name), value_of(key, scope), hidden=True)])))


def _let_columns_name_themselves(chosen: SelectList, scope: Scope) -> None:
    """After ``SELECT t.a``, the ``a`` of GROUP BY or HAVING is that one, whatever else is joined."""
    for expression, item in chosen.sources:
        if type(expression) is exp.Column and isinstance(item, Column) and item.name and expression.args.get("table"):
            scope.aliases.setdefault(item.name.key, Alias(item.value, expression))


def _packed(node: exp.Select, relation: Relation, scope: Scope) -> Relation:
    """What becomes of the select list: Redshift's EXCLUDE, BigQuery's AS STRUCT, T-SQL's FOR XML and FOR JSON."""
    if excluded := node.args.get("exclude"):
        names = [scope.context.name(column) for column in excluded]
        for name in names:
            scope.context.mentions.add_in(relation, name)
        return Relation(without(relation.items, names))
    if node.args.get("kind") == "STRUCT" and clauses.is_expression(node):
        return Relation([Column(None, OrderedFields(relation.items).as_struct().through(Step.TRANSFORMATION))])
    if node.args.get("kind") == "VALUE" and not clauses.is_expression(node) and relation.items[0].value.shapes:
        return Relation(fields_of(relation.items[0].value, "AS VALUE"))
    document = node.args.get("for_")
    if document and str(document.args.get("kind")).upper() != "BROWSE":
        return Relation([Column(None, Value(relation.origins()).through(Step.AGGREGATION))])
    return relation


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """A scope in which the CTEs of ``node`` can be found. Each is resolved once, however often it is used."""
    clause = node.args.get("with_")
    if not clause:
        return outer
    scope = outer.child()
    recursive = bool(clause.args.get("recursive"))
    ctes = [_Cte(definition, scope, recursive) for definition in clause.expressions]
    if recursive:  # Each may then use those after it.
        scope.ctes.update({cte.key: cte.use for cte in ctes if not cte.is_scalar})
    for cte in ctes:
        if cte.is_scalar:
            scope.macros[cte.key] = cte.body
            scope.may_see_macros = True
            continue
        if not recursive and not scope.context.quirks.recursion_needs_keyword:
            scope.ctes[cte.key] = cte.use
        cte.resolve()
        scope.ctes[cte.key] = cte.use
    return scope


class _Cte:
    def __init__(self, definition: exp.CTE, scope: Scope, recursive: bool) -> None:
        alias = definition.args["alias"]
        self.key = scope.context.name(alias).key
        self.body: exp.Expr = definition.this
        self.is_scalar = bool(definition.args.get("scalar"))
        """ClickHouse's ``WITH a + 1 AS b`` names an expression."""
        self._names = [scope.context.name(column) for column in alias.columns]
        self._scope = scope
        self._says_recursive = recursive
        self._notes: Notes = Pile()
        self._relation: Relation | None = None
        self._started = False
        self._uses = 0

    def use(self) -> Relation | None:
        """None while its first branch is being resolved: there, its name still means a table."""
        self.resolve()
        if self._relation:
            self._uses += 1
            self._scope.context.notes.include(self._notes)
        return self._relation

    def resolve(self) -> None:
        if self._started:
            return
        self._started = True
        context = self._scope.context
        with context.noting(self._notes):
            union = self.body.unnest()
            if isinstance(union, exp.Union) and self._may_recurse(union):
                self._resolve_recursively(union)
            else:
                self._relation = context.aliased(context.relation_of(self.body, self._scope), self._names)
        if isinstance(self.body, _WRITING):  # It runs even if nothing uses it.
            context.statement_notes.include(self._notes)

    def _may_recurse(self, union: exp.Union) -> bool:
        """Without the word RECURSIVE, a branch that only copies rows reads the table that the CTE is named after."""
        context = self._scope.context
        if self._says_recursive or context.quirks.recursion_needs_keyword:
            return self._says_recursive
        copied = (_only_copied_table(branch) for _, branch in branches_of(union)[1])
        return not any(table and not table.db and context.name(table).key == self.key for table in copied)

    def _resolve_recursively(self, union: exp.Union) -> None:
        """Start from the first branch, and go round until no column gains an origin."""
        scope = with_ctes(union, self._scope)
        first, others = branches_of(union)
        anchor = self._relation = scope.context.aliased(scope.context.relation_of(first, scope), self._names)
        while True:
            before = [item.value.origins for item in self._relation.items]
            resolved = [(operator, scope.context.relation_of(branch, scope)) for operator, branch in others]
            self._relation = clauses.ordered(combine(anchor, resolved, scope), union, scope)
            if not self._uses or before == [item.value.origins for item in self._relation.items]:
                break
        if self._uses:
            self._relation = _with_search_columns(self._relation, union, scope)


def _only_copied_table(branch: exp.Expr) -> exp.Table | None:
    """The one table of a branch that joins nothing and computes nothing."""
    branch = branch.unnest()
    source = branch.args.get("from_")
    if not source or not isinstance(source.this, exp.Table) or branch.args.get("joins"):
        return None
    computes = any(not isinstance(item.unalias(), exp.Column | exp.Star | exp.Literal) for item in branch.expressions)
    return None if computes else source.this


def _with_search_columns(relation: Relation, union: exp.Union, scope: Scope) -> Relation:
    """``SEARCH DEPTH FIRST BY a SET place`` and ``CYCLE a SET seen USING trail`` add columns that are made of ``a``."""
    context = scope.context
    clause = union.find_ancestor(exp.With)
    items = list(relation.items)
    for search in clause.iter_expressions() if clause else ():
        if isinstance(search, exp.RecursiveWithSearch):
            keys = [
                column.value
                for key in search.this.find_all(exp.Identifier)
                for column in relation.known(context.name(key).key)
            ]
            value = merge(keys).through(Step.TRANSFORMATION)
            items += [
                Column(context.name(name), value) for name in (search.expression, search.args.get("using")) if name
            ]
    return relation.with_items(items)
