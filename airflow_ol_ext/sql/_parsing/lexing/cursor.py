"""A place in a list of tokens, for readers that go through it from left to right."""

from __future__ import annotations

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, find, key_at, match, step
from airflow_ol_ext.sql._parsing.lexing.tokens import Token, Unreadable


class Cursor:
    def __init__(self, tokens: Tokens, position: int = 0) -> None:
        self.tokens = tokens
        self.position = position

    @property
    def key(self) -> str:
        """The key of the next token; empty at the end."""
        return key_at(self.tokens, self.position)

    @property
    def done(self) -> bool:
        return self.position >= len(self.tokens)

    def at(self, *patterns: str) -> bool:
        return any(match(pattern, self.tokens, self.position) is not None for pattern in patterns)

    def accept(self, *patterns: str) -> Tokens:
        """Pass and return what the first matching pattern matches; nothing if none does."""
        for pattern in patterns:
            if (end := match(pattern, self.tokens, self.position)) is not None:
                return self.take_to(end)
        return ()

    def expect(self, pattern: str, description: str | None = None) -> Tokens:
        found = self.accept(pattern)
        if not found:
            raise self.error(f"expected {description or pattern}")
        return found

    def has(self, pattern: str) -> bool:
        """Whether the pattern comes later, outside parentheses."""
        return find(pattern, self.tokens, self.position) is not None

    def seek(self, pattern: str) -> bool:
        """Go to just after the pattern, if it comes later outside parentheses."""
        found = find(pattern, self.tokens, self.position)
        if found is not None:
            self.position = found
            self.accept(pattern)
        return found is not None

    def until(self, *patterns: str) -> Tokens:
        """Pass and return all that comes before any of the patterns, or else all that is left."""
        start = self.position
        while not self.done and not self.at(*patterns):
            self.skip()
        return self.tokens[start : self.position]

    def group(self) -> Tokens:
        """Pass a pair of parentheses, and return what is in them."""
        return self.expect("(...)", "a pair of parentheses")[1:-1]

    def skip(self) -> Token:
        """Pass one token, or a pair of parentheses."""
        if self.done:
            raise self.error("the statement ends too early")
        return self.take_to(step(self.tokens, self.position))[0]

    def rest(self) -> Tokens:
        return self.take_to(len(self.tokens))

    def take_to(self, end: int) -> Tokens:
        start, self.position = self.position, end
        return self.tokens[start:end]

    def error(self, reason: str) -> Unreadable:
        return Unreadable(reason, self.tokens[min(self.position, len(self.tokens) - 1)] if self.tokens else None)
