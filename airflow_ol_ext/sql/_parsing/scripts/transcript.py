"""The statements read so far."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.actions import Action
from airflow_ol_ext.sql._parsing.lexing.lexer import MAX_SCRIPT_TOKENS
from airflow_ol_ext.sql._parsing.lexing.tokens import Source, Token, Unreadable
from airflow_ol_ext.sql._parsing.room import need_room
from airflow_ol_ext.sql._parsing.script import Statement

_MAX_QUOTED = 60


class Transcript:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.script = 0
        """The position of the string that is being read."""
        self.tokens_left = MAX_SCRIPT_TOKENS

    def add_error(self, message: str) -> None:
        """For a whole text that is refused."""
        self.statements.append(Statement(len(self.statements), line=1, text="", error=message, script=self.script))


class Outcome(NamedTuple):
    actions: Sequence[Action] = ()
    error: str | None = None


def attempt(read: Callable[[], Sequence[Action] | None], source: Source, first: Token) -> Outcome:
    stop_if_late()
    try:
        return Outcome(read() or ())
    except Unreadable as error:
        return Outcome(error=error.reason + _place(error.near, source, first))
    except RecursionError:
        need_room()
        return Outcome(error="the statement is nested too deeply")
    except Exception as error:  # A fault of ours, too, must cost one statement only. Its message may quote the SQL.
        return Outcome(error=f"the statement could not be read because of an internal {type(error).__name__}")


def _place(near: Token | None, source: Source, first: Token) -> str:
    """Only a word or a mark is quoted: a literal may be a secret, and so may all the text of one."""
    if near is None:
        return ""
    can_quote = not source.is_literal and (near.is_word or len(near.key) == 1) and near.end > near.start
    word = f" near {near.text[:_MAX_QUOTED]!r}" if can_quote else ""
    line = source.line_of(near)
    return word + (f" on line {line}" if line != source.line_of(first) else "")
