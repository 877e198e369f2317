"""The value of an expression, from the part that each operand plays in it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Memo
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import CONSTANT, Origin, Step, Value, merge, through
from airflow_ol_ext.sql._expressions import functions
from airflow_ol_ext.sql._quirks import words

Reader = Callable[[exp.Expr, Scope], Value]

Role = tuple[Step, ...]
Operands = Iterator[tuple[exp.Expr | None, Role]]
Rule = Callable[[exp.Expr, Scope], Operands]

SAME: Role = (Step.IDENTITY,)
VALUE: Role = (Step.TRANSFORMATION,)
AGGREGATED: Role = (Step.AGGREGATION,)
CONDITION: Role = (Step.CONDITIONAL,)
VALUE_AND_CONDITION: Role = (Step.TRANSFORMATION, Step.CONDITIONAL)
WINDOW_KEY: Role = (Step.WINDOW,)
SORT_KEY: Role = (Step.SORT,)

_COALESCING = words("ISNULL IFNULL NVL ZEROIFNULL NULLIFZERO")
_ORDERED_SET_TYPES = functions.node_types("PercentileCont PercentileDisc Mode Median Quantile ApproxQuantile")


def _usual_reader(node_type: type) -> Reader:
    if not issubclass(node_type, exp.Expr):  # A flag or a word among a node's arguments.
        return _constant
    is_plain = node_type not in RULES and node_type not in functions.KEEPS_FIELDS
    return by_transforming if is_plain and functions.STEP_OF_TYPE[node_type] is Step.TRANSFORMATION else by_operands


_READERS = Memo(_usual_reader)


def reads(type_names: str) -> Callable[[Reader], Reader]:
    """Register the reader of node types whose value is more than the sum of their operands."""

    def register(reader: Reader) -> Reader:
        _READERS.update(dict.fromkeys(functions.node_types(type_names), reader))
        return reader

    return register


def value_of(node: exp.Expr, scope: Scope) -> Value:
    return _READERS[type(node)](node, scope)


def influence(node: exp.Expr | None, step: Step, scope: Scope) -> None:
    """Let a clause shape the scope's rows. The subqueries of a predicate pass their own influences up unchanged."""
    if not node:
        return
    scope.in_predicate = step in (Step.FILTER, Step.JOIN)
    scope.influences.add(through(step, _origins([node], scope)))
    scope.in_predicate = False


@reads("Literal Null Boolean Identifier DataType NextValueFor")
def _constant(node: exp.Expr, scope: Scope) -> Value:
    return CONSTANT


def by_transforming(node: exp.Expr, scope: Scope) -> Value:
    """Operators and ordinary functions, all of whose operands are transformed."""
    return Value(through(Step.TRANSFORMATION, _origins([*node.args.values()], scope)))


def _origins(pending: list[Any], scope: Scope) -> set[Origin]:
    """What lies under a run of plain nodes. One loop covers the whole run, so 5,000 ORs need no recursion."""
    found: set[Origin] = set()
    for each in pending:
        reader = _READERS[type(each)]
        if reader is _constant:
            if type(each) is list:
                pending += each
        elif reader is by_transforming or type(each) is exp.Paren:
            pending += each.args.values()
        else:
            found |= reader(each, scope).origins
    return found


def by_operands(node: exp.Expr, scope: Scope) -> Value:
    """Each operand's value, taken through the part that it plays."""
    found: list[Value] = []
    usual = scope.before_grouping
    if scope.aliases and functions.is_aggregate(node) and not isinstance(node.parent, exp.Window):
        scope.before_grouping = True
    for operand, role in operands(node, scope):
        if isinstance(operand, exp.Expr):
            value = value_of(operand, scope)
            found += map(value.through, role)
    scope.before_grouping = usual
    value = merge(found)
    return Value(value.origins) if value.shapes and type(node) not in functions.KEEPS_FIELDS else value


def _by_argument(**roles: Role) -> Rule:
    """A rule that gives each of sqlglot's named arguments a role. The others are not read."""

    def rule(node: exp.Expr, scope: Scope) -> Operands:
        for key, role in roles.items():
            argument = node.args.get(key)
            for operand in argument if isinstance(argument, list) else [argument]:
                yield operand, role

    return rule


def _case(node: exp.Expr, scope: Scope) -> Operands:
    yield node.args.get("this"), CONDITION
    for branch in node.args["ifs"]:
        yield branch, SAME
    yield node.args.get("default"), VALUE


def _if(node: exp.Expr, scope: Scope) -> Operands:
    """sqlglot spells Snowflake's ``DIV0(a, b)`` as an IF, whose ``0`` has no place in the text."""
    true, false = node.args.get("true"), node.args.get("false")
    zero = true.find(exp.Literal) if true and type(false) is exp.Div else None
    if zero is None or zero.meta:
        yield node.this, CONDITION
        yield true, VALUE
    yield false, VALUE


def _branches(arguments: Sequence[exp.Expr]) -> Operands:
    """``condition, result, condition, result, ..., default``."""
    for position, argument in enumerate(arguments):
        is_condition = position % 2 == 0 and position < len(arguments) - 1
        yield argument, CONDITION if is_condition else VALUE


def _decode(node: exp.Expr, scope: Scope) -> Operands:
    """``DECODE(a, 1, b, c)`` is ``CASE a WHEN 1 THEN b ELSE c END``."""
    yield node.expressions[0], CONDITION
    yield from _branches(node.expressions[1:])


def _window(node: exp.Expr, scope: Scope) -> Operands:
    """``SUM(a) OVER (w ORDER BY b)`` also has the keys of ``w``. Oracle's ``KEEP`` only orders its aggregate."""
    yield node.this, SAME
    if str(node.args.get("over")).upper() == "KEEP":
        yield node.args.get("order"), SORT_KEY
        return
    seen = set()
    while True:
        for key in (*node.args.get("partition_by", ()), node.args.get("order"), node.args.get("spec")):
            yield key, WINDOW_KEY
        if not node.args.get("alias") or (name := scope.context.name(node.args["alias"])) in seen:
            return
        seen.add(name)
        if name.key not in scope.windows:
            scope.context.doubt(name.text, "no window has this name")
            return
        node = scope.windows[name.key]


def _within_group(node: exp.Expr, scope: Scope) -> Operands:
    """A percentile aggregates its key. ``LISTAGG(a) WITHIN GROUP (ORDER BY b)`` is only sorted by it."""
    yield node.this, SAME
    takes_key = type(node.this) in _ORDERED_SET_TYPES or "PERCENTILE" in functions.function_name(node.this)
    for key in node.expression.expressions:
        yield key, AGGREGATED if takes_key else SORT_KEY


def _count(node: exp.Expr, scope: Scope) -> Operands:
    """``COUNT(*)`` and ``COUNT(t.*)`` read no column."""
    for argument in node.iter_expressions():
        if not isinstance(argument, exp.Star) and not (isinstance(argument, exp.Column) and argument.is_star):
            yield argument, (Step.MASKED_AGGREGATION,)


def _extreme(node: exp.Expr, scope: Scope) -> Operands:
    """SQLite's ``MAX(a, b)`` is a scalar function. Trino's ``MAX(a, 3)`` is not."""
    is_scalar = bool(node.expressions) and scope.context.quirks.scalar_min_max
    for argument in node.iter_expressions():
        yield argument, VALUE if is_scalar else AGGREGATED


def _any(node: exp.Expr, scope: Scope) -> Operands:
    """``a = ANY (b)`` is a comparison. Spark's ``ANY(b)`` alone is an aggregate."""
    yield node.this, VALUE if isinstance(node.parent, exp.Binary) and node.arg_key == "expression" else AGGREGATED


def _lookup(arguments: list[exp.Expr], has_default: bool) -> Operands:
    """The keys of ClickHouse's ``dictGet`` pick a row, as the WHERE of a subquery does."""
    for position, argument in enumerate(arguments):
        is_value = position == 0 or (has_default and position == len(arguments) - 1)
        yield argument, VALUE if is_value else (Step.FILTER,)


def _call(node: exp.Expr, scope: Scope) -> Operands:
    name = functions.function_name(node)
    arguments = [*node.expressions, *(node.args.get("params") or ())]
    if name in ("IFF", "IIF", "IF", "MULTIIF"):
        yield from _branches(arguments)
    elif name == "DECODE" and len(arguments) > 2:
        yield from _decode(node, scope)
    elif name.startswith(("DICT", "JOINGET")) and arguments and isinstance(arguments[0], exp.Subquery):
        yield from _lookup(arguments, has_default=name.endswith("ORDEFAULT"))
    elif name in _COALESCING and (len(arguments) > 1 or name != "ISNULL"):
        yield from ((argument, VALUE_AND_CONDITION) for argument in arguments)
    else:
        if node.name.endswith("If") and len(arguments) > 1 and functions.is_aggregate(node):
            yield arguments.pop(), CONDITION  # ClickHouse's sumIf(a, b) is SUM(a) FILTER (WHERE b).
        role = (functions.step_of_call(node),)
        yield from ((argument, role) for argument in arguments)


def _arguments(node: exp.Expr, scope: Scope) -> Operands:
    role = (functions.STEP_OF_TYPE[type(node)],)
    return ((argument, role) for argument in node.iter_expressions())


RULES: dict[functions.NodeType, Rule] = {
    **dict.fromkeys(
        functions.node_types("Alias Paren IgnoreNulls RespectNulls Ordered Limit"), _by_argument(this=SAME)
    ),
    exp.Kwarg: _by_argument(expression=SAME),
    **dict.fromkeys(functions.CALLED_BY_NAME, _call),
    exp.Distinct: _by_argument(expressions=SAME),
    exp.Order: _by_argument(this=SAME, expressions=SORT_KEY),
    exp.Filter: _by_argument(this=SAME, expression=CONDITION),
    exp.If: _if,
    exp.Nvl2: _by_argument(this=CONDITION, true=VALUE, false=VALUE),
    exp.Coalesce: _by_argument(this=VALUE_AND_CONDITION, expressions=VALUE_AND_CONDITION),
    exp.Nullif: _by_argument(this=VALUE_AND_CONDITION, expression=CONDITION),
    exp.Collate: _by_argument(this=VALUE),
    exp.Case: _case,
    exp.DecodeCase: _decode,
    exp.Window: _window,
    exp.WithinGroup: _within_group,
    exp.Any: _any,
    exp.Count: _count,
    exp.Max: _extreme,
    exp.Min: _extreme,
}


def operands(node: exp.Expr, scope: Scope) -> Operands:
    """The part that each operand plays in an expression."""
    return RULES.get(type(node), _arguments)(node, scope)
