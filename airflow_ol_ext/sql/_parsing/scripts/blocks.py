"""The blocks that are open at a point of a script."""

from __future__ import annotations

from airflow_ol_ext.sql._parsing.scripts.control import Effect
from airflow_ol_ext.sql._parsing.statements.state import ScriptState


class _Block:
    def __init__(self, conditional: bool, variables_outside: int) -> None:
        self.conditional = conditional
        self.variables_outside = variables_outside
        self.declaring = False


class Blocks:
    def __init__(self, state: ScriptState) -> None:
        self._state = state
        self._open: list[_Block] = []
        self._next_is_guarded = False

    def __bool__(self) -> bool:
        return bool(self._open)

    @property
    def conditional(self) -> bool:
        return self._next_is_guarded or (bool(self._open) and self._open[-1].conditional)

    @property
    def declaring(self) -> bool:
        return bool(self._open) and self._open[-1].declaring

    def start_declarations(self) -> None:
        if not self.declaring:
            self._push(self.conditional)
            self._open[-1].declaring = True

    def apply(self, effect: Effect) -> None:
        if effect is Effect.OPENS_BLOCK and self.declaring:
            self._open[-1].declaring = False
        elif effect in (Effect.OPENS_BLOCK, Effect.OPENS_BRANCH):
            self._push(self.conditional or effect is Effect.OPENS_BRANCH)
        elif effect is Effect.GUARDS_NEXT:
            self._next_is_guarded = True
        elif effect is Effect.STARTS_HANDLERS and self._open:
            self._open[-1].conditional = True
        elif effect is Effect.CLOSES:
            self._pop()

    def end_statement(self) -> None:
        self._next_is_guarded = False

    def close_all(self) -> None:
        while self._open:
            self._pop()
        self._next_is_guarded = False

    def _push(self, conditional: bool) -> None:
        self._open.append(_Block(conditional, len(self._state.variables)))
        self._next_is_guarded = False

    def _pop(self) -> None:
        self._state.forget_variables_since(self._open.pop().variables_outside)
