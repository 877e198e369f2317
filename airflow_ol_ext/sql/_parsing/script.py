"""The result of parsing: what each statement does, as a sqlglot tree where one fits, and the tables it names."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from sqlglot import exp

from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._parsing.trees.built_ins import to_ask_about

if TYPE_CHECKING:
    from airflow_ol_ext.sql._parsing.statements.clause import Clause

OF_SESSION = "_session_"
"""In a MySQL routine it starts the name of ``@a``, which is not the routine's own ``a``."""


class Load(NamedTuple):
    """Files are read into a table, and their fields are not named: ``COPY t FROM 's3://lake/a/'``."""

    target: exp.Table
    locations: tuple[str, ...]
    """Empty when the rows come from the client, as in ``COPY t FROM STDIN``."""
    columns: tuple[exp.Identifier, ...] = ()
    overwrite: bool = False


class Rename(NamedTuple):
    """``ALTER TABLE old RENAME TO new``, however the dialect spells it. Both names are as written."""

    old: exp.Table
    new: exp.Table


class Swap(NamedTuple):
    """Two tables trade their rows: ``SWAP WITH``, ``EXCHANGE TABLES``."""

    left: exp.Table
    right: exp.Table


class MoveRows(NamedTuple):
    """Rows pass unchanged to a table with the same columns: a partition's exchange, ``SWITCH``, ``APPEND FROM``."""

    source: exp.Table
    target: exp.Table
    attaches: bool = False
    """The source stays, as a partition of the target."""


class Refresh(NamedTuple):
    view: exp.Table


class Read(NamedTuple):
    """A query whose result stays inside the script, in a condition or a cursor: inputs, but no edges."""

    query: exp.Expr
    decides: int | None = None
    """The number of the branch whose condition it is."""


class Assign(NamedTuple):
    """Variables take the columns of a query, by position: ``SET @a = ...``, ``SELECT ... INTO a, b``, ``a := ...``.

    Names are in lower case, without ``@`` or ``:``. So is the name of the ``Parameter`` that each later use becomes.
    """

    names: tuple[str, ...]
    query: exp.Expr
    row: bool = False
    """Whether the one variable takes the whole row, as in ``FOR r IN ...``. Its field is then used as ``r.total``."""
    returned: bool = False
    """Whether the rows are those that RETURNING hands back. Their table is an input only if the values are used."""


class Record(NamedTuple):
    """A variable takes the fields of a table or a type, in their order: ``r orders%ROWTYPE``."""

    name: str
    model: exp.Table | None = None
    fields: tuple[exp.Identifier, ...] = ()
    """With neither, it takes those of whatever is put in it."""


class Shadow(NamedTuple):
    """A block or a loop has declared a variable again. Until it ends, the name stands for ``inner``."""

    name: str
    inner: str
    ends: bool = False


class RowType(NamedTuple):
    """``CREATE TYPE pair AS (a int, b int)``."""

    name: tuple["NamePart", ...]
    fields: tuple[exp.Identifier, ...]


class Mention(NamedTuple):
    """An index, a constraint, a comment or the like names a table, and moves no data."""

    table: exp.Table
    words: tuple[exp.Identifier, ...]
    """Each may be one of its columns, or else a keyword or a type."""
    columns: tuple[exp.Identifier, ...] = ()


class Unknown(NamedTuple):
    """Data may move in a way that the text does not show: ``CALL refresh_all()``."""

    reference: str
    message: str


class NamePart(NamedTuple):
    text: str
    quoted: bool = False


class TableReference(NamedTuple):
    parts: tuple[NamePart, ...]
    """The table's own name is last. The schema of T-SQL's ``db..t`` is an empty part."""
    is_routine: bool = False

    def __str__(self) -> str:
        return ".".join(part.text for part in self.parts)


class SearchPath(NamedTuple):
    """What ``USE`` and ``SET search_path`` have said so far."""

    database: NamePart | None = None
    """The first part of a three-part name. MySQL's and Hive's databases are schemas here."""
    schemas: tuple[NamePart, ...] = ()

    def candidates(self, parts: tuple[NamePart, ...]) -> list[tuple[NamePart, ...]]:
        """The names that `parts` may stand for, in the order in which the database tries them."""
        names = [parts]
        if len(parts) == 1 and self.schemas:
            names = [(schema, *parts) for schema in self.schemas]
        if self.database is None or len(names[0]) > 2:
            return names
        return [(self.database, *name) if len(name) == 2 else (self.database, NamePart(""), *name) for name in names]


class Return(NamedTuple):
    """A function's value, or some of its rows. With no query, those that its OUT parameters hold."""

    query: exp.Expr | None
    is_rows: bool = False
    goes_on: bool = False
    """As after RETURN NEXT. Otherwise the body ends."""


class Call(NamedTuple):
    """``CALL p(1)``, ``EXEC p @a = 1``, or PL/SQL's bare ``p(1)``."""

    name: tuple[NamePart, ...]
    arguments: exp.Tuple
    into: exp.Insert | None = None
    """The INSERT that takes the rows which it selects. It has no query."""
    status: tuple[str, ...] = ()
    """The variable, if any, that takes what its RETURN gives."""


class Execute(NamedTuple):
    """Dynamic SQL, whose text is an expression."""

    word: str
    text: exp.Expr
    arguments: exp.Tuple
    into: Assign | Return | exp.Insert | None = None
    """What takes the rows of its last query, in place of its own query."""


class Parameter(NamedTuple):
    name: str
    """Empty where it goes by its number alone."""
    type: str = ""
    is_out: bool = False
    is_passed: bool = True
    """False for a function's OUT parameter, which is a column of its result."""
    default: exp.Expr | None = None
    is_variadic: bool = False
    is_table: bool = False


class Trigger(NamedTuple):
    table: tuple[NamePart, ...]
    timing: str
    """BEFORE, AFTER or INSTEAD."""
    events: frozenset[str]
    columns: tuple[NamePart, ...]
    """Those of ``UPDATE OF``."""
    rows: tuple[str, str]
    """What it calls the new row and the old one."""
    tables: tuple[str, str]
    """The same for all the rows that the statement changed."""


class Define(NamedTuple):
    """A routine, a package or a trigger comes into being. Its body is read only when something reaches it."""

    kind: str
    name: tuple[NamePart, ...]
    text: str
    whole: "Clause"
    """All its tokens, at its name, with the variables that are in scope there."""
    parameters: tuple[Parameter, ...] = ()
    columns: tuple[NamePart, ...] = ()
    """Those of the rows that it returns, where it declares them."""
    returns: tuple[NamePart, ...] = ()
    """The name of the type that it returns, which may be a table's."""
    trigger: Trigger | None = None

    @property
    def is_for_triggers(self) -> bool:
        return [part.text.lower() for part in self.returns] == ["trigger"]


class Policy(NamedTuple):
    """CREATE POLICY, or an ALTER POLICY that replaces some of its tests. Each test is a SELECT of the condition."""

    name: str
    table: exp.Table
    command: str
    using: exp.Expr | None
    check: exp.Expr | None


class Synonym(NamedTuple):
    name: exp.Table
    target: exp.Table


class Switch(NamedTuple):
    """A routine or a trigger is dropped, or a trigger is disabled or enabled."""

    kind: str
    name: tuple[NamePart, ...]
    """Empty for all the triggers of ``table``."""
    table: exp.Table | None = None
    is_on: bool = False


class Open(NamedTuple):
    """Stands for any use of something that a database keeps, to show what that does by itself."""

    definition: Definition


Action = (
    exp.Expr | Load | Rename | Swap | MoveRows | Refresh | Read | Assign | Mention | Unknown
    | Return | Call | Execute | Define | Synonym | Switch | Open | Record | RowType | Policy | Shadow
)  # fmt: skip


def name_parts(table: exp.Table) -> tuple[NamePart, ...]:
    """The parts of a table's name; none if it is a function, a file, a stage or a variable."""
    parts = table.parts
    if not all(isinstance(part, exp.Identifier) for part in parts):
        return ()
    names = [NamePart(part.name, bool(part.args.get("quoted"))) for part in parts]
    if table.args.get("catalog") and not table.args.get("db"):
        names.insert(1, NamePart(""))
    return tuple(names)


def may_be_users(node: exp.Expr) -> TypeGuard[exp.Func]:
    """Whether it calls a function that sqlglot does not know, or one in a schema."""
    if type(node) is exp.Anonymous:
        return bool(called_name(node))
    return isinstance(node.parent, exp.Dot | exp.Table) and isinstance(node, exp.Func) and len(called_name(node)) > 1


def called_name(call: exp.Func) -> tuple[NamePart, ...]:
    """A function's name, with all that qualifies it. BigQuery may have several parts in one pair of quotes."""
    user, own = call.parent, call.this if isinstance(call, exp.Anonymous) else call.sql_name()
    own = own if isinstance(own, exp.Identifier) else exp.Identifier(this=own)
    before: list[exp.Expr] = []
    if isinstance(user, exp.Dot) and user.expression is call:
        before = [*user.this.flatten(unnest=False)] if isinstance(user.this, exp.Dot) else [user.this]
    elif isinstance(user, exp.Table):
        before = [part for key in ("catalog", "db") if (part := user.args.get(key))]
    if not all(isinstance(part, exp.Identifier) for part in before):
        return ()
    return tuple(NamePart(text, bool(p.args.get("quoted"))) for p in (*before, own) for text in p.name.split("."))


def _references_in(tree: exp.Expr, search_path: SearchPath) -> Iterator[TableReference]:
    pending: list[tuple[exp.Expr, frozenset[str]]] = [(tree, frozenset())]
    while pending:
        node, ctes = pending.pop()
        if isinstance(node, exp.Table) and (parts := name_parts(node)):
            name = parts[-1].text
            if not name.startswith(("#", "@")) and (len(parts) > 1 or name.lower() not in ctes or _is_target(node)):
                yield from map(TableReference, search_path.candidates(parts))
        elif may_be_users(node):
            yield from _routine_references(called_name(node), search_path)
        pending.extend(reversed(list(_children(node, ctes))))


def _routine_references(name: tuple[NamePart, ...], search_path: SearchPath) -> Iterator[TableReference]:
    return (TableReference(parts, is_routine=True) for parts in search_path.candidates(name))


def _children(node: exp.Expr, ctes: frozenset[str]) -> Iterator[tuple[exp.Expr, frozenset[str]]]:
    """Each child with the CTEs that it sees. Unless recursive, a CTE reads the table that it is named after."""
    clause = node.args.get("with_")
    if isinstance(clause, exp.With):
        for cte in clause.expressions:
            with_this = ctes | {cte.alias.lower()}
            yield cte, with_this if clause.args.get("recursive") else ctes
            ctes = with_this
    yield from ((child, ctes) for child in node.iter_expressions() if child is not clause)


def _is_target(table: exp.Table) -> bool:
    parent = table.parent.parent if isinstance(table.parent, exp.Schema) else table.parent
    return isinstance(parent, exp.Insert | exp.Update | exp.Delete | exp.Merge | exp.Into) and table.arg_key == "this"


class Branch(NamedTuple):
    """One arm of an IF or a CASE, a handler, or the body of a loop."""

    number: int
    is_loop: bool = False
    if_there: frozenset[str] = frozenset()
    """The lower-case words of a condition that only asks whether a table exists."""
    follows: tuple[int, ...] = ()
    """The numbers of the earlier arms, none of which was taken if this one is."""


Branches = tuple[Branch, ...]
"""From the outermost."""


class Statement(NamedTuple):
    number: int
    """Its place in the script, from 0."""
    line: int
    """Counted from 1, in the string that holds the statement."""
    text: str
    actions: tuple[Action, ...] = ()
    """Empty if the statement moves no data, or has an error. ``DROP TABLE a, b`` has two."""
    error: str | None = None
    runs: bool = True
    """False in the body of a procedure, which is only being defined."""
    heads_procedure: bool = False
    """True for the ``CREATE PROCEDURE p`` that comes before such a body."""
    branches: Branches = ()
    script: int = 0
    """Which of the strings holds it, when several were given."""
    search_path: SearchPath = SearchPath()
    may_not_hold: bool = False
    """The script may succeed though this statement was skipped or undone, as when a handler catches its error."""
    session: int = 0
    """Each has temporary tables and variables of its own."""
    within: str = ""
    """Where it stands, if in a definition that the script reached: ``line 3 of shop.load``."""

    @property
    def conditional(self) -> bool:
        """True in a branch, a loop or a handler, where it may not be reached."""
        return bool(self.branches)


class Script(NamedTuple):
    statements: tuple[Statement, ...]
    dialect: str | None
    """sqlglot's name for it, whichever alias was given."""
    resembles: str | None = None
    """With no dialect given: the one that its text shows signs of."""
    is_in_memory: bool = False
    """Its database ends with the process, so the tables that it makes there are temporary."""

    @property
    def tables(self) -> tuple[TableReference, ...]:
        """Every name that a catalog may have to be asked about, routines' too, once each, in order of appearance."""
        return tuple(dict.fromkeys(references_of(self.statements, self.dialect)))


def references_of(statements: Iterable[Statement], dialect: str | None) -> Iterator[TableReference]:
    for statement in statements:
        for name in to_ask_about(statement.text, dialect) if statement.actions else ():
            yield from _routine_references((NamePart(name),), statement.search_path)
        for action in statement.actions:
            if isinstance(action, Call):
                yield from _routine_references(action.name, statement.search_path)
            for tree in action if isinstance(action, tuple) else [action]:
                if isinstance(tree, exp.Expr):
                    yield from _references_in(tree, statement.search_path)
