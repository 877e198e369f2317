"""Column definitions, in CREATE TABLE and ALTER TABLE."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at
from airflow_ol_ext.sql._parsing.lexing.tokens import Unreadable, added_tokens
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._quirks import words

# INDEX, KEY and the like are also fair names for columns, so what follows them decides.
_NOT_A_COLUMN = (
    "CONSTRAINT <any> <any>",
    "PRIMARY|FOREIGN KEY",
    "UNIQUE|FULLTEXT|SPATIAL KEY|INDEX|CLUSTERED|NONCLUSTERED|NULLS|(",
    "CHECK|INDEX|KEY|EXCLUDE|PROJECTION (",
    "EXCLUDE USING",
    "PERIOD|WATERMARK FOR",
    "SUPPLEMENTAL LOG",
    "INDEX <name> ... TYPE|CLUSTERED|NONCLUSTERED|USING",
    "PROJECTION <name> ( SELECT",
)
_TYPES_THAT_TAKE_NAMES = "ARRAY|MAP|ROW|TUPLE|NESTED|STRUCT|NULLABLE|LOWCARDINALITY|VARCHAR|NVARCHAR|VARBINARY"
_INDEX = "INDEX|KEY|UNIQUE|FULLTEXT|SPATIAL <name> ( <name>"
# sqlglot knows few of these words.
_KINDS = (
    ("hidden", "INVISIBLE|MATERIALIZED|EPHEMERAL"),
    ("hidden", "START|END HIDDEN"),
    ("hidden", "ALIAS <any>"),
    ("generated", "IDENTITY|AUTOINCREMENT|AUTO_INCREMENT|AS"),
)

_COMPUTED = ("AS", "MATERIALIZED|ALIAS")
_AFTER_COMPUTED = (
    "IDENTITY|ROW|STORED|VIRTUAL|PERSISTED|PERSISTENT|NOT|NULL|COMMENT|UNIQUE|PRIMARY|CONSTRAINT|CHECK|CODEC"
)
_OTHER_OBJECTS = (
    "CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|ALL|DEFAULT",
    "DATA METRIC",
    "SEARCH OPTIMIZATION|INDEX",
    "PERIOD FOR|SYSTEM_TIME",
    "SYSTEM VERSIONING",
    "SUPPLEMENTAL LOG",
    "ROW ACCESS|FILTER|DELETION",
    "CLUSTERING KEY|BY|(",
    "UNUSED COLUMNS",
    "DETACHED PART|PARTITION",
    "PART <string>",
    "<name> [<name>] POLICY",
)
_OBJECT_OR_COLUMN = "INDEX|KEY|PARTITION|PARTITIONS|SUBPARTITION|PROJECTION|STATISTICS"
_AFTER_COLUMN = "<any> <end>|CASCADE|RESTRICT|TO|TYPE|SET|DROP"
_TYPES = frozenset(exp.DataType.Type.__members__) | words(
    "BOOL BYTEA BYTES CHARACTER CLOB FLOAT64 INT4 INT8 INT64 INTEGER NUMBER NUMERIC NVARCHAR2 REAL STRING VARCHAR2"
)
_OTHER_VERBS = "ALTER|MODIFY|SET|UNSET|RESET|ENABLE|DISABLE|OWNER|ALGORITHM|LOCK|ENGINE|COMMENT|CONVERT|AUTO_INCREMENT"


def column_definitions(clause: Clause) -> list[exp.Expr]:
    """Pass the parentheses of a CREATE TABLE. Keys, checks and indexes are left out."""
    definitions: list[exp.Expr] = []
    for item in _outside_angle_brackets(clause.items()):
        if item.at("LIKE <name>"):
            item.skip()
            definitions.append(exp.LikeProperty(this=item.table()))
        elif item.at("<parameter>"):  # A shell's variable may stand for any number of columns.
            definitions.append(exp.Placeholder())
        elif is_column(item):
            definitions.append(column_definition(item))
    return definitions


def is_column(item: Clause) -> bool:
    return not item.at(*_NOT_A_COLUMN) and not (item.at(_INDEX) and not item.at(f"<any> {_TYPES_THAT_TAKE_NAMES}"))


def column_definition(item: Clause) -> exp.Expr:
    """With its type and constraints if sqlglot knows them, else with its type, else just its name."""
    name = item.identifier()
    if item.done:
        return name
    details = item.rest()
    parsed = (_parse_definition(item, each) for each in (details, item.over(details).accept("<name> [(...)]")))
    definition = next(filter(None, parsed), None) or exp.ColumnDef()
    definition.set("this", name)
    own_words = item.over(item.over(details).until("REFERENCES"))
    definition.meta["kind"] = next((kind for kind, sign in _KINDS if own_words.has(sign)), None)
    if any(map(own_words.seek, _COMPUTED)) and (computed := own_words.until(_AFTER_COMPUTED)):
        definition.meta["computed"] = item.context.source.between(computed[0], computed[-1])
    return definition


def _parse_definition(item: Clause, details: Tokens) -> exp.ColumnDef | None:
    if not details:
        return None
    try:
        tree = item.context.grammar.parse(
            [*added_tokens("CREATE TABLE T ( C", details[0]), *details, *added_tokens(")", details[-1])]
        )
    except Unreadable:
        return None
    definition = tree.find(exp.ColumnDef)
    return definition.pop() if definition else None


def _outside_angle_brackets(items: list[Clause]) -> list[Clause]:
    """Put ``tags MAP<STRING, INT>`` together again, after it was split at its comma."""
    joined: list[Clause] = []
    depth = 0
    for item in items:
        if depth:
            joined[-1].tokens = [*joined[-1].tokens, *added_tokens(",", item.tokens[0]), *item.tokens]
        else:
            joined.append(item)
        previous = ""
        for token in item.tokens:
            depth += token.key == "<" and previous in ("ARRAY", "MAP", "STRUCT", "UNIONTYPE", "RANGE", "TABLE")
            depth -= token.key == ">" and depth > 0
            previous = token.key
    return joined


def read_column_changes(items: list[Clause]) -> list[exp.Expr]:
    """The parts of an ALTER TABLE that change which columns it has, or their types."""
    changes: list[exp.Expr] = []
    verb = ""
    for item in items:
        changes += _retyped(item.over(item.tokens))
        # In `ADD a INT, b INT`, the verb goes on.
        if item.at("ADD|DROP|RENAME|CHANGE") or verb not in ("ADD", "DROP") or _has_other_verb(item):
            verb = item.skip().key
        says_column = bool(item.accept("COLUMN|COLUMNS"))
        exists = bool(item.accept("IF [NOT] EXISTS"))
        if item.done or (not says_column and is_other_object(item, verb)):
            verb = ""
        elif verb == "ADD":
            changes += _added(item)
        elif verb == "DROP":
            names = item.column_list() or (item.identifier(),)
            changes += [exp.Drop(this=exp.Column(this=name), kind="COLUMN", exists=exists) for name in names]
        elif verb in ("RENAME", "CHANGE") and item.at(
            "<name> TO <name>" if verb == "RENAME" else "<name> <name> <name>"
        ):
            changes += _renamed(item)
    return changes


def _retyped(item: Clause) -> list[exp.Expr]:
    if not item.accept("ALTER|MODIFY [COLUMN]") or not item.at("<name> <name>"):
        return []
    name = item.skip()
    is_typed = item.accept("[SET] [DATA] TYPE") or item.key in _TYPES
    return [exp.AlterColumn(this=column_definition(item.over([name, *item.until("USING")])))] if is_typed else []


def _has_other_verb(item: Clause) -> bool:
    """``COMMENT 'a'`` has, but not the last of ``ADD a INT, comment TEXT`` or of ``DROP COLUMN a, owner``."""
    return item.at("ALTER|MODIFY|SET") or (item.at(_OTHER_VERBS) and not (item.at("<any> <end>") or _is_typed(item)))


def is_other_object(item: Clause, verb: str) -> bool:
    """After a verb of ALTER TABLE without the word COLUMN: ``DROP DATA METRIC ...``, but not ``DROP data``."""
    if item.at(*_OTHER_OBJECTS):
        return True
    if item.at(_AFTER_COLUMN):
        return False
    if verb == "DROP":
        return item.at("<name> <name>|<string>|<number>|(")
    return item.at(_OBJECT_OR_COLUMN) and (verb == "RENAME" or not _is_typed(item))


def _is_typed(item: Clause) -> bool:
    return key_at(item.tokens, item.position + 1) in _TYPES


def _added(item: Clause) -> list[exp.Expr]:
    if item.key == "(":
        return column_definitions(item)
    return [column_definition(item)] if is_column(item) and not item.at("<name> .") else []


def _renamed(item: Clause) -> list[exp.Expr]:
    old = item.identifier()
    item.accept("TO")
    if item.key in (".", "TYPE", "SET", "DROP"):
        return []
    return [exp.RenameColumn(this=exp.Column(this=old), to=exp.Column(this=item.identifier()))]
