"""The fingerprint of each column of a query, and of what shapes its rows. No alias or CTE's name is part of one."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._expressions.functions import is_aggregate
from airflow_ol_ext.sql._quirks import Quirks

REST = "*"
"""In place of a name: any number of columns that are not known."""

_MIRRORED: dict[type, type] = {exp.GT: exp.LT, exp.GTE: exp.LTE}
_SYMMETRIC = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
_MULTIPLYING = (exp.UDTF, exp.Explode, exp.Inline, exp.GenerateSeries)
_RETURNS_SETS = ("_elements", "_elements_text", "_each", "_each_text", "_to_table", "_matches", "_keys", "arrayjoin")
_NAMING = ("this", "db", "catalog", "alias", "joins")


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


class Rows(NamedTuple):
    shape: str
    """Which rows there are."""
    columns: tuple[tuple[str, str], ...] = ()
    """Each with its name, which may be empty or `REST`."""
    shown: Collection[str] = ()
    """Names that are known to be among the rest."""

    @property
    def values(self) -> list[str]:
        return [value for _, value in self.columns]

    @property
    def whole(self) -> str:
        return digest(self.shape, self.values)

    def known(self, name: str) -> str | None:
        found = next((value for each, value in self.columns if each == name), None)
        return found or (self.possible(name) if name in self.shown else None)

    def possible(self, name: str) -> str | None:
        rests = [value for each, value in self.columns if each == REST]
        return digest(rests, name) if rests else None

    def named(self, names: list[str]) -> Rows:
        """Under a list of column aliases."""
        if any(name == REST for name, _ in self.columns[: len(names)]) or len(names) > len(self.columns):
            return opaque(self.whole, names)._replace(shape=self.shape)
        return self._replace(columns=(*zip(names, self.values, strict=False), *self.columns[len(names) :]))


def opaque(whole: str, names: Iterable[str] = ()) -> Rows:
    """Rows of which any change changes every column."""
    return Rows(whole, (*((name, digest(whole, at)) for at, name in enumerate(names)), (REST, whole)))


class Source(NamedTuple):
    alias: str
    rows: Rows
    mark: str
    """Tells its columns from like ones of another source in the same join."""

    def marked(self, value: str) -> str:
        return digest(self.mark, value) if self.mark else value


@dataclass
class Scope:
    outer: Scope | None = None
    ctes: Mapping[str, Rows] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    shared: dict[str, str] = field(default_factory=dict)
    """The columns of USING."""
    aliases: dict[str, str] = field(default_factory=dict)
    aliases_first: bool = False
    windows: Mapping[str, exp.Expr] = field(default_factory=dict)
    shape: str = ""
    """Of the rows that a window sees."""

    def inner(self) -> Scope:
        return Scope(self if self.sources else self.outer, self.ctes)


class Queries:
    def __init__(self, quirks: Quirks, read: Callable[[exp.Table], Rows], variables: Mapping[str, str]) -> None:
        self._quirks = quirks
        self._read = read
        self._variables = variables

    def name(self, node: exp.Expr) -> str:
        while isinstance(node.args.get("this"), exp.Expr):
            node = node.this
        case = self._quirks.columns
        return case.key(case.spell(node.name, bool(node.args.get("quoted"))))

    def rows(self, node: exp.Expr, outer: Scope) -> Rows:
        scope = self.with_ctes(node, outer)
        if isinstance(node, exp.Select):
            return self._select(node, scope)
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, scope)
        if isinstance(node, exp.Values):
            rows = [[self.value(each, scope) for each in row.expressions or [row]] for row in node.expressions]
            columns = enumerate(zip(*rows, strict=False), 1)
            return Rows(digest(*map(len, rows)), tuple((f"column{at}", digest(each)) for at, each in columns))
        if isinstance(node, exp.Table | exp.Subquery) or (
            isinstance(node, exp.Lateral) and isinstance(node.this, exp.Query)
        ):
            return self._source_rows(node, scope)
        return opaque(digest(type(node).__name__, self.arguments(node, scope, "alias")))

    def with_ctes(self, node: exp.Expr, outer: Scope) -> Scope:
        scope, clause = outer.inner(), node.args.get("with_")
        for cte in clause.expressions if clause else ():
            name, listed = self.name(cte.args["alias"]), self._listed(cte)
            may_recur = cte.parent.args.get("recursive") or not self._quirks.recursion_needs_keyword
            own = {name: opaque("recursive", listed)} if may_recur and _names_itself(cte) else {}
            rows = self.rows(cte.this, replace(scope, ctes={**scope.ctes, **own}))
            if own:  # Any column may reach any other in a later turn.
                rows = rows._replace(shape=digest(rows.shape, rows.columns))
            scope.ctes = {**scope.ctes, name: rows.named(listed)}
        return scope

    def join(self, nodes: list[exp.Expr], scope: Scope) -> str:
        """Add the entries of a FROM clause to the scope, and return the shape of their rows."""
        nodes = [each for node in nodes for each in _with_joins(node)]
        shapes = []
        for node in nodes:
            entry = node.this if isinstance(node, exp.Join) else node
            rows = self.rows(entry, scope).named(self._listed(entry))
            twins = sum(each.rows.shape == rows.shape for each in scope.sources)
            scope.sources.append(Source(self._alias(entry), rows, digest(rows.shape, twins) if nodes[1:] else ""))
            shapes.append(digest(rows.shape, self._condition(node, scope)) if node is not entry else rows.shape)
        return shapes[0] if len(shapes) == 1 else digest(shapes)

    def value(self, node: Any, scope: Scope) -> str:
        if isinstance(node, list):
            return digest([self.value(each, scope) for each in node])
        if not isinstance(node, exp.Expr):
            return str(node)
        if isinstance(node, exp.Paren | exp.Where | exp.Having):
            return self.value(node.this, scope)
        if isinstance(node, exp.Column):
            return self._column([REST if each.is_star else self.name(each) for each in node.parts], scope)
        if isinstance(node, exp.Query):
            rows = self.rows(node, scope)
            return digest(rows.shape, rows.columns) if node.unnest().args.get("kind") else rows.whole
        if isinstance(node, exp.Table):
            return self.rows(node, scope).whole
        if isinstance(node, exp.Identifier | exp.Var):
            return digest(self.name(node), self._variables.get(node.name.lower()))
        return self._operation(node, scope)

    def arguments(self, node: exp.Expr, scope: Scope, *but: str) -> list[tuple[str, str]]:
        given = ((key, each) for key, each in sorted(node.args.items()) if key not in but)
        return [(key, self.value(each, scope)) for key, each in given if each not in (None, False, [])]

    def _operation(self, node: exp.Expr, scope: Scope) -> str:
        kind = type(node)
        if isinstance(node, (exp.And, exp.Or, *_SYMMETRIC)):
            terms = node.flatten() if isinstance(node, exp.Connector) else (node.this, node.expression)
            return digest(kind.__name__, sorted(self.value(each, scope) for each in _unwrapped(terms, kind)))
        if kind in _MIRRORED:
            swapped = [("expression", self.value(node.this, scope)), ("this", self.value(node.expression, scope))]
            return digest(_MIRRORED[kind].__name__, swapped)
        if isinstance(node, exp.Window):
            named = scope.windows.get(self.name(node.args["alias"])) if node.args.get("alias") else None
            frame = [*self.arguments(node, scope, "alias"), *(self.arguments(named, scope, "this") if named else ())]
            return digest("window", sorted(frame), scope.shape)
        if isinstance(node, exp.WindowSpec):
            return digest([(key, value.lower()) for key, value in self.arguments(node, scope)])
        if isinstance(node, exp.Anonymous) and isinstance(node.this, str):
            return digest(node.this.lower(), self.arguments(node, scope, "this"))
        if isinstance(node, exp.Struct) or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count)):
            names = [self.name(each) for each in node.expressions if isinstance(each, exp.Column)]
            return digest(names, self.arguments(node, scope), node.is_star and self._star("", scope))
        if is_aggregate(node):
            scope = replace(scope, aliases_first=False)
        return digest(kind.__name__, self.arguments(node, scope))

    def _column(self, path: list[str], scope: Scope | None) -> str:
        """From the innermost query outwards. The names after a column's are fields."""
        depth, value, variable = 0, None, self._variables.get(path[0].lower())
        while scope and not (value := _qualified(path, scope) or _bare(path, scope)):
            depth, scope = depth + 1, scope.outer
        return digest(value or path, depth, variable) if depth or variable or not value else value

    def _select(self, node: exp.Select, scope: Scope) -> Rows:
        args, quirks = node.args, self._quirks
        entries = [*([args["from_"].this] if args.get("from_") else ()), *(args.get("joins") or ())]
        source = self.join([*entries, *(args.get("laterals") or ())], scope)
        scope.windows = {self.name(each): each for each in args.get("windows") or ()}
        items = node.expressions
        early = self._items(items, scope)  # The filters may use aliases, and a window depends on the filters.
        later = replace(scope, aliases={name: value for name, value in early if name not in ("", REST)})
        filters = [
            self.value(args.get("where"), later if "where" in quirks.early_aliases_in else scope),
            self._keys(args.get("group"), early, replace(later, aliases_first="group" in quirks.aliases_first_in)),
            self.value(args.get("having"), replace(later, aliases_first="having" in quirks.aliases_first_in)),
            not args.get("group") and any(_has(each, is_aggregate) for each in items),
            sorted(self.value(each.unalias(), scope) for each in items if _has(each, _multiplies)),
        ]
        shape = source if filters == ["None", "", "None", False, []] else digest(source, filters)
        columns = self._items(items, replace(scope, shape=shape)) if node.find(exp.Window) else early
        later = replace(later, shape=shape, aliases=dict(columns), aliases_first=True)
        done = ("expressions", "from_", "joins", "laterals", "windows", "where", "group", "having", "with_", "into")
        ending = self._ending(node, columns, later, *done, "hint")
        has_rest = any(name == REST for name, _ in columns)
        shown = {name for each in scope.sources for name in each.rows.shown} if has_rest else ()
        return Rows(digest(shape, ending) if ending else shape, tuple(columns), shown)

    def _ending(self, node: exp.Expr, columns: list[tuple[str, str]], scope: Scope, *done: str) -> list[object]:
        """DISTINCT, ORDER BY, LIMIT and whatever else there is."""
        distinct = node.args.get("distinct")
        on = distinct.args.get("on") if isinstance(distinct, exp.Expr) else None
        compared = sorted({value for _, value in columns}) if distinct and not on else None
        keys = self._keys(on, columns, scope), self._keys(node.args.get("order"), columns, scope), compared
        others = self.arguments(node, scope, *done, "distinct", "order")
        return [*keys, *others] if any(keys) or others else []

    def _keys(self, clause: exp.Expr | None, columns: list[tuple[str, str]], scope: Scope) -> str:
        """In which a number stands for a column."""

        def key_of(node: exp.Expr) -> str:
            if isinstance(node, exp.Ordered):
                return digest(key_of(node.this), self.arguments(node, scope, "this"))
            if not (isinstance(node, exp.Literal) and node.is_int):
                return self.value(node, scope)
            before = columns[: int(node.name)]
            return digest(before, node.name) if not before or any(name == REST for name, _ in before) else before[-1][1]

        if clause is None:
            return ""
        keys = list(map(key_of, clause.expressions))
        if clause.args.get("all") or any(each.name.upper() == "ALL" for each in clause.expressions):
            keys += [value for _, value in columns]
        keys = sorted(keys) if isinstance(clause, exp.Group) and not clause.find(exp.Rollup) else keys
        return digest(keys, self.arguments(clause, scope, "expressions"))

    def _items(self, items: list[exp.Expr], scope: Scope) -> list[tuple[str, str]]:
        columns: list[tuple[str, str]] = []
        scope = replace(scope, aliases={}, aliases_first="select" in self._quirks.aliases_first_in)
        for item in items:
            star = item.this if isinstance(item, exp.Column) else item
            if isinstance(star, exp.Star):
                columns += self._edited(
                    star, self._star(self.name(item.args["table"]) if star is not item else "", scope), scope
                )
                continue
            named = item.args["alias"] if isinstance(item, exp.Alias) else item.unnest()
            named = named.this if isinstance(named, exp.Cast) and self._quirks.names_through_casts else named
            name = self.name(named) if isinstance(named, exp.Identifier | exp.Column) else ""
            columns.append((name, self.value(item.unalias(), scope)))
            if "select" in self._quirks.early_aliases_in:
                scope.aliases[name] = columns[-1][1]
        return columns

    def _star(self, alias: str, scope: Scope) -> list[tuple[str, str]]:
        sources = [each for each in scope.sources if alias in ("", each.alias)]
        if not sources:
            return [(REST, self._column([alias], scope))]
        shared = {} if alias else scope.shared
        columns = ((name, each.marked(value)) for each in sources for name, value in each.rows.columns)
        return [*shared.items(), *(column for column in columns if column[0] not in shared)]

    def _edited(self, star: exp.Star, columns: list[tuple[str, str]], scope: Scope) -> list[tuple[str, str]]:
        """By EXCEPT, REPLACE and the like."""
        if not (edits := self.arguments(star, scope)):
            return columns
        left_out = star.args.get("except_") or []
        if len(edits) > 1 or not left_out or any(name == REST for name, _ in columns):
            return [(REST, digest(columns, edits))]
        return [column for column in columns if column[0] not in {self.name(each) for each in left_out}]

    def _set_operation(self, node: exp.SetOperation, scope: Scope) -> Rows:
        left, right = self.rows(node.this, scope), self.rows(node.expression, scope)
        names = [name for name, _ in left.columns]
        if node.args.get("by_name") or len(names) != len(right.columns) or REST in dict(left.columns + right.columns):
            both = digest(left.columns, right.columns)
            columns = [(name, digest(both, name)) for name in (*names, REST)]
        else:
            columns = list(zip(names, map(digest, left.values, right.values), strict=True))
        compared = None if isinstance(node, exp.Union) else [value for _, value in columns]
        ending = self._ending(node, columns, replace(scope, aliases=dict(columns)), "this", "expression", "with_")
        return Rows(digest(type(node).__name__, left.shape, right.shape, compared, ending), tuple(columns), left.shown)

    def _source_rows(self, node: exp.Expr, scope: Scope) -> Rows:
        if isinstance(node.this, exp.Query) or (isinstance(node, exp.Subquery) and not node.this.args.get("joins")):
            rows = self.rows(node.this, scope)
        elif isinstance(node, exp.Subquery):  # A join in parentheses, under an alias.
            inner = scope.inner()
            rows = Rows(self.join([node.this], inner), tuple(self._star("", inner)))
        elif not isinstance(node, exp.Table) or not all(isinstance(each, exp.Identifier) for each in node.parts):
            rows = opaque(self.value([node.args.get(key) for key in _NAMING[:3]], scope))
        elif len(node.parts) > 1 and _qualified(path := list(map(self.name, node.parts)), scope.outer or scope):
            rows = opaque(digest(self._column(path, scope), self._read(node).whole))  # It may be an array.
        else:
            rows = (len(node.parts) == 1 and scope.ctes.get(self.name(node))) or self._read(node)
        own = replace(scope, sources=[Source(self._alias(node), rows, "")])
        if not (more := self.arguments(node, own, *_NAMING, "with_")):
            return rows
        return (
            opaque(digest(rows[:2], more)) if node.args.get("pivots") else rows._replace(shape=digest(rows.shape, more))
        )

    def _condition(self, join: exp.Expr, scope: Scope) -> list[object]:
        keys = []
        for name in map(self.name, join.args.get("using") or ()):
            left = scope.shared.get(name) or _bare([name], replace(scope, sources=scope.sources[:-1]))
            right = _bare([name], Scope(sources=scope.sources[-1:]))
            keys.append(digest(left, right))
            scope.shared[name] = {"RIGHT": right, "FULL": keys[-1]}.get(join.text("side").upper(), left) or name
        is_natural = join.text("method").upper() == "NATURAL"
        kind = "" if join.text("kind").upper() in ("INNER", "OUTER", "CROSS") else join.text("kind")
        others = self.arguments(join, scope, "this", "using", "kind", "hint")
        return [kind, sorted(keys), others, is_natural and self._star("", scope)]

    def _alias(self, node: exp.Expr) -> str:
        named = node.args.get("alias") or node
        return self.name(named) if isinstance(named.this, exp.Identifier) else ""

    def _listed(self, node: exp.Expr) -> list[str]:
        alias = node.args.get("alias")
        return list(map(self.name, alias.columns)) if isinstance(alias, exp.TableAlias) else []


def _qualified(path: list[str], scope: Scope) -> str | None:
    for at in reversed(range(len(path) - 1)):
        for source in (each for each in scope.sources if each.alias == path[at]):
            name, *fields = path[at + 1 :]
            value = source.rows.known(name) or (name != REST and source.rows.possible(name))
            return _field(source.marked(value or digest(source.rows.columns, name)), fields)
    return None


def _bare(path: list[str], scope: Scope) -> str | None:
    name, *fields = path
    alias = scope.aliases.get(name)
    known = [_in(each, each.rows.known(name)) for each in scope.sources]
    rows = [each.marked(digest(each.rows.columns)) for each in scope.sources if each.alias == name]
    possible = [_in(each, each.rows.possible(name)) for each in scope.sources]
    for candidates in ([alias] * scope.aliases_first, [scope.shared.get(name)], known, [alias], rows, possible):
        if found := list(filter(None, candidates)):
            return _field(digest(found) if found[1:] else found[0], fields)
    return None


def _in(source: Source, value: str | None) -> str | None:
    return value and source.marked(value)


def _field(value: str, fields: list[str]) -> str:
    return digest(value, fields) if fields else value


def _unwrapped(terms: Iterable[exp.Expr], kind: type) -> Iterator[exp.Expr]:
    """``a AND (b AND c)`` has three terms."""
    for term in (each.unnest() if isinstance(each, exp.Paren) else each for each in terms):
        yield from (
            _unwrapped(term.flatten(), kind) if type(term) is kind and isinstance(term, exp.Connector) else [term]
        )


def _with_joins(node: exp.Expr) -> list[exp.Expr]:
    """In UPDATE and DELETE, and in parentheses, the joins hang on the first table."""
    entry = node.this if isinstance(node, exp.Join) else node
    if entry is node and isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table) and not node.alias:
        return _with_joins(node.this)
    return [node, *(each for join in entry.args.get("joins") or () for each in _with_joins(join))]


def _names_itself(cte: exp.Expr) -> bool:
    tables = cte.this.find_all(exp.Table) if isinstance(cte.this.unnest(), exp.SetOperation) else ()
    return any(table.name.lower() == cte.alias.lower() and not table.db for table in tables)


def _has(item: exp.Expr, test: Callable[[exp.Expr], bool]) -> bool:
    """Outside its subqueries and windows."""
    return any(map(test, item.walk(prune=lambda node: isinstance(node, exp.Query | exp.Window))))


def _multiplies(node: exp.Expr) -> bool:
    is_named_so = isinstance(node, exp.Anonymous) and node.name.lower().endswith(_RETURNS_SETS)
    return is_named_so or isinstance(node, _MULTIPLYING)
