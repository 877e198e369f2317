"""How much SQL is read. Past a limit comes an error, instead of a crash or a task that hangs."""

from collections.abc import Sequence
from itertools import groupby

from airflow_ol_ext.sql._parsing.lexing.tokens import Token, Unreadable
from airflow_ol_ext.sql._parsing.room import need_room

MAX_CHARACTERS = 100_000_000
MAX_STATEMENT_TOKENS = 400_000
MAX_NESTING = 500
MAX_EMBEDDING = 20
"""Of routines in routines, of blocks of Jinja, and of SQL in strings in SQL."""

_ORDINARY_TOKENS = 1_000
_ORDINARY_NESTING = 10
# Past these, the compiled parser could overflow a thread's stack, or be too long between two looks at the clock.
_TOKENS_WITHOUT_ROOM = 20_000
_NESTING_WITHOUT_ROOM = 30
_PREFIXES = frozenset({"NOT", "!", "-", "+", "~"})
_NESTING = {"(": 1, "[": 1, "{": 1, "CASE": 1, ")": -1, "]": -1, "}": -1, "END": -1}


def is_deep(tokens: Sequence[Token]) -> bool:
    """Whether a statement is deeper or longer than most. Raises if it is past a limit."""
    if len(tokens) > MAX_STATEMENT_TOKENS:
        raise Unreadable(f"the statement is longer than the limit of {MAX_STATEMENT_TOKENS:,} tokens")
    keys = [token.key for token in tokens]
    deepest = max(_bracket_depth(keys), _longest_prefix_run(keys))
    if deepest > MAX_NESTING:
        raise Unreadable(f"the statement is nested deeper than the limit of {MAX_NESTING} levels")
    if deepest > _NESTING_WITHOUT_ROOM or len(tokens) > _TOKENS_WITHOUT_ROOM:
        need_room()
    return deepest > _ORDINARY_NESTING or len(tokens) > _ORDINARY_TOKENS


def _bracket_depth(keys: list[str]) -> int:
    depth = deepest = 0
    for step in filter(None, map(_NESTING.get, keys)):
        depth = max(depth + step, 0)
        if depth > deepest:
            deepest = depth
    return deepest


def _longest_prefix_run(keys: list[str]) -> int:
    """``NOT NOT NOT a`` nests too."""
    runs = groupby(keys, _PREFIXES.__contains__)
    return max((len(list(run)) for is_prefix, run in runs if is_prefix), default=0)
