"""WITH."""

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Notes
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, renamed
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import Step, merge
from airflow_ol_ext.sql._queries.clauses import ordered
from airflow_ol_ext.sql._queries.set_operations import branches_of, combine

_WRITING = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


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
                self._relation = renamed(context.relation_of(self.body, self._scope), self._names)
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
        anchor = self._relation = renamed(scope.context.relation_of(first, scope), self._names)
        while True:
            before = [item.value.origins for item in self._relation.items]
            resolved = [(operator, scope.context.relation_of(branch, scope)) for operator, branch in others]
            self._relation = ordered(combine(anchor, resolved, scope), union, scope)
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
