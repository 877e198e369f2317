"""DuckDB takes a name that is no table for a variable of the frame that called it. That must not be our wrapper's."""

import sys
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

_CALL = "_ol_ext_call"
_PASSED_OVER = ("duckdb._relation", "airflow_ol_ext.capture.")
_FETCHING_LATER = ("duckdb._sources", "duckdb.polars_io")
"""For a lazy frame of Polars, which counted as a read when it was made."""


class Variables:
    """The locals of a frame that stands in for the caller's. It notes which of them DuckDB takes for tables.

    The caller's own are read only if DuckDB asks, as reading them keeps their values alive.
    """

    def __init__(self, call: Callable[[], Any]) -> None:
        frame = sys._getframe(1)
        while frame.f_back and str(frame.f_globals.get("__name__")).startswith(_PASSED_OVER):
            frame = frame.f_back
        self._call = call
        self._frame: FrameType = frame
        self._values: dict[str, Any] = {}
        self.found: dict[str, Any] = {}
        self.was_read = False
        self._outer: Variables | None = None
        self.is_inner = frame.f_code.co_names == (_CALL,)
        """DuckDB is calling one of its own methods."""
        if self.is_inner:
            outer: Any = frame.f_locals
            self._frame, self.found, self._outer = outer._frame, outer.found, outer
        self.is_inner |= str(frame.f_globals.get("__name__")).startswith(_FETCHING_LATER)

    def call(self) -> Any:
        frame = self._frame
        code = _code_at(frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno or 1)
        try:
            return eval(code, frame.f_globals, self)  # type: ignore[arg-type]
        finally:
            self._values.clear()

    def keys(self) -> list[str]:
        (self._outer or self).was_read = True
        self._values = {**self._frame.f_globals, **self._frame.f_locals}
        return [_Name(name, self) for name in self._values if isinstance(name, str)]

    def __getitem__(self, name: str) -> Any:
        plain = name[:]
        return self._call if plain == _CALL else self._values[plain]

    def take(self, name: str) -> None:
        if name in self._values:
            self.found[name] = self._values[name]


class _Name(str):
    """DuckDB copies the variables into a dict, which compares a key only with the name that is looked for."""

    __slots__ = ("_variables",)
    __hash__ = str.__hash__
    _variables: Variables

    def __new__(cls, name: str, variables: Variables) -> "_Name":
        made = super().__new__(cls, name)
        made._variables = variables
        return made

    def __eq__(self, other: object) -> bool:
        if type(other) is str:
            self._variables.take(other)
        return str.__eq__(self, other)


@lru_cache(maxsize=256)
def _code_at(file: str, function: str, line: int) -> CodeType:
    """DuckDB's errors and warnings name the caller's line."""
    return compile(f"{_CALL}()", file, "eval").replace(co_name=function, co_firstlineno=line)
