"""Statements that begin and end transactions, and what a ROLLBACK undoes of a script or of a transfer."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from airflow_ol_ext.lineage.sql_text import on_one_line
from airflow_ol_ext.lineage.steps import UNDONE, Receipt

_FIRST_WORD = re.compile(r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*(?:BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVE|RELEASE)")
_NAME = r"""(?P<name>\w+|"[^"]+"|`[^`]+`|\[[^]]+])"""
_NOUN = r"(?: (?:WORK|TRANSACTION|TRAN))?"
_FORMS: dict["_Does", str] = {
    "begin": r"(?:BEGIN|START TRANSACTION)(?: (?:WORK|TRANSACTION|TRAN|DEFERRED|IMMEDIATE|EXCLUSIVE|ISOLATION|READ|WITH)\b[\w ,]*)?",  # noqa: E501
    "commit": rf"(?:COMMIT{_NOUN}(?: [\w ]+)?|END(?: WORK| TRANSACTION))",
    "rollback": rf"(?:ROLLBACK|ABORT){_NOUN}(?: AND (?:NO )?CHAIN)?",
    "rollback to": rf"ROLLBACK{_NOUN}(?: TO(?: SAVEPOINT)?)? {_NAME}",
    "savepoint": rf"(?:SAVEPOINT|SAVE TRAN(?:SACTION)?) {_NAME}",
    "release": rf"RELEASE(?: SAVEPOINT)? {_NAME}",
}
DEFINING = (
    r"(?:(?:CREATE|DROP)(?!\s+TEMPORARY)|ALTER(?!\s+SESSION)|TRUNCATE|RENAME|GRANT|REVOKE|COMMENT|ANALYZE|OPTIMIZE"
    r"|REPAIR|FLUSH|UNDROP|(?:UN)?LOCK\s+TABLES)\b"
)
DEFINING_COMMITS = frozenset({"mysql", "oracle", "snowflake"})
"""There, DDL commits all that came before it, and cannot be rolled back."""

_Does = Literal["begin", "commit", "rollback", "savepoint", "release", "rollback to"]


class Control(NamedTuple):
    does: _Does
    name: str = ""


def control_in(text: str, dialect: str | None) -> Control | None:
    """
    >>> control_in("rollback to savepoint Step_1;", "postgres")
    Control(does='rollback to', name='step_1')
    """
    if len(text) > 500 or not _FIRST_WORD.match(text):
        return None
    line = on_one_line(text)
    if line.upper() == "END" and dialect in ("postgres", "redshift", "sqlite"):
        return Control("commit")
    for does, form in _FORMS.items():
        if found := re.fullmatch(form, line, re.IGNORECASE):
            return Control(does, found.groupdict().get("name", "").strip('"`[]').lower())
    return None


def _may_commit(text: str, dialect: str | None) -> bool:
    form = (
        rf"{DEFINING}|CALL\b"
        if dialect in DEFINING_COMMITS
        else r"(?:TRUNCATE|CALL)\b"
        if dialect == "redshift"
        else ""
    )
    return bool(form and re.match(form, text, re.IGNORECASE))


def rolled_back(statements: Iterable[tuple[int, str, bool]], dialect: str | None) -> set[int]:
    """Of each statement's number, text and whether it is conditional: those between a BEGIN and a sure ROLLBACK."""
    undone: set[int] = set()
    waiting: list[int] | None = None
    savepoints: dict[str, int] = {}
    for number, text, is_conditional in statements:
        control = control_in(text, dialect)
        if control is None:
            if _may_commit(text, dialect):
                waiting = None
            elif waiting is not None:
                waiting.append(number)
        elif is_conditional or control.does == "commit" or (control.does == "begin" and waiting):
            waiting = None
        elif control.does == "begin":
            waiting, savepoints = [], {}
        elif waiting is not None and control.does == "savepoint":
            savepoints[control.name] = len(waiting)
        elif waiting is not None and control.does != "release":
            since = savepoints.get(control.name, len(waiting)) if control.name else 0
            undone.update(waiting[since:])
            waiting = waiting[:since] if control.name else None
    return undone


def was_never_filled(table: str, receipts: Sequence[Receipt]) -> bool:
    """Whether a driver was sent rows for the table, and kept none of them."""
    name = re.escape(table.rpartition(".")[2].strip('"`[]'))
    filling = re.compile(rf"(?is)\b(?:INSERT|REPLACE|UPSERT|MERGE|COPY|LOAD)\b.*?(?<!\w){name}(?!\w)")
    outcomes = {receipt.sent.outcome for receipt in receipts if filling.search(receipt.sql)}
    return bool(outcomes) and outcomes.issubset(UNDONE)
