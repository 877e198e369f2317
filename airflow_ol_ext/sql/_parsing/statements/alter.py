"""ALTER, RENAME, EXCHANGE, DROP and TRUNCATE."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import added_tokens
from airflow_ol_ext.sql._parsing.script import Action, Load, MoveRows, Refresh, Rename, Swap, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, written_name
from airflow_ol_ext.sql._parsing.statements.columns import read_column_changes
from airflow_ol_ext.sql._parsing.statements.create import read_create
from airflow_ol_ext.sql._parsing.statements.keys import named_by_changes, referenced
from airflow_ol_ext.sql._parsing.statements.objects import Head
from airflow_ol_ext.sql._parsing.statements.switches import read_switch

_DEFINITION = "AS SELECT|SEL|WITH|("


def read_alter(clause: Clause, head: Head) -> list[Action]:
    """The clause is at the name."""
    if head.kind == "VIEW" and clause.has(_DEFINITION):
        return read_create(clause, head)
    if clause.at("ALL IN TABLESPACE"):
        return []
    clause.accept("IF EXISTS")
    clause.accept("ONLY")
    name = clause.position
    table = clause.table()
    name_tokens = clause.tokens[name : clause.position]
    clause.accept("*")
    clause.accept("ON CLUSTER <any>")
    if clause.done:
        raise clause.error("the statement ends too early")
    if clause.accept("UPDATE"):  # ClickHouse's mutations
        return [
            clause.tree(
                [
                    *added_tokens("UPDATE", clause.tokens[0]),
                    *name_tokens,
                    *added_tokens("SET", name_tokens[-1]),
                    *clause.rest(),
                ]
            )
        ]
    if clause.at("DELETE WHERE"):
        return [clause.tree([clause.skip(), *added_tokens("FROM", clause.tokens[0]), *name_tokens, *clause.rest()])]
    if clause.at("EXECUTE OPTIMIZE|EXPIRE_SNAPSHOTS|REMOVE_ORPHAN_FILES"):  # Trino's upkeep
        return []
    if clause.accept("MODIFY QUERY"):
        view = exp.Create(this=table, kind="VIEW", replace=True, expression=clause.query(clause.rest()))
        view.meta["keeps_rows"] = True
        return [view]
    if clause.at("REFRESH|REBUILD <end>") and head.modifiers & {"MATERIALIZED", "DYNAMIC"}:
        return [Refresh(table)]
    return _between_tables(clause, table) or _changes(clause, table, head)


def _between_tables(clause: Clause, table: exp.Table) -> list[Action]:
    if clause.accept("SWAP WITH"):
        return [Swap(table, clause.table())]
    if clause.accept("SET SCHEMA"):
        return [_moved(table, clause.identifier())]
    if clause.accept("EXCHANGE PARTITION|SUBPARTITION ... WITH"):
        clause.accept("TABLE")
        return [MoveRows(clause.table(), table)]
    if clause.at("ATTACH PARTITION <name> FOR|DEFAULT"):
        clause.accept("ATTACH PARTITION")
        return [MoveRows(clause.table(), table, attaches=True)]
    if clause.accept("APPEND FROM", "ATTACH|REPLACE PARTITION|PART ... FROM", "ATTACH PARTITION", "CONVERT TABLE"):
        return (
            [MoveRows(clause.table(), table)] if clause.at("<name> <end>|FOR|DEFAULT|TO|IGNOREEXTRA|FILLTARGET") else []
        )
    if clause.accept("SWITCH ... TO", "MOVE PARTITION ... TABLE", "CONVERT PARTITION ... TABLE"):
        return [MoveRows(table, clause.table())]
    return []


def _changes(clause: Clause, table: exp.Table, head: Head) -> list[Action]:
    items = [clause.over(item) for item in split_at_commas(clause.rest())]
    renames = [item for item in items if item.at("RENAME [TO|AS] <name> <end>", "RENAME TO")]
    others = [item for item in items if item not in renames]
    actions: list[Action] = []
    if others or not renames:
        actions.append(exp.Alter(this=table.copy(), kind=head.kind, actions=read_column_changes(others)))
        actions += [*named_by_changes(table, others), *referenced(clause)]
        actions += [action for item in others for action in read_switch(clause.over(item.tokens), table)]
    for item in renames:
        item.accept("RENAME [TO|AS]")
        actions.append(Rename(table, item.table()))
    return actions


def read_rename(clause: Clause) -> list[Action]:
    """``RENAME TABLE a TO b, c TO d``, and Oracle's ``RENAME a TO b``."""
    clause.skip()
    if clause.at("USER|DATABASE|DICTIONARY|INDEX|COLUMN|MACRO|PROCEDURE|FUNCTION|TRIGGER <any> <any> <any>"):
        return []
    clause.accept("TABLE|TABLES|VIEW", "OBJECT [:] [:]")
    clause.accept("IF EXISTS")
    renames: list[Action] = []
    while not renames or clause.accept(","):
        old = clause.table()
        clause.expect("TO|AS", "TO")
        renames.append(Rename(old, clause.table()))
    return renames


def read_transfer(clause: Clause) -> list[Action]:
    """T-SQL's ``ALTER SCHEMA archive TRANSFER dbo.orders``, from the schema's name on."""
    schema = clause.identifier()
    clause.accept("TRANSFER OBJECT : :", "TRANSFER")
    return [] if clause.at("<name> :") else [_moved(clause.table(), schema)]


def _moved(table: exp.Table, schema: exp.Identifier) -> Rename:
    moved = table.copy()
    moved.set("db", schema)
    return Rename(table, moved)


def read_exchange(clause: Clause) -> list[Action]:
    clause.expect("EXCHANGE TABLES|DICTIONARIES", "EXCHANGE TABLES")
    left = clause.table()
    clause.expect("AND")
    return [Swap(left, clause.table())]


def read_drop(clause: Clause, head: Head) -> list[Action]:
    exists = bool(clause.accept("IF EXISTS"))
    tables = clause.tables()
    _expect_only_options(clause)
    temporary = bool(head.modifiers & {"TEMP", "TEMPORARY"})
    return [exp.Drop(this=table, kind=head.kind, exists=exists, temporary=temporary) for table in tables]


def read_truncate(clause: Clause) -> list[Action]:
    clause.skip()
    if clause.accept("DATABASE", "ALL TABLES FROM"):
        return [Unknown(written_name(clause.table()), "is emptied, and the script does not show its tables")]
    clause.accept("[TEMPORARY] TABLE", "MATERIALIZED VIEW")
    clause.accept("IF EXISTS")
    tables = clause.tables()
    is_partial = clause.at("PARTITION", "WITH ( PARTITIONS")
    _expect_only_options(clause)
    return [exp.TruncateTable(expressions=tables, partition=exp.Partition(expressions=[]) if is_partial else None)]


def read_restore(clause: Clause) -> list[Action]:
    """``UNDROP TABLE t``, ``RESTORE TABLE t TO VERSION AS OF 3`` and ``FLASHBACK TABLE t`` bring back its own rows."""
    verb = clause.skip()
    if not clause.accept("[DYNAMIC|ICEBERG] TABLE") and not clause.at("<name> [TO] VERSION|TIMESTAMP"):
        return [Unknown(verb.key, "brings back tables that the script does not show")]
    return [Load(table, (), overwrite=True) for table in clause.tables()]


def _expect_only_options(clause: Clause) -> None:
    """A forgotten semicolon must not hide the next statement."""
    if clause.seek("SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|TRUNCATE|ALTER|TABLE"):
        clause.position -= 1
        raise clause.error("expected the end of the statement")
