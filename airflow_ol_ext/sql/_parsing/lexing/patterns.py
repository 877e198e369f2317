"""Patterns over tokens, written as in a manual: ``CREATE [GLOBAL|LOCAL] TABLE <name> (...)``.

========================  ====================================================================
``A|B``                   one token: a word, a punctuation mark, or a kind such as ``<string>``
``[A|B]``                 the same, or nothing
``(...)``                 a pair of parentheses and all that is in them
``<name>``                a name, which may be dotted
``<value>``               literals, names and calls, joined by operators
``<any>``                 any one token
``...``                   all up to what the next element matches, never leaving the parentheses
``<start>``               the start of the tokens
``<end>``                 the end of the tokens, of the statement or of the parentheses
========================  ====================================================================

Matching never goes back on a choice.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.tokens import BREAK, NUMBER, PARAMETER, STRING, Token, Unreadable, added_tokens

Tokens = Sequence[Token]

ENDS = frozenset({";", BREAK})


def match(pattern: str, tokens: Tokens, start: int) -> int | None:
    """Where the pattern ends, if it matches at `start`."""
    position = start
    skipping = False
    for element in _elements(pattern):
        if element is None:
            skipping = True
            continue
        end = element.match(tokens, position)
        while end is None and skipping and _end(tokens, position) is None:
            position = step(tokens, position)
            end = element.match(tokens, position)
        if end is None:
            return None
        position, skipping = end, False
    return position


def captures(pattern: str, tokens: Tokens, start: int) -> list[Tokens]:
    """What each element matched, given that the pattern matches at `start`."""
    words = pattern.split()
    bounds = [start]
    for count, word in enumerate(words, 1):
        end = match(" ".join(words[:count]), tokens, start) or start
        while word == "..." and count < len(words) and match(words[count], tokens, end) is None:
            end = step(tokens, end)
        bounds.append(end)
    return [tokens[first:last] for first, last in pairwise(bounds)]


@cache
def first_keys(pattern: str) -> frozenset[str]:
    """The keys that a match can start with, given a pattern that starts with plain alternatives."""
    first = pattern.split()[0]
    return frozenset(first.replace("(...)", "(").split("|") if first != "|" else first)


def by_first_key(*patterns: str) -> dict[str, list[str]]:
    """So that only those which can match need to be tried."""
    index: dict[str, list[str]] = {}
    for pattern in patterns:
        for key in first_keys(pattern):
            index.setdefault(key, []).append(pattern)
    return index


@cache
def required_keys(pattern: str) -> tuple[frozenset[str], ...]:
    """For each element that only plain keys can match, those keys."""
    elements = filter(None, _elements(pattern))
    return tuple(element.keys for element in elements if not element.optional and not element.matchers)


def step(tokens: Tokens, position: int) -> int:
    """The position after one token, or after a whole pair of parentheses."""
    if tokens[position].key != "(":
        return position + 1
    depth = 0
    for index in range(position, len(tokens)):
        key = tokens[index].key
        if key in ENDS:
            return index
        depth += (key == "(") - (key == ")")
        if not depth:
            return index + 1
    return len(tokens)


def top_level(tokens: Tokens, start: int = 0) -> Iterator[int]:
    """The positions that are inside no parentheses."""
    position = start
    while position < len(tokens):
        yield position
        position = step(tokens, position)


def find(pattern: str, tokens: Tokens, start: int = 0) -> int | None:
    """Where the pattern first matches, outside parentheses."""
    return next((at for at in top_level(tokens, start) if match(pattern, tokens, at) is not None), None)


def split_at_commas(tokens: Tokens) -> list[Tokens]:
    commas, brackets = [], 0
    for position in top_level(tokens):
        key = tokens[position].key
        brackets = max(brackets + (key == "[") - (key == "]"), 0)
        if key == "," and not brackets:
            commas.append(position)
    pieces = zip([-1, *commas], [*commas, len(tokens)], strict=True)
    return [tokens[before + 1 : after] for before, after in pieces if after > before + 1]


def filled(template: str, at: Token, *parts: Tokens) -> list[Token]:
    """The words of a template, with one of `parts` for each ``{}``."""
    pieces = zip(template.split("{}"), [*parts, ()], strict=True)
    return [token for text, part in pieces for token in (*added_tokens(text, at), *part)]


def joined(items: Sequence[Tokens], separator: str = ",") -> list[Token]:
    return [token for item in items if item for token in (*added_tokens(separator, item[0]), *item)][1:]


def key_at(tokens: Tokens, position: int) -> str:
    return tokens[position].key if 0 <= position < len(tokens) else ""


_Matcher = Callable[[Tokens, int], "int | None"]


class _Element(NamedTuple):
    keys: frozenset[str]
    matchers: tuple[_Matcher, ...]
    optional: bool

    def match(self, tokens: Tokens, position: int) -> int | None:
        if position < len(tokens) and tokens[position].key in self.keys:
            return position + 1
        for matcher in self.matchers:
            if (end := matcher(tokens, position)) is not None:
                return end
        return position if self.optional else None


@cache
def _elements(pattern: str) -> tuple[_Element | None, ...]:
    return tuple(None if word == "..." else _element(word) for word in pattern.split())


def _element(word: str) -> _Element:
    optional = len(word) > 2 and word.startswith("[")
    choices = (word[1:-1] if optional else word).split("|") if word != "|" else [word]
    matchers = tuple(_MATCHERS[choice] for choice in choices if choice in _MATCHERS)
    return _Element(frozenset(choices), matchers, optional)


def _group(tokens: Tokens, position: int) -> int | None:
    if key_at(tokens, position) != "(":
        return None
    end = step(tokens, position)
    return end if tokens[end - 1].key == ")" else None


def _name(tokens: Tokens, position: int) -> int | None:
    end = None
    while position < len(tokens) and (tokens[position].is_name or tokens[position].key == PARAMETER):
        end = position = position + 1
        while key_at(tokens, position) == ".":
            position += 1
        if position == end:
            break
    return end


def _value(tokens: Tokens, position: int) -> int | None:
    end = _operand(tokens, position)
    while end is not None and key_at(tokens, end) in ("+", "-", "*", "/", "|", ":"):
        following = _operand(tokens, end + 1 + (key_at(tokens, end + 1) in ("|", ":")))
        if following is None:
            break
        end = following
    return end


def _operand(tokens: Tokens, position: int) -> int | None:
    for form in ("INTERVAL <any> [DAY|DAYS|HOUR|HOURS|MINUTE|MINUTES|SECOND|MONTH|YEAR]", "DATE|TIMESTAMP <string>"):
        if (end := match(form, tokens, position)) is not None:
            return end
    return match(f"[-] {STRING}|{NUMBER}|(...)", tokens, position) or match("<name> [(...)]", tokens, position)


def _end(tokens: Tokens, position: int) -> int | None:
    return position if key_at(tokens, position) in ("", ")", *ENDS) else None


_MATCHERS: dict[str, _Matcher] = {
    "(...)": _group,
    "<name>": _name,
    "<value>": _value,
    "<any>": lambda tokens, position: position + 1 if position < len(tokens) else None,
    "<start>": lambda tokens, position: 0 if position == 0 else None,
    "<end>": _end,
}


class Cursor:
    """A place in a list of tokens, for readers that go through it from left to right."""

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
