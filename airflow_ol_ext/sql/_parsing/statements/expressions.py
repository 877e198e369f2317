"""An expression that stands outside any query: in an assignment, a condition, a RETURN or a call."""

from collections.abc import Iterator

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, filled, find, match, split_at_commas, step
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, Token, Unreadable
from airflow_ol_ext.sql._parsing.statements.clause import Clause, variable

TRIGGER_EVENTS = ("inserting", "updating", "deleting")
SUBQUERY = "( SELECT|SEL|WITH"


def query_of(clause: Clause, value: Tokens) -> exp.Expr:
    """A query that selects the value. PL/pgSQL's ``a := b FROM t`` is one already."""
    if not value:
        raise clause.error("the statement ends too early")
    if match(SUBQUERY, value, 0) and step(value, 0) == len(value):
        return clause.query(value[1:-1])
    if find("FROM", value) is not None and find("DISTINCT FROM", value) is None:
        return clause.query(filled("SELECT {}", value[0], value))
    return exp.Select(expressions=[expression_of(clause, value)])


def expression_of(clause: Clause, value: Tokens) -> exp.Expr:
    """Procedural languages have forms that sqlglot lacks. Only the variables and queries in those can carry lineage."""
    try:
        tree = clause.query(filled("SELECT ( {} )", value[0], value))
    except Unreadable:
        queries = [clause.query(query) for query in subqueries(value)]
        return exp.Array(expressions=[*_variables_in(clause, value), *queries])
    for column in _outer_columns(tree):  # FOUND, a package's constant, or Snowflake's variable without its colon
        if clause.syntax.called_subscripts and column.name.lower() not in TRIGGER_EVENTS:  # PL/SQL's call needs no ().
            call = exp.Anonymous(this=column.this)
            column.replace(exp.Dot.build([*column.parts[:-1], call]) if column.table else call)
        else:
            column.replace(variable(".".join(part.name.lower() for part in column.parts[:2])))
    return tree.expressions[0].pop().unnest() if type(tree.expressions[0]) is exp.Paren else tree.expressions[0].pop()


def arguments_of(clause: Clause, listed: Tokens) -> exp.Tuple:
    """``1, b => 2``, ``@a = @total OUTPUT``, ``IN OUT a`` or ``1 AS b``. A named one becomes a ``Kwarg``."""
    arguments: list[exp.Expr] = []
    for item in map(clause.over, split_at_commas(listed)):
        name = item.accept("<name> = >", "<name> : =", "<parameter> =")
        item.accept("IN OUT", "IN|OUT|VARIADIC")
        tokens = item.until("OUT|OUTPUT <end>", "AS <name> <end>")
        name = item.accept("AS <name>")[1:] or name
        value = expression_of(clause, tokens) if tokens else exp.Null()
        if clause.syntax.semicolons == "optional" and item.done:  # Without OUTPUT, T-SQL hands nothing back.
            value = exp.Paren(this=value)
        arguments.append(exp.Kwarg(this=exp.var(name_of(name[0])), expression=value) if name else value)
    return exp.Tuple(expressions=arguments)


def subqueries(tokens: Tokens) -> Iterator[Tokens]:
    position = 0
    while position < len(tokens):
        if match(SUBQUERY, tokens, position):
            start, position = position, step(tokens, position)
            yield tokens[start:position]
        else:
            position += 1


def name_of(token: Token) -> str:
    """A variable's."""
    return token.text.lstrip("@:$").lower()


def _outer_columns(tree: exp.Expr) -> list[exp.Column]:
    nodes = tree.expressions[0].walk(prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if isinstance(node, exp.Column) and node.arg_key not in ("unit", "part")]


def _variables_in(clause: Clause, value: Tokens) -> Iterator[exp.Expr]:
    for position, token in enumerate(value):
        if token.key == PARAMETER or (token.is_name and name_of(token) in clause.state.variables):
            name = value[position : position + (3 if match("<any> . <any>", value, position) else 1)]
            yield variable("".join(map(name_of, name)))
