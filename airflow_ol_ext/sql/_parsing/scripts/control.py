"""Where statements end, and the words that steer a script. Every branch counts, so these only nest."""

from enum import Enum, auto
from typing import Literal, NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import ENDS, Cursor, Tokens, key_at, match, step
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER
from airflow_ol_ext.sql._parsing.syntax import Syntax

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
    "<any> DROP TARGET|EVENT <any> .",
    "<any> MERGE RANGE",
    "<any> DROP|ALTER FILTER|BLOCK PREDICATE",
    "AFTER|BEFORE INSERT|UPDATE|DELETE",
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
        elif key in ("ENABLE", "DISABLE"):
            return not self._at("<any> TRIGGER <name> ON", position)
        elif key_at(self._tokens, position + 1) == ":" and key_at(self._tokens, position + 2) in STARTERS:
            return False  # A label
        return True

    def _opens_source(self, position: int) -> bool:
        return self._at("( SELECT", position) and key_at(self._tokens, position - 1) != "AS"

    def _expect_after(self, key: str) -> None:
        self._awaited = _AWAITED.get(key, frozenset())

    def _goes_on(self, key: str, position: int) -> bool:
        previous = key_at(self._tokens, position - 1)
        if key == "WITH" and previous in ("AS", "FOR"):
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


class Effect(Enum):
    NONE = auto()
    OPENS_BLOCK = auto()
    OPENS_BRANCH = auto()
    """Of a block whose statements may not be reached."""
    GUARDS_NEXT = auto()
    """T-SQL's IF, ELSE and WHILE govern one statement or block, and have no END."""
    NEXT_ARM = auto()
    """ELSIF, WHEN, and an ELSE, which in T-SQL only guards what comes next."""
    STARTS_HANDLERS = auto()
    CLOSES = auto()


class Control(NamedTuple):
    effect: Effect
    condition: Tokens = ()
    """With its first word."""
    catches: Literal["earlier", "later"] | None = None
    """It starts a handler for the errors of these statements."""
    is_loop: bool = False
    label: str = ""


_TRANSACTION = "BEGIN <end>|TRANSACTION|TRAN|WORK|ISOLATION|READ|DEFERRED|IMMEDIATE|EXCLUSIVE|DISTRIBUTED|NAME"
_LABELS = ("< < <name> > >", "<name> : BEGIN|LOOP|WHILE|REPEAT|FOR")
_HANDLER = "DECLARE CONTINUE|EXIT|UNDO HANDLER FOR"
_HANDLED = ("SQLSTATE [VALUE] <string>", "NOT FOUND", "<name>|<any>")
_CONDITIONS = {
    "IF": Effect.OPENS_BRANCH,
    "CASE": Effect.OPENS_BRANCH,
    "WHILE": Effect.OPENS_BRANCH,
    "FOR": Effect.OPENS_BRANCH,
    "FOREACH": Effect.OPENS_BRANCH,
    "FORALL": Effect.GUARDS_NEXT,
    "ELSIF": Effect.NEXT_ARM,
    "ELSEIF": Effect.NEXT_ARM,
    "WHEN": Effect.NEXT_ARM,
    "UNTIL": Effect.NONE,
}
_DIRECTIVES = {
    "$IF": ("$THEN", Effect.OPENS_BRANCH),
    "$ELSIF": ("$THEN", Effect.NEXT_ARM),
    "$ELSE": ("$ELSE", Effect.NEXT_ARM),
    "$END": ("$END", Effect.CLOSES),
    "$ERROR": ("$END", Effect.NONE),
}
"""Each with its last word."""
_BODY_STARTS = frozenset({"THEN", "LOOP", "DO"})
_ALSO_FUNCTIONS = frozenset({"IF", "INSERT", "TRUNCATE", "UPDATE"})
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "BEGIN", "DROP", "CREATE", "TRUNCATE", "EXECUTE", "END"})


def read_control(cursor: Cursor, syntax: Syntax, in_block: bool) -> Control | None:
    """Pass the control words that come next, if any do."""
    key = cursor.key
    if key in _CONDITIONS:
        return _read_condition(cursor, syntax)
    if key == "BEGIN" and not cursor.at(_TRANSACTION, "BEGIN DIALOG|CONVERSATION CONVERSATION|TIMER|<parameter>"):
        opened = cursor.accept("BEGIN CATCH", "BEGIN TRY", "BEGIN [NOT] ATOMIC WITH (...)", "BEGIN [NOT] [ATOMIC]")
        is_handler = opened[-1].key == "CATCH"
        return Control(Effect.OPENS_BRANCH, catches="earlier") if is_handler else Control(Effect.OPENS_BLOCK)
    if key == "END" and in_block and not cursor.at("END CONVERSATION <parameter>"):
        _pass_end(cursor, syntax)
        return Control(Effect.CLOSES)
    if cursor.accept("LOOP|REPEAT"):
        return Control(Effect.OPENS_BRANCH, is_loop=True)
    if cursor.accept("ELSE"):
        return Control(Effect.NEXT_ARM)
    if cursor.accept("EXCEPTION"):
        return Control(Effect.STARTS_HANDLERS, catches="earlier")
    if cursor.accept(_HANDLER):
        while cursor.accept(*_HANDLED) and cursor.accept(","):
            pass
        return Control(Effect.GUARDS_NEXT, catches="later")
    label = "".join(token.text.lower() for token in _pass_label(cursor, syntax) if token.is_name)
    return Control(Effect.NONE, label=label) if label else None


def read_directive(cursor: Cursor) -> Control | None:
    """Pass a word to the compiler: PL/pgSQL's ``#variable_conflict error``, or PL/SQL's ``$IF a $THEN``."""
    if cursor.accept("# VARIABLE_CONFLICT|PRINT_STRICT_PARAMS|OPTION <any>", "#VARIABLE_CONFLICT <any>"):
        return Control(Effect.NONE)
    if cursor.key != PARAMETER or (word := cursor.tokens[cursor.position].text.upper()) not in _DIRECTIVES:
        return None
    last, effect = _DIRECTIVES[word]
    while cursor.skip().text.upper() != last:
        pass
    return Control(effect)


def _pass_end(cursor: Cursor, syntax: Syntax) -> None:
    cursor.skip()
    if (
        not cursor.accept("TRY|CATCH", "BEFORE|AFTER|INSTEAD [OF] [EACH] STATEMENT|ROW")
        and syntax.semicolons != "optional"
    ):
        if cursor.at("IF|LOOP|WHILE|REPEAT|FOR|CASE [<name>] <end>"):
            cursor.skip()
        if cursor.key not in STARTERS and cursor.at("<name> <end>"):
            cursor.skip()


def _pass_label(cursor: Cursor, syntax: Syntax) -> Tokens:
    if cursor.at(_LABELS[1]) or (syntax.semicolons == "optional" and cursor.at("<name> :")):
        return cursor.accept("<name> :")
    return cursor.accept(_LABELS[0])


def _read_condition(cursor: Cursor, syntax: Syntax) -> Control:
    first = cursor.key
    condition = cursor.take_to(_end_of_condition(cursor.tokens, cursor.position, syntax))
    has_body = bool(cursor.accept("THEN|LOOP|DO")) or first == "CASE"
    effect = _CONDITIONS[first]
    if effect is Effect.OPENS_BRANCH and not has_body:
        effect = Effect.GUARDS_NEXT
    return Control(effect, condition, is_loop=first in ("WHILE", "FOR", "FOREACH"))


def _end_of_condition(tokens: Tokens, start: int, syntax: Syntax) -> int:
    first = tokens[start].key
    if first == "CASE":
        stops = frozenset({"WHEN"})
    elif first == "FOR":  # Its query may be bare, and may end in FOR UPDATE.
        stops = _BODY_STARTS
    else:
        stops = _BODY_STARTS | (_WRITES if syntax.semicolons == "required" else STARTERS)
    position, cases = start + 1, 0
    while position < len(tokens) and (key := tokens[position].key) not in ENDS:
        is_call = key in _ALSO_FUNCTIONS and key_at(tokens, position + 1) == "(" and key_at(tokens, position - 1) != ")"
        if key == "CASE" or (key == "END" and cases):
            cases += 1 if key == "CASE" else -1
        elif key in stops and not cases and not is_call and key_at(tokens, position - 1) != ".":
            break
        position = step(tokens, position)
    return position
