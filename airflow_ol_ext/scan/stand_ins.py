"""What stands for a value that only a run would give.

It is text, so that it passes through templates and f-strings, and any piece of it is still recognised: its letter has
no case and counts as a word's, and its middle outlasts code that keeps only ASCII.
"""

import linecache
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dis import opmap
from types import FrameType
from typing import Any

from airflow_ol_ext.capture import callers

_LETTER = "\ua66e"
CORE = "qzxj"
TEXT = _LETTER * 8 + CORE + _LETTER * 8
MARK = re.compile(rf"(?:{CORE}\d+{CORE}|{CORE}|{_LETTER}|\\+ua66e|%EA%99%AE)+", re.IGNORECASE)

decisions: list[str] = []
"""What each stand-in was for, whenever a team's code or template has chosen its way by one."""
_is_contrary = False


@contextmanager
def deciding_otherwise() -> Iterator[None]:
    global _is_contrary
    _is_contrary = True
    try:
        yield
    finally:
        _is_contrary = False


def is_marked(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(is_marked, (*value, *value.values())))
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(is_marked, value))
    if isinstance(value, bytes):
        return is_marked(value.decode(errors="ignore"))
    if isinstance(value, str):
        text = str.lower(value)
        return _LETTER in text or CORE in text
    return False


def is_teams(frame: FrameType) -> bool:
    """Templates count."""
    return "debug_info" in frame.f_globals or callers.is_teams(frame)


class Unknown(str):
    """To a team's code it is anything: all that is got from it is unknown too. To libraries it is only text."""

    def __new__(cls, what: str = "a value", *, is_likely: bool = True) -> "Unknown":
        """One that a scheduled run lacks is not likely, and counts as false."""
        made = super().__new__(cls, TEXT)
        vars(made).update(_what=what, _is_likely=is_likely)
        return made

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_") or not _is_asked_by_team(through_jinja=True):
            return super().__getattribute__(name)
        return (lambda: self._decided([])) if name == "keys" else self._part(name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{vars(self)['_what']} is only known as it runs")

    def _part(self, name: str) -> "Unknown":
        return self

    def _decided(self, outcome: Any, depth: int = 3) -> Any:
        if _is_asked_by_team(depth=depth):
            decisions.append(vars(self)["_what"])
            return not outcome if _is_contrary and isinstance(outcome, bool) else outcome
        return outcome

    def _same(self, *_: object, **__: object) -> Any:
        return self

    def _no(self, _: object) -> Any:
        return self._decided(False)

    __call__ = __getitem__ = __mod__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _same
    __floordiv__ = __neg__ = __or__ = __ror__ = __enter__ = __deepcopy__ = __copy__ = _same
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = _no

    def __add__(self, other: object) -> Any:
        return TEXT + other if isinstance(other, str) else self

    def __radd__(self, other: object) -> Any:
        return f"{other}{TEXT}" if isinstance(other, str) else [*other, self] if isinstance(other, list) else self

    def __setitem__(self, key: object, value: object) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def __format__(self, _: str) -> str:
        return TEXT

    def __eq__(self, other: object) -> Any:
        return self._decided(self is other)

    def __ne__(self, other: object) -> Any:
        return self._decided(self is not other)

    def __hash__(self) -> Any:
        return self._decided(hash(TEXT))

    def __bool__(self) -> Any:
        return self._decided(vars(self)["_is_likely"])

    def __iter__(self) -> Any:
        """One item, or as many as are being unpacked."""
        frame = sys._getframe(1)
        instruction, size = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        return iter([self] * size if instruction == opmap["UNPACK_SEQUENCE"] else self._decided([self]))

    def __len__(self) -> int:
        """Only a condition may have it. ``list()`` takes a TypeError for an answer."""
        frame = sys._getframe(1)
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        if callers.is_teams(frame) and re.search(r"\blen\(", re.split(r"\b(?:if|elif|assert)\b", line)[0]):
            raise TypeError(f"{vars(self)['_what']} is not known, and its length is needed")
        return int(self._decided(len(TEXT)))

    def __int__(self) -> int:
        # No number could be recognised in a name.
        raise ValueError(f"{vars(self)['_what']} is not known, and is needed as a number")

    __float__ = __index__ = __int__


UNKNOWN = Unknown()


def _is_asked_by_team(*, through_jinja: bool = False, depth: int = 2) -> bool:
    frame = sys._getframe(depth)
    return is_teams(frame) or (through_jinja and callers.module_of(frame).startswith("jinja2."))
