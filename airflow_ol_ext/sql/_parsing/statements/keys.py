"""The tables and columns that indexes, constraints, changes of type, comments, grants and upkeep name."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at, match, split_at_commas, step, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import NUMBER, STRING, Token, Unreadable
from airflow_ol_ext.sql._parsing.script import Action, Mention, name_parts
from airflow_ol_ext.sql._parsing.statements.clause import Clause, table_of
from airflow_ol_ext.sql._parsing.statements.columns import is_other_object
from airflow_ol_ext.sql._quirks import words

_BEFORE_LIST = (
    "KEY|UNIQUE|CHECK|INDEX|INCLUDE|EXCLUDE|AS|WHERE|BY|CLUSTERED|NONCLUSTERED|DISTINCT|SORTKEY|ALTER|MODIFY (",
    "KEY|UNIQUE|INDEX|FULLTEXT|SPATIAL|USING <name> (",
)
_BEFORE_OPERAND = words("AND OR NOT CASE WHEN THEN ELSE BETWEEN LIKE ILIKE FROM")
_NO_COLUMNS = _BEFORE_OPERAND | words("NULL TRUE FALSE IN DISTINCT ARRAY COLUMN CURRENT_DATE CURRENT_TIMESTAMP")
_BEFORE_TABLES = (
    "COMMENT ON [MATERIALIZED|FOREIGN] TABLE|VIEW",
    "GRANT|REVOKE ... ON [MATERIALIZED|DYNAMIC|EXTERNAL] TABLE|VIEW",
    "GRANT|REVOKE SELECT|INSERT|UPDATE|DELETE|ALL ... ON",
    "ANALYZE|ANALYSE [(...)] [VERBOSE|LOCAL|COMPRESSION] [TABLE]",
    "VACUUM [(...)] [FULL|SORT|DELETE|REINDEX] [ONLY] [FREEZE] [VERBOSE] [ANALYZE|ANALYSE]",
    "OPTIMIZE [LOCAL] [TABLE]",
    "REINDEX|CHECK|REPAIR [(...)] TABLE [CONCURRENTLY]",
    "LOCK TABLE|TABLES [ONLY]",
    "MSCK REPAIR TABLE",
)
_AFTER_TABLE = "<end>|,|TO|FROM|IS|IN|COMPUTE|RETAIN|ZORDER|WHERE|PARTITION|FINAL|READ|WRITE|PREDICATE|NOWAIT"
_NO_TABLES = words("MAIN TEMP TABLES INDEX DATABASE SCHEMA DELTA INTO SELECT")
_AFTER_COLUMN = words("ASC DESC NULLS IS IN NOT LIKE BETWEEN = < > <= >= <> != ! TYPE SET DROP")


def read_upkeep(clause: Clause) -> list[Action]:
    """``GRANT SELECT ON t``, ``ANALYZE t (a)`` and ``COMMENT ON COLUMN t.a`` fail without what they name."""
    if clause.accept("COMMENT ON COLUMN"):
        return read_column(clause) if clause.at("<name> IS") else []
    found: list[Mention] = []
    may_be_database = clause.syntax.name == "teradata" and not clause.has(". <any>")
    goes_on = clause.accept(*_BEFORE_TABLES) and not may_be_database
    while goes_on and clause.at(f"<name> [(...)] {_AFTER_TABLE}") and clause.key not in _NO_TABLES:
        with suppress(Unreadable):
            found.append(Mention(clause.table(), (), clause.column_list()))
        goes_on = bool(clause.accept(","))
    return [each for each in found if name_parts(each.table)]


def read_column(clause: Clause) -> list[Action]:
    """``orders.price``."""
    parts = clause.dotted_name()
    is_named = len(parts) > 1 and all(isinstance(each, exp.Identifier) for each in parts)
    return [Mention(table_of(parts[:-1]), (), (cast(exp.Identifier, parts[-1]),))] if is_named else []


def read_index(clause: Clause) -> list[Action]:
    """``CREATE INDEX i ON t USING btree (a, LOWER(b)) INCLUDE (c) WHERE d``, from the index's name on."""
    if not (clause.seek("ON [ONLY|TABLE]") and clause.at("<name> [USING] [<name>] (...)")):
        return []
    table = clause.table()
    clause.until("(")
    columns = [*_operands(clause.group()), *_in_lists(clause.until("WHERE")), *_operands(clause.until("WITH|ON")[1:])]
    return [_mention(table, columns)]


def named_by_changes(table: exp.Table, changes: list[Clause]) -> list[Action]:
    """By the parts of an ALTER TABLE."""
    columns = [column for change in changes for column in _named_by(change.over(change.tokens))]
    return [_mention(table.copy(), columns)] if columns else []


def _mention(table: exp.Table, names: list[exp.Identifier]) -> Mention:
    return Mention(table, tuple(names), tuple(name for name in names if name.meta["is_column"]))


def _named_by(change: Clause) -> Iterator[exp.Identifier]:
    yield from _in_lists(change.over(change.tokens).until("REFERENCES"))
    subject = change.over(change.tokens[1:])
    if change.at("ALTER|MODIFY") and (
        is_other_object(subject, "ALTER") or subject.at("DISTSTYLE|SORTKEY|TTL|SETTING|ORDER")
    ):
        return
    if change.accept("ALTER|MODIFY [COLUMN]", "CLEAR|COMMENT|MATERIALIZE COLUMN", "COLUMN"):
        if not change.accept("IF EXISTS") and change.at("<name>"):
            is_column = change.tokens[change.position - 1].key == "COLUMN" or change.at("<name> TYPE|SET|DROP")
            yield from (_name(token, is_column) for token in [change.skip()] if token.key not in _NO_COLUMNS)
        if change.seek("USING"):
            yield from _operands(change.rest())
    elif change.seek("AFTER") and change.at("<name> <end>"):
        yield from _operands(change.rest())


def referenced(clause: Clause) -> list[Action]:
    """The ``u (a)`` of each ``REFERENCES u (a)``."""
    found: list[Action] = []
    for position, token in enumerate(clause.tokens):
        if token.key == "REFERENCES" and match("<name> (...)", clause.tokens, position + 1):
            parent = clause.over(clause.tokens)
            parent.position = position + 1
            with suppress(Unreadable):
                found.append(Mention(parent.table(), parent.column_list()))
    return found


def _in_lists(tokens: Tokens) -> Iterator[exp.Identifier]:
    ends = {match(pattern, tokens, position) for position in top_level(tokens) for pattern in _BEFORE_LIST}
    for end in sorted(filter(None, ends)):
        for item in split_at_commas(tokens[end : step(tokens, end - 1) - 1]):
            yield from _operands(item)


def _operands(tokens: Tokens) -> Iterator[exp.Identifier]:
    """The names that stand where a value may. sqlglot cannot read most lists of keys, for their many options."""
    for position, token in enumerate(tokens):
        if token.is_name and token.key not in _NO_COLUMNS and _is_operand(tokens, position):
            yield _name(token, _is_column(tokens, position))


def _name(token: Token, is_column: bool) -> exp.Identifier:
    name = exp.Identifier(this=token.text, quoted=not token.is_word)
    name.meta["is_column"] = is_column
    return name


def _is_column(tokens: Tokens, position: int) -> bool:
    """And no type or unit: it is a whole key, a function's only argument, or is compared."""
    before, after = (key_at(tokens, at) if 0 <= at < len(tokens) else "" for at in (position - 1, position + 1))
    is_key = {before, after} <= {"", ","} and position in top_level(tokens)
    return is_key or (before, after) == ("(", ")") or after in _AFTER_COLUMN


def _is_operand(tokens: Tokens, position: int) -> bool:
    is_prefix = match(f"( {NUMBER} )", tokens, position + 1)  # MySQL's KEY (name(10))
    if key_at(tokens, position + 1) in ("(", ".", STRING) and not is_prefix:
        return False
    before = key_at(tokens, position - 1)
    return not position or before in _BEFORE_OPERAND or before in set("(,[=<>+-*/%|&~^")
