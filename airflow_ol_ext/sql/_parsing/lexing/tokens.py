"""Tokens, and the text that they point into."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

STRING = "<string>"
NUMBER = "<number>"
QUOTED = "<quoted>"
"""A quoted name."""
PARAMETER = "<parameter>"
"""A driver's placeholder, or a variable with a mark: ``?``, ``%(day)s``, ``:day``, ``@day``, ``$1``."""
STAGE = "<stage>"
BREAK = "<break>"
"""The end of a batch: ``GO``, a lone ``/``, or what ``DELIMITER`` has set."""
CLIENT = "<client>"
"""A whole line that is meant for the database's shell."""
TEMPLATE = "<template>"
"""Jinja that cannot be read as a placeholder, such as ``{% if full %}``."""
ERROR = "<error>"
"""Text that cannot be split into tokens. The token's own text is the reason."""

_KINDS = frozenset({STRING, NUMBER, QUOTED, PARAMETER, STAGE, BREAK, CLIENT, TEMPLATE, ERROR})

UNRENDERED = "the SQL holds a template that was not rendered"
_IN_BRACES = r"(?:[^{}]|\{" * 4 + "[^{}]*" + r"\})*" * 4
JINJA = r"\{\{(?!\s*'\w*'\s*:|[-\s]*(?:(?:if|else|end|range)\b|[#/]))" + _IN_BRACES + r"\}\}"
SHELL_VARIABLE = r"\$\{[^{}\s]{1,200}\}|\$\(\w+\)"
FORMAT_FIELD = r"\{[A-Za-z_][\w.]{0,200}\}"
SUBSTITUTED = "${}"
"""The name of the parameter that any text becomes which is put in before the database sees it: it may be SQL."""


@dataclass(slots=True)
class Token:
    key: str
    """A word in capitals, one punctuation mark, or one of the kinds above."""
    text: str
    """Without quotes and escapes."""
    start: int
    end: int

    @property
    def is_word(self) -> bool:
        key = self.key
        return key not in _KINDS and (len(key) > 1 or key.isalpha() or key == "_" or not key.isascii())

    @property
    def is_name(self) -> bool:
        return self.key == QUOTED or self.is_word


def added_tokens(text: str, at: Token) -> list[Token]:
    """Tokens that the SQL did not hold, to stand where `at` does."""
    return [Token(word, word, at.start, at.start) for word in text.split()]


class Source:
    def __init__(self, text: str, first_line: int = 1, is_literal: bool = False) -> None:
        self.text = text
        self.first_line = first_line
        self.is_literal = is_literal
        """Whether the text was a string of other SQL, so that no error may quote it."""

    def line_of(self, token: Token) -> int:
        return self.first_line + bisect_right(self._line_starts, token.start)

    def between(self, first: Token, last: Token) -> str:
        return self.text[first.start : last.end]

    @cached_property
    def has_jinja(self) -> bool:
        return "{{" in self.text or "{%" in self.text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [match.end() for match in re.finditer(r"\r\n?|\n", self.text)]


class Unreadable(Exception):
    """Costs one statement. The reason never quotes the SQL, which may hold secrets."""

    def __init__(self, reason: str, near: Token | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.near = near
