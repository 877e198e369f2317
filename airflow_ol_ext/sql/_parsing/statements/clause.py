"""A cursor over one statement, which can also read names and queries."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Cursor, Tokens, key_at, split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import (
    PARAMETER,
    QUOTED,
    STAGE,
    STRING,
    Source,
    Token,
    Unreadable,
)
from airflow_ol_ext.sql._parsing.script import Record, SearchPath
from airflow_ol_ext.sql._parsing.syntax import Syntax
from airflow_ol_ext.sql._parsing.trees.grammar import Grammar

QUERY_START = "SELECT|SEL|WITH|VALUES|TABLE|FROM|PIVOT|UNPIVOT"

_DASHED_NAME = re.compile(r"\w+(?:-\w+)+")


class ScriptState:
    """All names are in lower case."""

    def __init__(self) -> None:
        self.search_path = SearchPath()
        self.after_commit: SearchPath | None = None
        """The search path that a SET LOCAL hides."""
        self.savepoints: dict[str, tuple[SearchPath, SearchPath | None]] = {}
        """Those two at each savepoint. The start of the transaction has no name."""
        self.in_pipeline = False
        """Whether it has shown itself to be a Databricks pipeline, whose own tables are in the schema LIVE."""
        self.has_quoted_patterns = False
        self.variables: dict[str, None] = {}
        """In the order of their declaration."""
        self.outside_block = 0
        """How many of them are older than the innermost block."""
        self.hidden: list[tuple[str, str]] = []
        """Each variable that an open block has declared again, and the name under which the inner one is kept."""
        self.records: set[str] = set()
        """The variables that hold a whole row."""
        self.row_types: dict[str, Record] = {}
        """PL/SQL's, of a record or of a collection of them."""
        self.table_variables: set[str] = set()
        self.cursors: dict[str, exp.Expr] = {}
        self.cursor_parameters: dict[str, list[str]] = {}
        self.branch_numbers = count()
        self.prepared: dict[str, Source] = {}
        self.declared: set[str] = set()
        """Every variable so far, in blocks that have ended too."""
        self.routine: str | None = None
        """The name of the one whose body is being read because something calls it."""
        self.binds_by_position = False

    def inside(self) -> ScriptState:
        """For the body of a routine that is defined here, and so sees these variables."""
        state = ScriptState()
        state.search_path, state.variables, state.cursors = self.search_path, dict(self.variables), dict(self.cursors)
        state.records = set(self.records)
        state.cursor_parameters, state.row_types = dict(self.cursor_parameters), dict(self.row_types)
        return state

    def declare(self, *variables: str) -> None:
        self.variables.update(dict.fromkeys(variables))
        self.declared.update(variables)

    def forget_variables_since(self, known: int) -> None:
        while len(self.variables) > known:
            self.variables.popitem()


class Context(NamedTuple):
    source: Source
    syntax: Syntax
    grammar: Grammar
    state: ScriptState
    in_routine: bool = False


class Clause(Cursor):
    def __init__(self, tokens: Tokens, context: Context) -> None:
        super().__init__(tokens)
        self.context = context
        self.syntax = context.syntax
        self.state = context.state

    def over(self, tokens: Tokens) -> Clause:
        return Clause(tokens, self.context)

    def items(self) -> list[Clause]:
        """Pass a list in parentheses."""
        return [self.over(item) for item in split_at_commas(self.group())]

    def options(self) -> dict[str, Clause]:
        """Pass ``(path = 'a', 'header' true)``. Names are in lower case, and each clause is at its value."""
        options: dict[str, Clause] = {}
        inside = self.over(self.group())
        while not inside.done:
            name = inside.skip().text.lower()
            inside.accept("=")
            options[name] = self.over(inside.accept("[ ... ]") or inside.until(","))
            inside.accept(",")
        return options

    def tree(self, tokens: Tokens) -> exp.Expr:
        if not tokens:
            raise self.error("the statement ends too early")
        tree = self.context.grammar.parse(tokens)
        _mark_locations(tree, tokens, self.syntax)
        if self.syntax.hash_names and any(token.text.startswith("#") for token in tokens):
            _restore_hashes(tree)
        variables = self.state.variables
        if variables and self.syntax.bare_variables and any(token.text.lower() in variables for token in tokens):
            mark_variables(tree, self.state, self.syntax)
        return tree

    def query(self, tokens: Tokens) -> exp.Expr:
        tree = self.tree(tokens)
        if tree.args.get("returning"):
            return exp.Subquery(this=tree)
        if not isinstance(tree, exp.Query | exp.Values | exp.Pivot):
            raise Unreadable("expected a query", tokens[0])
        return tree

    def starts_query(self) -> bool:
        position = self.position
        while key_at(self.tokens, position) == "(":
            position += 1
        return key_at(self.tokens, position) in QUERY_START.split("|")

    def table(self) -> exp.Table:
        return table_of(self.dotted_name())

    def tables(self) -> list[exp.Table]:
        tables: list[exp.Table] = []
        while not tables or self.accept(","):
            self.accept("ONLY")
            tables.append(self.table())
            self.accept("*")
        return tables

    def dotted_name(self) -> list[exp.Expr | None]:
        """The schema of ``db..t`` is None."""
        if self.accept("IDENTIFIER (...)"):
            return [exp.Placeholder()]
        parts: list[exp.Expr | None] = [*self._name_parts()]
        while self.accept("."):
            parts += [None] if self.key == "." else self._name_parts()
        return parts

    def _name_parts(self) -> list[exp.Expr]:
        if self.key == PARAMETER:
            return [exp.Placeholder(this=self.skip().text.lstrip(":"))]
        if self.syntax.path_names and not self.done:
            token = self.tokens[self.position]
            if token.key == QUOTED and self.context.source.text[token.start] == "`":
                return [exp.Identifier(this=part, quoted=True) for part in self.skip().text.split(".")]
            if dashed := _DASHED_NAME.match(self.context.source.text, token.start):
                return [self._dashed_name(dashed)]
        return [self.identifier()]

    def _dashed_name(self, dashed: re.Match[str]) -> exp.Identifier:
        while not self.done and self.tokens[self.position].start < dashed.end():
            last = self.skip()
        if last.end > dashed.end():  # In `project-42.sales`, the dot was taken for a part of the number.
            dot = Token(".", ".", dashed.end(), dashed.end() + 1)
            tail = self.context.source.text[dot.end : last.end]
            rest = [replace(last, key=tail.upper(), text=tail, start=dot.end)] if tail else []
            self.tokens = [*self.tokens[: self.position], dot, *rest, *self.tokens[self.position :]]
        return exp.Identifier(this=dashed[0], quoted=False)

    def identifier(self) -> exp.Identifier:
        if self.done or not (self.tokens[self.position].is_name or self.key == STRING):
            raise self.error("expected a name")
        token = self.skip()
        return exp.Identifier(this=token.text, quoted=not token.is_word)

    def column_list(self) -> tuple[exp.Identifier, ...]:
        """The first name of each item in parentheses, if parentheses come next."""
        if self.key != "(" or self.starts_query():
            return ()
        return tuple(item.identifier() for item in self.items() if item.key != PARAMETER)

    def location(self) -> str:
        return self.expect(f"{STRING}|{STAGE}|{QUOTED}", "a file's location")[0].text


def table_of(parts: list[exp.Expr | None]) -> exp.Table:
    if len(parts) > 3:  # With a linked server. sqlglot keeps all after the second part as one.
        parts = [*parts[:2], exp.Dot.build([part or exp.Identifier(this="") for part in parts[2:]])]
    return exp.Table(**dict(zip(("this", "db", "catalog"), reversed(parts), strict=False)))


def select_all(table: exp.Table, columns: tuple[exp.Identifier, ...] = ()) -> exp.Select:
    selected: list[exp.Expr] = [exp.Column(this=column) for column in columns] or [exp.Star()]
    return exp.Select(expressions=selected, from_=exp.From(this=table))


def written_name(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts)


def _mark_locations(tree: exp.Expr, tokens: Tokens, syntax: Syntax) -> None:
    """``FROM 'orders.csv'`` and ``FROM @inbox`` become tables whose name is a string literal."""
    if not syntax.file_tables:
        return
    starts = {token.start for token in tokens if token.key == STAGE or (token.key == STRING and _is_path(token.text))}
    for table in tree.find_all(exp.Table) if starts else ():
        if isinstance(table.this, exp.Identifier) and table.this.meta.get("start") in starts:
            table.set("this", exp.Literal.string(table.name))


def _is_path(text: str) -> bool:
    return "." in text or "/" in text or text.startswith("@")


def _restore_hashes(tree: exp.Expr) -> None:
    """T-SQL's parser takes the ``#`` off a temporary table's name, which then passes for another table's."""
    for name in tree.find_all(exp.Identifier):
        if not name.name.startswith("#") and (name.args.get("temporary") or name.args.get("global_")):
            name.set("this", ("##" if name.args.get("global_") else "#") + name.name)


def mark_variables(tree: exp.Expr, state: ScriptState, syntax: Syntax) -> None:
    """In a procedure, ``WHERE day > cutoff`` reads one column, and not two."""
    relations = {node.alias_or_name.lower() for node in tree.find_all(exp.Table, exp.Subquery, exp.Lateral, exp.Unnest)}
    variables = state.variables
    for column in list(tree.find_all(exp.Column)):
        names = [part.name.lower() for part in column.parts]
        if len(names) > 1 and names[0] in relations:
            continue
        names = names[1:] if len(names) > 1 and names[0] == state.routine else names
        if names[0] in variables and not _must_be_column(column):
            parameter = variable(".".join(names[:2]))
            column.replace(exp.Dot(this=variable(names[0]), expression=exp.Star()) if column.is_star else parameter)
            parameter.meta["written"] = column.this
            if syntax.columns_hide_variables and not column.table:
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
