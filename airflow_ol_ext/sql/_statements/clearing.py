"""Whether a write surely leaves nothing of what was there before. Any doubt says that it does not."""

import re
from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Write
from airflow_ol_ext.sql._model import Clearing
from airflow_ol_ext.sql._parsing.script import Statement, name_parts

_UNDOES = re.compile(r"(?:XA\s+)?(?:ROLLBACK|ABORT|UNDROP|RESTORE|FLASHBACK)\b", re.IGNORECASE)
_CUTS_SHORT = re.compile(
    r"(?:\.?(?:RETURN|GOTO|LEAVE|EXIT|QUIT)|[\\.](?:IF|Q|QUIT)|SET\s+(?:NOEXEC|PARSEONLY|FMTONLY|ROWCOUNT))\b",
    re.IGNORECASE,
)
# The parser steps over most of these, as they have no bearing on edges.
_SOME_ROWS = r"""(?ix)\b(?:
    (?:SUB)?PARTITIONS?\s*(?:[('\d]|(?:FOR|ID)\b) | IN\s+PARTITION\b | (?:TABLE)?SAMPLE\s*(?:\w+\s*)?\(
    | (?:UPDATE|DELETE)\s+(?:\w+\s+){0,2}(?:TOP|IGNORE)\b | ONLY\b
    | PORTION\s+OF\b | CURRENT\s+OF\b | LOG\s+ERRORS\b | DELETE\s+HISTORY\b
)"""
_IF_THERE = r"(?i)\bIF\s+EXISTS\b"


def in_doubt(statements: Sequence[Statement]) -> set[int]:
    """The numbers of those that the script may skip or undo, and still succeed."""
    doubted = {statement.number for statement in statements if statement.conditional or statement.may_not_hold}
    for signs, order in ((_CUTS_SHORT, iter(statements)), (_UNDOES, reversed(statements))):
        # ``any`` stops at the first sign, which leaves in ``order`` the statements beyond it.
        if any(signs.match(statement.text) for statement in order):
            doubted.update(statement.number for statement in order)
    return doubted | _drops_that_leave_files(statements)


def _drops_that_leave_files(statements: Sequence[Statement]) -> set[int]:
    """An external table that is dropped and defined again has the rows that it had."""
    external: set[str] = set()
    drops: set[int] = set()
    for statement in reversed(statements):
        for action in statement.actions:
            if isinstance(action, exp.Create) and action.meta.get("keeps_rows"):
                external.add(_short_name(action))
            elif external and isinstance(action, exp.Drop) and _short_name(action) in external:
                drops.add(statement.number)
    return drops


def _short_name(action: exp.Expr) -> str:
    table = action.this.find(exp.Table)
    return "".join(part.text.lower() for part in name_parts(table)[-1:]) if table else ""


def cleared_by(write: Write, text: str) -> Clearing | None:
    """What the statement ``text`` clears by ``write``, if it is not in doubt."""
    if write.may_keep_rows:
        return None
    if write.whole_schema:
        return None if write.moved_from and re.search(_IF_THERE, text) else "rows"
    if write.lifecycle == "DROP":
        return "rows"
    replaces_values = write.replaces_values and bool(write.rows.items)
    if not (write.empties or replaces_values) or write.store.dataset.kind == "view" or re.search(_SOME_ROWS, text):
        return None
    return "rows" if write.empties else "columns"
