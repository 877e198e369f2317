"""Where a statement ends."""

from airflow_ol_ext.sql._parsing.lexing.patterns import ENDS, Tokens, key_at, match

STARTERS = frozenset(
    """
    ALTER BACKUP BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE DELETE DENY DROP
    ELSE END EXEC EXECUTE FETCH GOTO GRANT IF INSERT KILL MERGE OPEN PRINT RAISERROR RECONFIGURE RESTORE RETURN REVERT
    REVOKE ROLLBACK SAVE SELECT SET THROW TRUNCATE UPDATE USE WAITFOR WHILE WITH
    """.split()  # noqa: SIM905
)
"""T-SQL reserves the words that start its statements, which is how it does without semicolons."""

_SEEN_IN_PARENTHESES = frozenset(
    {"SELECT", "WITH", "SET", "END", "ELSE", "FETCH", "USE", "MERGE", "IF", "BULK", "EXECUTE"}
)
_NEVER_LAST = frozenset({".", ",", "(", "AS", "FOR", "THEN", "UNION", "EXCEPT", "INTERSECT", "BULK", "WITH"})
_IN_DEFINITIONS = (
    "OR ALTER",
    "<any> WITH SCHEMABINDING|ENCRYPTION|VIEW_METADATA",
    "ON DELETE|UPDATE CASCADE|SET|NO|RESTRICT",
    "DELETE|UPDATE SET",
    "<any> DROP|ALTER COLUMN|CONSTRAINT",
    "<any> MERGE RANGE",
)
_AWAITED = {
    "WITH": frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"}),
    "INSERT": frozenset({"SELECT", "VALUES", "EXEC", "EXECUTE"}),
    "UPDATE": frozenset({"SET", "STATISTICS"}),
    **dict.fromkeys(("GRANT", "DENY", "REVOKE"), frozenset({"TO", "FROM"})),
}
"""The words, one of which must still come after each of these."""


def end_at_semicolon(tokens: Tokens, start: int) -> int:
    for position in range(start, len(tokens)):
        if tokens[position].key in ENDS:
            return position
    return len(tokens)


def end_at_next_statement(tokens: Tokens, start: int) -> int:
    statement = _OpenStatement(tokens, start)
    position = start + 1
    while position < len(tokens) and tokens[position].key not in ENDS and statement.takes(position):
        position += 1
    return position


class _OpenStatement:
    """Follows a statement far enough to tell whether a starting word is still a part of it."""

    def __init__(self, tokens: Tokens, start: int) -> None:
        self._tokens = tokens
        self._start = start
        self._first = tokens[start].key
        self._parentheses = int(self._first == "(")
        self._cases = 0
        self._awaited: frozenset[str] = frozenset()
        self._expect_after(self._first)

    def takes(self, position: int) -> bool:
        key = self._tokens[position].key
        if key == "CASE" or (key == "END" and self._cases):
            self._cases += 1 if key == "CASE" else -1
        elif key in ("(", ")"):
            if not self._parentheses and "VALUES" in self._awaited and self._opens_source(position):
                self._awaited = frozenset()
            self._parentheses = max(self._parentheses + (1 if key == "(" else -1), 0)
        elif key in self._awaited and not self._parentheses:
            self._expect_after(key)
        elif key in STARTERS:
            return self._goes_on(key, position)
        elif key_at(self._tokens, position + 1) == ":" and key_at(self._tokens, position + 2) in STARTERS:
            return False  # A label
        return True

    def _opens_source(self, position: int) -> bool:
        return self._at("( SELECT", position) and key_at(self._tokens, position - 1) != "AS"

    def _expect_after(self, key: str) -> None:
        self._awaited = _AWAITED.get(key, frozenset())

    def _goes_on(self, key: str, position: int) -> bool:
        previous = key_at(self._tokens, position - 1)
        if key == "WITH" and previous == "AS":
            self._expect_after(key)
        if previous in _NEVER_LAST or (key == "ELSE" and self._cases) or "TO" in self._awaited:
            return True
        if self._parentheses and key in _SEEN_IN_PARENTHESES:
            return True
        if self._first in ("CREATE", "ALTER") and self._is_part_of_definition(position):
            return True
        if key == "WITH":
            return not self._at("WITH <name> [(...)] AS (", position) or "VALUES" in self._awaited
        if key == "IF":
            return self._at("IF [NOT] EXISTS <name>", position)
        if key in ("SELECT", "FETCH"):
            return self._at("UNION ALL SELECT", position - 2) or previous in ("ROW", "ROWS")
        return any(self._at(pattern, position - 1) for pattern in ("<any> MERGE JOIN", "<any> UPDATE (", "UPDATE SET"))

    def _is_part_of_definition(self, position: int) -> bool:
        follows_name = match("ALTER <any> <name> [WITH] [CHECK|NOCHECK]", self._tokens, self._start) == position
        return follows_name or any(self._at(pattern, position - 1) for pattern in _IN_DEFINITIONS)

    def _at(self, pattern: str, position: int) -> bool:
        return match(pattern, self._tokens, position) is not None
