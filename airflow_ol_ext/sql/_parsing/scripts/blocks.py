"""The blocks and branches that are open at a point of a script."""

import re
from dataclasses import dataclass

from airflow_ol_ext.sql._parsing.lexing.patterns import Cursor, Tokens
from airflow_ol_ext.sql._parsing.script import Branch, Branches
from airflow_ol_ext.sql._parsing.scripts.control import Control, Effect
from airflow_ol_ext.sql._parsing.statements.clause import ScriptState

_CATALOGS = frozenset({"SYS", "SYSOBJECTS", "INFORMATION_SCHEMA", "PG_CATALOG", "PG_CLASS", "PG_TABLES", "DBC"})
_MAX_BRANCHES = 50  # Each statement holds its branches, so deeper ones stand in for each other.


@dataclass
class _Block:
    outside: Branches
    branches: Branches
    variables_outside: int
    hidden_outside: int
    has_arms: bool = False
    declaring: bool = False


class Blocks:
    def __init__(self, state: ScriptState) -> None:
        self._state = state
        self._open: list[_Block] = []
        self._guarded: Branches = ()
        self.uncovered: list[tuple[str, str]] = []
        """What the last block to close had hidden."""

    def __bool__(self) -> bool:
        return bool(self._open)

    @property
    def branches(self) -> Branches:
        return self._guarded or (self._open[-1].branches if self._open else ())

    @property
    def declaring(self) -> bool:
        return bool(self._open) and self._open[-1].declaring

    def start_declarations(self, *, of_new_block: bool = False) -> None:
        if of_new_block or not self.declaring:
            self._push(self.branches).declaring = True

    def apply(self, control: Control) -> None:
        effect, block = control.effect, self._open[-1] if self._open else None
        if effect is Effect.OPENS_BLOCK and block and block.declaring:
            block.declaring = False
        elif effect is Effect.OPENS_BLOCK:
            self._push(self.branches)
        elif effect is Effect.OPENS_BRANCH:
            self._push(self._inside(self.branches, control)).has_arms = not (control.is_loop or control.catches)
        elif effect is Effect.STARTS_HANDLERS and block:
            block.outside, block.has_arms = block.branches, True
            block.branches = self._inside(block.outside, control)
        elif effect is Effect.NEXT_ARM and block and block.has_arms:
            arms = [number for arm in block.branches[len(block.outside) :] for number in (*arm.follows, arm.number)]
            block.branches = self._inside(block.outside, control, tuple(arms[-_MAX_BRANCHES:]))
        elif effect in (Effect.GUARDS_NEXT, Effect.NEXT_ARM):
            self._guarded = self._inside(self.branches, control)
        elif effect is Effect.CLOSES and block:
            self._pop()

    def end_statement(self) -> None:
        self._guarded = ()

    def close_all(self) -> None:
        while self._open:
            self._pop()
        self._guarded = ()

    def _inside(self, outside: Branches, control: Control, follows: tuple[int, ...] = ()) -> Branches:
        branch = Branch(next(self._state.branch_numbers), control.is_loop, _sought(control.condition), follows)
        return (*outside[:_MAX_BRANCHES], branch)

    def _push(self, branches: Branches) -> _Block:
        state = self._state
        state.outside_block = len(state.variables)
        self._open.append(_Block(self.branches, branches, state.outside_block, len(state.hidden)))
        self._guarded = ()
        return self._open[-1]

    def _pop(self) -> None:
        state, block = self._state, self._open.pop()
        state.forget_variables_since(block.variables_outside)
        state.outside_block = self._open[-1].variables_outside if self._open else 0
        state.hidden, self.uncovered = state.hidden[: block.hidden_outside], state.hidden[block.hidden_outside :]


def _sought(condition: Tokens) -> frozenset[str]:
    """The words of ``IF OBJECT_ID('dbo.w') IS NOT NULL``, or of an IF EXISTS over the catalog."""
    cursor = Cursor(condition)
    in_catalog = cursor.at("IF EXISTS (...) <end>") and any(token.key in _CATALOGS for token in condition)
    if not in_catalog and not cursor.at("IF [(] OBJECT_ID|TO_REGCLASS (...) IS NOT NULL <end>"):
        return frozenset()
    return frozenset(re.findall(r"[\w#$]+", " ".join(token.text for token in condition).lower()))
