"""Correct the names in a tree that sqlglot cannot know are files or variables."""

from collections.abc import Collection

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens
from airflow_ol_ext.sql._parsing.lexing.tokens import STAGE, STRING
from airflow_ol_ext.sql._parsing.syntax import Syntax


def mark_locations(tree: exp.Expr, tokens: Tokens, syntax: Syntax) -> None:
    """``FROM 'orders.csv'`` and ``FROM @inbox`` become tables whose name is a string literal."""
    if not syntax.file_tables:
        return
    starts = {token.start for token in tokens if token.key == STAGE or (token.key == STRING and _is_path(token.text))}
    for table in tree.find_all(exp.Table) if starts else ():
        if isinstance(table.this, exp.Identifier) and table.this.meta.get("start") in starts:
            table.set("this", exp.Literal.string(table.name))


def _is_path(text: str) -> bool:
    return "." in text or "/" in text or text.startswith("@")


def restore_hashes(tree: exp.Expr) -> None:
    """T-SQL's parser takes the ``#`` off a temporary table's name, which then passes for another table's."""
    for name in tree.find_all(exp.Identifier):
        if not name.name.startswith("#") and (name.args.get("temporary") or name.args.get("global_")):
            name.set("this", ("##" if name.args.get("global_") else "#") + name.name)


def mark_variables(tree: exp.Expr, variables: Collection[str], syntax: Syntax) -> None:
    """In a procedure, ``WHERE day > cutoff`` reads one column, and not two."""
    relations = {node.alias_or_name.lower() for node in tree.find_all(exp.Table, exp.Subquery, exp.Lateral, exp.Unnest)}
    for column in list(tree.find_all(exp.Column)):
        names = [part.name.lower() for part in column.parts]
        is_variable = names[0] in variables and (len(names) == 1 or names[0] not in relations)
        if is_variable and not _must_be_column(column):
            parameter = variable(".".join(names[:2]))
            column.replace(parameter)
            if syntax.columns_hide_variables and len(names) == 1:
                parameter.meta["column"] = column
    for call in list(tree.find_all(exp.Anonymous)) if syntax.called_subscripts else ():
        if call.name.lower() in variables:
            _mark_element(call)


def _mark_element(call: exp.Anonymous) -> None:
    """``rows(i).total`` has the lineage of ``rows.total``, whichever element it is."""
    user = call.parent
    if isinstance(user, exp.Dot) and user.this is call:
        user.replace(variable(f"{call.name}.{user.expression.name}".lower()))
    else:
        call.replace(variable(call.name.lower()))


def variable(name: str) -> exp.Parameter:
    return exp.Parameter(this=exp.var(name))


def _must_be_column(column: exp.Column) -> bool:
    """Whether it is being written to, or is a key of USING or ON CONFLICT."""
    node: exp.Expr = column.parent if isinstance(column.parent, exp.Tuple | exp.Ordered) else column
    parent = node.parent
    if isinstance(parent, exp.EQ) and node.arg_key == "this":
        return isinstance(parent.parent, exp.Update | exp.OnConflict) and parent.arg_key == "expressions"
    return node.arg_key in ("using", "conflict_keys") or (isinstance(parent, exp.Insert) and node.arg_key == "this")
