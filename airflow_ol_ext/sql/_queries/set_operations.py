"""UNION, INTERSECT and EXCEPT."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Column, Influences, Item, Pile, Relation, Rest, by_position
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import NO_ORIGINS, Step, Value, merge, through
from airflow_ol_ext.sql._queries.clauses import rows_only

Branch = tuple[exp.SetOperation, Relation]


def set_operation(node: exp.SetOperation, scope: Scope) -> Relation:
    first, others = branches_of(node)
    resolve = scope.context.relation_of
    return combine(resolve(first, scope), [(operator, resolve(branch, scope)) for operator, branch in others], scope)


def branches_of(node: exp.SetOperation) -> tuple[exp.Expr, list[tuple[exp.SetOperation, exp.Expr]]]:
    """The first branch, then each operator with the branch on its right. A loop, for there may be thousands."""
    others = [(node, node.expression)]
    while isinstance(node.this, exp.SetOperation) and not node.this.args.get("with_"):
        node = node.this
        others.append((node, node.expression))
    return node.this, others[::-1]


def combine(first: Relation, others: Sequence[Branch], scope: Scope) -> Relation:
    _mention_positions(first, others, scope)
    if scope.context.quirks.intersect_binds_tighter:
        others = _intersections_first(others)
    return _left_to_right(first, others)


def _mention_positions(first: Relation, others: Sequence[Branch], scope: Scope) -> None:
    """The branches must be equally wide, so none can lose a column unless they all do."""
    branches = [first.items, *(relation.items for operator, relation in others if not operator.args.get("by_name"))]
    if len({len(items) for items in branches if not Relation(items).rests}) > 1:
        scope.context.faults.add(f"{others[0][0].key.upper()}: its queries have different numbers of columns")
    in_all = set(first.items).intersection(*branches)
    scope.context.mentions.add(item for items in branches for item in items if item not in in_all)


def _intersections_first(others: Sequence[Branch]) -> list[Branch]:
    """``a UNION b INTERSECT c`` is ``a UNION (b INTERSECT c)``."""
    grouped: list[Branch] = []
    for operator, relation in others:
        if isinstance(operator, exp.Intersect) and grouped and not isinstance(grouped[-1][0], exp.Intersect):
            earlier, left = grouped.pop()
            grouped.append((earlier, _left_to_right(left, [(operator, relation)])))
        else:
            grouped.append((operator, relation))
    return grouped


def _left_to_right(first: Relation, others: Sequence[Branch]) -> Relation:
    influences: Influences = Pile(first.influences)
    stack = _Stack(first)
    if others and rows_only(others[-1][0]) and all(isinstance(operator, exp.Union) for operator, _ in others):
        return Relation(first.items, Pile(influences, *[relation.influences for _, relation in others]))
    # An operator compares all the branches on its left, but each needs noting only once.
    uncompared = {Step.DISTINCT: [first], Step.FILTER: [first]}
    for operator, relation in others:
        influences.include(relation.influences)
        if isinstance(operator, exp.Except):
            influences.add(through(Step.FILTER, relation.origins()))
        else:
            stack.add(relation, by_name=bool(operator.args.get("by_name")))
            for waiting in uncompared.values():
                waiting.append(relation)
        if step := _comparison(operator):
            while uncompared[step]:
                influences.add(through(step, uncompared[step].pop().origins()))
    return Relation(stack.items(), influences)


def _comparison(operator: exp.SetOperation) -> Step | None:
    if not isinstance(operator, exp.Union):
        return Step.FILTER
    return Step.DISTINCT if operator.args.get("distinct") else None


class _Stack:
    """The branches' columns, one above another, under the names of the first."""

    def __init__(self, first: Relation) -> None:
        self._heads: list[Item] = list(first.items)
        self._below: list[list[Value]] = [[] for _ in self._heads]

    def add(self, relation: Relation, *, by_name: bool) -> None:
        if by_name:
            self._add_by_name(relation)
        elif self._lines_up(relation):
            for position, item in enumerate(relation.items):
                self._put(position, item)
        else:
            self._add_by_position(relation)

    def items(self) -> list[Item]:
        return [
            Column(head.name, merge([head.value, *below]))
            if isinstance(head, Column)
            else replace(head, shared=head.shared | merge(below).origins)
            for head, below in zip(self._heads, self._below, strict=True)
        ]

    def _lines_up(self, relation: Relation) -> bool:
        """A column between two unknown runs has a known place only if the runs are those of the same tables."""
        if [type(item) for item in relation.items] != [type(head) for head in self._heads]:
            return False
        pairs = list(zip(self._rests(), relation.rests, strict=True))
        return sum(not (one.by_name and _same_columns(one, other)) for one, other in pairs) < 2

    def _put(self, position: int, item: Item) -> None:
        """Under the unknown columns of one table, those of another cannot be told apart: they go in unnamed."""
        head = self._heads[position]
        if isinstance(head, Rest) and isinstance(item, Rest) and _same_columns(head, item):
            self._heads[position] = replace(head, by_name=head.by_name | item.by_name, shared=head.shared | item.shared)
        else:
            self._below[position].append(item.value)

    def _add_by_position(self, relation: Relation) -> None:
        """Positions are certain only before the first unknown run of either side, and after the last."""
        rests = [position for position, head in enumerate(self._heads) if isinstance(head, Rest)]
        if not rests:
            for below, value in zip(self._below, by_position(relation.items, len(self._heads)), strict=False):
                below.append(value)
            return
        last = len(self._heads) - 1 - rests[-1]
        values = by_position(relation.items, len(self._heads) + len(relation.items))
        lost = Value(NO_ORIGINS.union(*[rest.by_name for rest in [*self._rests(), *relation.rests]]))
        for position, below in enumerate(self._below):
            if position < min(rests[0], len(values)):
                below.append(values[position])
            elif len(self._heads) - position <= min(last, len(values)):
                below.append(values[position - len(self._heads)])
            else:
                below.append(lost)

    def _add_by_name(self, relation: Relation) -> None:
        """Known names meet their namesakes, which may be among the other side's unknown columns."""
        ours = Relation(self.items())
        self._heads = [self._joined(column, relation) for column in ours.columns]
        self._heads += [
            self._joined(column, ours)
            for column in relation.columns
            if not (column.name and ours.known(column.name.key))
        ]
        if rests := [*ours.rests, *relation.rests]:
            by_name = NO_ORIGINS.union(*[rest.by_name for rest in rests])
            self._heads.append(Rest(rests[0].label, by_name, NO_ORIGINS.union(*[rest.shared for rest in rests])))
        self._below = [[] for _ in self._heads]

    @staticmethod
    def _joined(column: Column, other: Relation) -> Column:
        if not (name := column.name):
            return column
        namesakes = other.known(name.key) or [rest.column(name) for rest in other.possible(name.key)]
        return Column(name, merge([column.value, *[namesake.value for namesake in namesakes]]))

    def _rests(self) -> list[Rest]:
        return [head for head in self._heads if isinstance(head, Rest)]


def _same_columns(one: Rest, other: Rest) -> bool:
    stores = [{store for store, _, _ in rest.by_name} for rest in (one, other)]
    return stores[0] == stores[1] and one.lacks == other.lacks
