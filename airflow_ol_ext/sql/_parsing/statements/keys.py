"""The columns that indexes, constraints and changes of type name."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at, match, split_at_commas, step, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import NUMBER, STRING, Unreadable
from airflow_ol_ext.sql._parsing.script import Action, Mention
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._parsing.statements.columns import is_other_object
from airflow_ol_ext.sql._quirks import words

_BEFORE_LIST = (
    "KEY|UNIQUE|CHECK|INDEX|INCLUDE|EXCLUDE|AS|WHERE|BY|CLUSTERED|NONCLUSTERED|DISTINCT|SORTKEY|ALTER|MODIFY (",
    "KEY|UNIQUE|INDEX|FULLTEXT|SPATIAL|USING <name> (",
)
_BEFORE_OPERAND = words("AND OR NOT CASE WHEN THEN ELSE BETWEEN LIKE ILIKE FROM")
_NO_COLUMNS = _BEFORE_OPERAND | words("NULL TRUE FALSE IN DISTINCT ARRAY COLUMN CURRENT_DATE CURRENT_TIMESTAMP")


def read_index(clause: Clause) -> list[Action]:
    """``CREATE INDEX i ON t USING btree (a, LOWER(b)) INCLUDE (c) WHERE d``, from the index's name on."""
    if not (clause.seek("ON [ONLY|TABLE]") and clause.at("<name> [USING] [<name>] (...)")):
        return []
    table = clause.table()
    clause.until("(")
    columns = [*_operands(clause.group()), *_in_lists(clause.until("WHERE")), *_operands(clause.rest()[1:])]
    return [Mention(table, tuple(columns))]


def named_by_changes(table: exp.Table, changes: list[Clause]) -> list[Action]:
    """By the parts of an ALTER TABLE."""
    columns = [column for change in changes for column in _named_by(change.over(change.tokens))]
    return [Mention(table.copy(), tuple(columns))] if columns else []


def _named_by(change: Clause) -> Iterator[exp.Identifier]:
    yield from _in_lists(change.over(change.tokens).until("REFERENCES"))
    subject = change.over(change.tokens[1:])
    if change.at("ALTER|MODIFY") and (
        is_other_object(subject, "ALTER") or subject.at("DISTSTYLE|SORTKEY|TTL|SETTING|ORDER")
    ):
        return
    if change.accept("ALTER|MODIFY [COLUMN]", "CLEAR|COMMENT|MATERIALIZE COLUMN", "COLUMN"):
        change.accept("IF EXISTS")
        if change.at("<name>"):
            yield from _operands([change.skip()])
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
            yield exp.Identifier(this=token.text, quoted=not token.is_word)


def _is_operand(tokens: Tokens, position: int) -> bool:
    is_prefix = match(f"( {NUMBER} )", tokens, position + 1)  # MySQL's KEY (name(10))
    if key_at(tokens, position + 1) in ("(", ".", STRING) and not is_prefix:
        return False
    before = key_at(tokens, position - 1)
    return not position or before in _BEFORE_OPERAND or before in set("(,[=<>+-*/%|&~^")
