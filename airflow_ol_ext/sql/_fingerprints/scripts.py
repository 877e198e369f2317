"""The fingerprints of all that a script writes, through its temporary tables and variables.

The engine's trees leave out what gives no edge, such as a constraint or the condition of an IF. So each statement is
read again by sqlglot alone, and where that fails it counts word for word.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import sqlglot
from sqlglot import Token, TokenType, exp

from airflow_ol_ext.sql._fingerprints.queries import REST, Queries, Rows, Scope, Source, digest, opaque
from airflow_ol_ext.sql._parsing.parse import UnknownDialectError, dialect_name, parse
from airflow_ol_ext.sql._parsing.room import need_room, with_room
from airflow_ol_ext.sql._parsing.script import Assign, Mention, Read, Shadow, Statement
from airflow_ol_ext.sql._parsing.trees.grammar import quiet_sqlglot
from airflow_ol_ext.sql._quirks import quirks_of

_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_MOVES_NO_DATA = re.compile(
    r"(?:grant|revoke|comment|analy[sz]e|vacuum|optimize|lock|explain|show|print|commit|begin|start transaction|end"
    r"|(?:create|drop) (?:index|schema)|reindex|msck|(?:check|repair) table|alter table [^,]* owner to \S+$)\b"
)
_PARTS_OF_CREATE = ("this", "kind", "expression", "properties", "replace", "exists", "with_")
_BARE_WORD = re.compile(r"[\w ]+")
_PARAMETER = re.compile(r"""(?s)('[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/)|(?<![\w%])%s\b|\?(?![|&]|\s*')""")
_EMPTY = digest("no rows")


class Known(NamedTuple):
    """What the events say of a table."""

    columns: tuple[str, ...]
    is_complete: bool


class Fingerprints(NamedTuple):
    tables: dict[str, Rows]
    """What the script leaves in each of the known tables that it writes."""
    result: Rows
    """Of the queries that write nothing."""
    rest: str
    """Of what may bear on any of them: settings, conditions, calls."""
    others: list[str]
    """Of the tables that are not known: temporary ones, or those that an event leaves out."""
    widths: dict[str, list[int]]
    """How many values each INSERT gives, by position, to a table whose columns are not known."""


def fingerprints(sql: str, dialect: str | None, tables: Mapping[str, Known]) -> Fingerprints:
    """``tables`` has the lasting tables by their full names. Any other is taken for a temporary one.

    >>> def of(sql):
    ...     return fingerprints(f"INSERT INTO t (a) {sql}", None, {"t": Known((), False)})
    >>> doubled = of("SELECT a * 2 FROM s")
    >>> doubled == of("with x as (select s.a*2 b from s) select b from x"), doubled == of("SELECT a * 3 FROM s")
    (True, False)
    """
    try:
        dialect = dialect_name(dialect)
    except UnknownDialectError:
        dialect = None
    return with_room(_fingerprints, sql, dialect, dict(tables))


def _fingerprints(sql: str, dialect: str | None, tables: Mapping[str, Known]) -> Fingerprints:
    script = parse(sql, dialect)
    with quiet_sqlglot():
        return _Script(script.dialect or script.resembles, tables).follow(sql, script.statements)


class _Script:
    def __init__(self, dialect: str | None, tables: Mapping[str, Known]) -> None:
        self._dialect, self._quirks, self._known = dialect, quirks_of(dialect), tables
        self._held: dict[str, Rows] = {}
        self._variables: dict[str, str] = {}
        self._queries = Queries(self._quirks, self._read, self._variables)
        self._last_writes: dict[str, int] = {}
        self._results: list[Rows] = []
        self._rest: list[object] = []
        self._widths: dict[str, list[int]] = {}
        self._replaced: dict[str, list[Rows]] = {}
        """The text may hold alternatives, as a task's branches, so what a later statement replaces still counts."""
        self._unread: set[str] = set()
        """Since their last write. One that is not known may be a CTE or a view, through which a table was changed."""
        self._now = 0

    def follow(self, sql: str, statements: tuple[Statement, ...]) -> Fingerprints:
        writing = {each.number: each for each in statements if not self._moves_no_data(each)}
        self._last_writes = {key: number for number, each in writing.items() for key in self._targets(each)}
        position = 0
        for statement in statements:
            self._now = statement.number
            if (start := _find(statement.text, sql, position)) >= 0:
                self._add_rest(sql[position:start])
                position = start + len(statement.text)
            self._statement(statement)
            self._unread.update(self._targets(statement) if statement.number in writing else ())
        self._add_rest(sql[position:])
        unread = (rows for key, rows in self._held.items() if key in self._unread and key not in self._known)
        self._rest += sorted(rows.whole for rows in unread if rows.shape != _EMPTY)
        result = self._results[0] if len(self._results) == 1 else Rows(digest([each.whole for each in self._results]))
        lasting = {key: self._with_replaced(key) for key in self._held if key in self._known}
        others = sorted(digest(key, rows[:2]) for key, rows in self._held.items() if key not in lasting)
        return Fingerprints(lasting, result._replace(shown=()), digest(self._rest), others, self._widths)

    def _with_replaced(self, key: str) -> Rows:
        rows = self._held[key]._replace(shown=())
        for earlier in self._replaced.get(key, ()):
            values = dict(earlier.columns)
            columns = [(name, digest(value, values.pop(name, None))) for name, value in rows.columns]
            rows = Rows(digest(rows.shape, earlier.shape), (*columns, *values.items()))
        return rows

    def _replace(self, key: str, rows: Rows) -> None:
        if (earlier := self._held.get(key)) and {earlier.shape, *earlier.values} != {_EMPTY}:
            self._replaced.setdefault(key, []).append(earlier)
        self._held[key] = rows

    def _moves_no_data(self, statement: Statement) -> bool:
        only_names = not statement.error and all(isinstance(each, Mention) for each in statement.actions)
        return only_names and bool(_MOVES_NO_DATA.match(" ".join(self._words(statement.text))))

    def _statement(self, statement: Statement) -> None:
        if self._moves_no_data(statement):
            return
        targets, actions = self._targets(statement), statement.actions
        if statement.conditional:  # It may not run, or run again: what was there before it still counts.
            in_loop = any(each.is_loop for each in statement.branches)
            before = [self._state(key)[:2] for key in targets]
            self._rest.append([before, statement.branches, in_loop and self._spelt(statement.text)])
        try:
            if all(isinstance(each, exp.Expr) for each in actions) and actions and self._follow_tree(statement):
                return
        except RecursionError:
            need_room()
        spelt = self._spelt(statement.text)
        variables = [name for each in actions if isinstance(each, Assign) for name in each.names]
        variables += [each.name for each in actions if isinstance(each, Shadow)]
        self._variables |= {name: digest(self._variables.get(name), spelt, name) for name in variables}
        for key in targets:
            self._held[key] = opaque(digest(self._state(key)[:2], spelt))
        if statement.error or not (targets or (variables and statement.runs)):
            self._rest.append(spelt)

    def _follow_tree(self, statement: Statement) -> bool:
        """False for a statement that has to count word for word."""
        held = dict(self._held)
        with suppress(sqlglot.errors.SqlglotError, AttributeError, LookupError, TypeError, ValueError):
            tree = sqlglot.parse_one(_numbered(statement.text), self._dialect)
            is_nested = any(isinstance(cte.this, _CHANGES) for cte in tree.find_all(exp.CTE))
            if not is_nested and self._perform(tree, self._queries.with_ctes(tree, Scope())):
                return True
        self._held = held
        return False

    def _perform(self, node: exp.Expr, scope: Scope) -> bool:
        if isinstance(node, exp.Query):
            rows, into = self._queries.rows(node, Scope()), node.find(exp.Into)
            if into:
                self._replace(self._key(into.this), rows)
            else:
                self._results.append(rows)
        elif isinstance(node, exp.Create) and node.text("kind").upper() in ("TABLE", "VIEW"):
            self._create(node, scope)
        elif isinstance(node, exp.Insert):
            self._insert(node, scope)
        elif isinstance(node, exp.Update | exp.Delete | exp.Merge):
            return self._change(node, scope)
        elif _empties(node):
            for key in map(self._key, node.find_all(exp.Table)):
                self._empty(key)
        elif isinstance(node, exp.Alter) and all(map(_adds_or_drops, node.args["actions"])):
            self._alter(node, scope)
        else:
            return False
        return True

    def _empty(self, key: str) -> None:
        self._replace(key, Rows(_EMPTY, tuple((name, _EMPTY) for name, _ in self._state(key).columns)))

    def _create(self, node: exp.Expr, scope: Scope) -> None:
        queries, key = self._queries, self._key(node.this)
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        columns = [each for each in listed if isinstance(each, exp.ColumnDef | exp.Identifier)]
        properties = node.args["properties"].expressions if node.args.get("properties") else []
        others = [each for each in (*listed, *properties) if each not in columns and not _is_a_note(each)]
        rows = Rows(_EMPTY, tuple((queries.name(each), _EMPTY) for each in columns))
        if node.expression:
            rows = queries.rows(node.expression, scope).named([name for name, _ in rows.columns])
        elif node.find(exp.LikeProperty, exp.Clone) or not columns:
            rows = rows._replace(columns=(*rows.columns, (REST, _EMPTY)))
        types = {queries.name(each): self._definition(each, scope) for each in columns if each.args.get("kind")}
        typed = [(name, digest(value, types[name]) if name in types else value) for name, value in rows.columns]
        more = sorted(queries.value(each, scope) for each in others)
        more += map(digest, queries.arguments(node, scope, *_PARTS_OF_CREATE))
        shape = digest(rows.shape, more) if more else rows.shape
        if node.args.get("exists") and key in self._known and self._state(key).shape != _EMPTY:
            self._write(key, digest("if missing", shape), typed)
        else:
            self._replace(key, Rows(shape, tuple(typed), rows.shown))

    def _definition(self, column: exp.Expr, scope: Scope) -> str:
        constraints = [each for each in column.args.get("constraints") or () if not _is_a_note(each.args.get("kind"))]
        return self._queries.value([column.args.get("kind"), *constraints], scope)

    def _alter(self, node: exp.Expr, scope: Scope) -> None:
        key = self._key(node.this)
        for action in node.args["actions"]:
            rows, name = self._state(key), self._queries.name(action)
            added = [(name, self._definition(action, scope))] if isinstance(action, exp.ColumnDef) else []
            self._held[key] = rows._replace(columns=(*(each for each in rows.columns if each[0] != name), *added))

    def _insert(self, node: exp.Expr, scope: Scope) -> None:
        queries, key = self._queries, self._key(node.this)
        rows = queries.rows(node.expression, scope) if node.expression else Rows("")
        table = node.this.this if isinstance(node.this, exp.Schema) else node.this
        listed = node.this.expressions if table is not node.this else getattr(table.args.get("alias"), "columns", [])
        names = list(map(queries.name, listed)) or [name for name, _ in self._state(key).columns]
        if node.args.get("by_name"):
            names = [name for name, _ in rows.columns]
        if REST in names and REST not in dict(rows.columns):
            self._widths.setdefault(key, []).append(len(rows.columns))
        if REST in (*names, *dict(rows.columns)) or len(names) < len(rows.columns):
            rows = Rows(digest(rows.whole, names))
        else:
            rows = rows._replace(columns=tuple(zip(names, rows.values, strict=False)))
        alias = queries.name(table.args.get("alias") or table)
        scope.sources += [Source(alias, self._state(key), ""), Source("excluded", rows, "")]
        more = queries.arguments(node, scope, "this", "expression", "with_", "conflict", "by_name")
        more += queries.arguments(table, scope, "this", "db", "catalog", "alias")
        updated: list[tuple[str, str]] = []
        if conflict := node.args.get("conflict"):
            updated = self._assignments(conflict.expressions, scope)
            more += queries.arguments(conflict, scope, "expressions")
        self._write(key, digest("insert", rows.shape, more), [*rows.columns, *updated])

    def _change(self, node: exp.Expr, scope: Scope) -> bool:
        queries, args = self._queries, node.args
        using = args.get("using") or []
        sources = [
            node.this,
            *([args["from_"].this] if args.get("from_") else []),
            *(using if isinstance(using, list) else [using]),
        ]
        if args.get("tables") or node.this.args.get("joins") or (self._quirks.target_is_in_from and args.get("from_")):
            return False  # Which table it changes is for the engine to say.
        key, shape = self._key(node.this), queries.join(sources, scope)
        more = queries.arguments(node, scope, "this", "from_", "using", "expressions", "whens", "with_")
        if isinstance(node, exp.Update):
            self._write(
                key,
                "",
                [(name, digest(shape, more, value)) for name, value in self._assignments(node.expressions, scope)],
            )
        elif isinstance(node, exp.Merge):
            whens = [self._when(each, scope) for each in args["whens"].expressions]
            columns = [(name, digest(at, value)) for at, (_, its) in enumerate(whens) for name, value in its]
            self._write(key, digest(shape, more, [how for how, _ in whens]), columns)
        elif more or using or key in scope.ctes:
            self._write(key, digest("delete", shape, more), [])
        else:
            self._empty(key)
        return True

    def _when(self, when: exp.Expr, scope: Scope) -> tuple[object, list[tuple[str, str]]]:
        queries, then = self._queries, when.args["then"]
        how = type(then).__name__, queries.arguments(when, scope, "then")
        if isinstance(then, exp.Update) and isinstance(then.args.get("expressions"), list) and then.expressions:
            return (how, queries.arguments(then, scope, "expressions")), self._assignments(then.expressions, scope)
        if isinstance(then, exp.Insert) and isinstance(then.this, exp.Tuple):
            values = [queries.value(each, scope) for each in then.expression.expressions]
            columns = list(zip(map(queries.name, then.this.expressions), values, strict=True))
            return (how, queries.arguments(then, scope, "this", "expression")), columns
        return (how, queries.value(then, scope), [each.rows.columns for each in scope.sources]), []

    def _assignments(self, assignments: list[exp.Expr], scope: Scope) -> list[tuple[str, str]]:
        found = []
        for each in assignments:
            value = self._queries.value(each.expression, scope)
            columns = each.this.expressions if isinstance(each.this, exp.Tuple) else [each.this]
            places = [self._queries.value(its.expressions, scope) for its in columns]  # Of ``a[1] = ...``
            found += [(self._queries.name(its), digest(value, at, places[at])) for at, its in enumerate(columns)]
        return found

    def _write(self, key: str, shape: str, columns: list[tuple[str, str]]) -> None:
        """An UPDATE has no ``shape``: it leaves the rows that there are."""
        old = self._state(key)
        values = dict(old.columns)
        for name, value in columns:
            values[name] = digest(values.get(name) or old.possible(name), shape and old.shape, value)
        self._held[key] = old._replace(
            shape=digest(old.shape, shape) if shape else old.shape, columns=tuple(values.items())
        )

    def _state(self, key: str) -> Rows:
        return self._held.get(key) or self._stored(key, "as it was")

    def _read(self, table: exp.Table) -> Rows:
        """What the script leaves in a lasting table is known by its name, as it is to any other task."""
        key = self._key(table)
        self._unread.discard(key)
        is_last = key in self._known and self._last_writes.get(key, -1) < self._now
        return self._stored(key, "") if is_last else self._state(key)

    def _stored(self, key: str, when: str) -> Rows:
        columns, is_complete = self._known.get(key, Known((), False))
        names = [self._quirks.columns.key(name) for name in columns]
        rows = Rows(digest(key, when), ((REST, digest(key, when)),), names)
        return Rows(rows.shape, tuple((name, rows.known(name) or "") for name in names)) if is_complete else rows

    def _key(self, table: exp.Expr) -> str:
        """The full name of the one known table that it may be."""
        table = table.this if isinstance(table, exp.Schema) else table
        if not isinstance(table, exp.Table):
            raise TypeError(table.key)
        name = ".".join(part.name for part in table.parts)
        fitting = [key for key in self._known if f".{key}".lower().endswith(f".{name.lower()}")]
        exact = [key for key in fitting if f".{key}".endswith(f".{name}")]
        return next((each[0] for each in (fitting, exact) if len(each) == 1), name.lower())

    def _targets(self, statement: Statement) -> list[str]:
        return list(dict.fromkeys(map(self._key, _written(statement))))

    def _add_rest(self, text: str) -> None:
        text = re.sub(r"\$\w*\$", " ", text)
        if any(word != ";" and not _MOVES_NO_DATA.match(word) for word in self._words(text)):
            self._rest.append(self._spelt(text))

    def _spelt(self, text: str) -> str:
        """Its words, and what the tables and variables among them hold."""
        words = [word for word in self._words(text) if word != ";"]
        named = set(re.findall(r"\w+", " ".join(words).lower()))
        held = [
            rows[:2]
            for key, rows in sorted(self._held.items())
            if named.issuperset(re.findall(r"\w+", key.lower())[-1:])
        ]
        return digest(words, held, [value for name, value in sorted(self._variables.items()) if name in named])

    def _words(self, text: str) -> list[str]:
        try:
            tokens = sqlglot.tokenize(text, self._dialect)
        except sqlglot.errors.SqlglotError:
            return [text.strip()]
        return [_word(token, text[token.start : token.end + 1]) for token in tokens]


def _word(token: Token, written: str) -> str:
    """After a command such as CALL, all the rest is one string."""
    if token.token_type == TokenType.STRING:
        return ascii(token.text)
    return token.text.lower() if _BARE_WORD.fullmatch(written) else written


def _numbered(sql: str) -> str:
    """Each positional parameter becomes a value of its own."""
    numbers = count()
    return _PARAMETER.sub(lambda found: found[1] or f"'parameter {next(numbers)}'", sql)


def _find(text: str, sql: str, start: int) -> int:
    """Not in a comment that repeats it."""
    pattern = rf"--[^\n]*|/\*.*?\*/|({re.escape(text[:200])})"
    found = (each.start() for each in re.compile(pattern, re.DOTALL).finditer(sql, start) if each[1])
    return next((at for at in found if sql.startswith(text, at)), -1)


def _written(statement: Statement) -> Iterator[exp.Table]:
    """Where the statement is no plain one, also some that it only reads."""
    for action in statement.actions:
        if isinstance(action, Assign | Read):
            continue
        trees = [action.table] if isinstance(action, Mention) else action if isinstance(action, tuple) else [action]
        for tree in (each for each in trees if isinstance(each, exp.Expr)):
            yield from (table for table in tree.find_all(exp.Table) if not _is_only_read(table))


def _is_only_read(table: exp.Table) -> bool:
    owner = table.find_ancestor(exp.Select, exp.Into, *_CHANGES)
    return isinstance(owner, exp.Select)


def _empties(node: exp.Expr) -> bool:
    is_drop = isinstance(node, exp.Drop) and node.text("kind").upper() in ("TABLE", "VIEW")
    return is_drop or (isinstance(node, exp.TruncateTable) and not node.find(exp.Partition))


def _adds_or_drops(action: exp.Expr) -> bool:
    return isinstance(action, exp.ColumnDef) or (isinstance(action, exp.Drop) and action.text("kind") == "COLUMN")


def _is_a_note(node: object) -> bool:
    return isinstance(node, exp.SchemaCommentProperty | exp.CommentColumnConstraint | exp.TemporaryProperty)
