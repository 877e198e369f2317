"""With no dialect given: text that databases read in different ways. It gives a doubt, and no edge."""

from sqlglot import exp

from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._quirks import words

_ADVICE = "name the dialect"
_TYPES = words("BIGINT BYTEINT CHAR DECIMAL FLOAT INT INTEGER NUMERIC SMALLINT VARCHAR")


def may_be_string(column: exp.Expr, scope: Scope) -> bool:
    """The ``"x"`` of ``a = "x"``, which is a string in MySQL, BigQuery and Spark."""
    if not column.this.args.get("quoted") or column.args.get("table") or not _stands_for_value(column):
        return False
    context = scope.context
    name = context.name(column)
    if context.quotes_names or name.key in scope.aliases or is_known(name, scope):
        return False
    if context.quotes_names is None:
        names = column.root().find_all(exp.Identifier)
        context.quotes_names = '"' not in context.statement.text or any(map(_must_be_name, names))
    if not context.quotes_names:  # It is not quoted, as it may be a secret.
        context.doubt('"..."', f"could be a column or a string; {_ADVICE}")
    return not context.quotes_names


def _stands_for_value(column: exp.Expr) -> bool:
    user, place = column.parent, column.arg_key
    if isinstance(user, exp.EQ | exp.NEQ | exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Like):
        return place == "expression"
    if isinstance(user, exp.Tuple):
        return isinstance(user.parent, exp.Values)
    return place in ("true", "false", "default", "low", "high") or (isinstance(user, exp.In) and place == "expressions")


def _must_be_name(name: exp.Identifier) -> bool:
    user = name.parent
    if not name.args.get("quoted") or user is None:
        return False
    if not isinstance(user, exp.Column):
        return not isinstance(user, exp.Alias)
    return bool(user.args.get("table")) or (user.arg_key == "this" and isinstance(user.parent, exp.Predicate))


def may_be_cast(call: exp.Expr, scope: Scope) -> bool:
    """Teradata's ``a (INTEGER)``."""
    arguments = call.expressions
    only = arguments[0] if len(arguments) == 1 else None
    is_type = (
        isinstance(only, exp.Column | exp.Anonymous) and not only.args.get("table") and only.name.upper() in _TYPES
    )
    if is_type and not is_known(scope.context.name(arguments[0]), scope):
        scope.context.doubt(call.name, f"could be a function, or a column that is cast; {_ADVICE}")
        return True
    return False


def may_be_alias(item: exp.Expr, scope: Scope) -> bool:
    """``SELECT a = b``, which T-SQL reads as ``b AS a``."""
    left = item.this if type(item) is exp.EQ else None
    if type(left) is not exp.Column or left.table or is_known(scope.context.name(left), scope):
        return False
    scope.context.doubt(left.name, f"could be an alias, or a column that is compared; {_ADVICE}")
    return True
