"""Rules that replace a run of tokens by another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, captures, first_keys, key_at, match, required_keys, step
from airflow_ol_ext.sql._parsing.lexing.tokens import QUOTED, Token, added_tokens
from airflow_ol_ext.sql._parsing.syntax import Syntax

_CLAUSES = {
    **{key: key for key in ("SELECT", "FROM", "ON", "WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "SET", "VALUES")},
    **dict.fromkeys(("JOIN", "APPLY", "UPDATE", "USING"), "FROM"),
}


class Rewrite(NamedTuple):
    old: str
    """A pattern. If it ends in ``...``, it runs up to `before` or the end of the parentheses."""
    new: str | Callable[[Tokens], Tokens] = ""
    """A function of the tokens that matched, which returns them to decline; or else words. Among those, ``{2}`` and
    ``{2:-1}`` stand for tokens that matched, ``$2`` for what one element of `old` matched, ``{name}`` for the first
    token as a quoted name, and ``{after}`` for what `after` matched."""
    after: str = ""
    """A pattern for what must come first, and stays."""
    before: str = ""
    """A pattern for what must follow, and stays."""
    never_after: str = ""
    """Keys that rule a match out when they come straight before it."""
    never_before: str = ""
    within: str = ""
    """The clause that it must be in. That of a JOIN's table is FROM."""
    only: str = ""
    """The dialects in which the rule is safe, if not all."""
    nests: bool = False
    """Whether what it gives may hold another match."""

    @property
    def needs(self) -> tuple[frozenset[str], ...]:
        """A statement must hold a key of each of these sets, which rules most statements out at a glance."""
        return required_keys(f"{self.old} {self.after} {self.before}" if not self.old.endswith(" ...") else self.old)

    def apply(self, tokens: Tokens) -> Tokens:
        """The same object if nothing matches."""
        rewritten: list[Token] = []
        copied = 0
        clauses = clauses_of(tokens) if self.within else ()
        for position in self._positions(tokens):
            start = match(self.after, tokens, position) if position >= copied else None
            if start is None or key_at(tokens, start) not in first_keys(self.old):
                continue
            if (not self.within or clauses[start] == self.within) and (end := self._end(tokens, start)):
                matched = tokens[start:end]
                if (new := self._replacement(tokens[position:start], matched)) is not matched:
                    rewritten += [*tokens[copied:start], *new]
                    copied = end
        return [*rewritten, *tokens[copied:]] if copied and (rewritten or copied < len(tokens)) else tokens

    def _positions(self, tokens: Tokens) -> Iterable[int]:
        """Where a match may start."""
        lead = (self.after or self.old).split()[0]
        if "<name>" in lead:
            return range(len(tokens))
        keys = first_keys(lead)
        return [position for position, token in enumerate(tokens) if not position or token.key in keys]

    def _end(self, tokens: Tokens, start: int) -> int | None:
        end = match(self.old, tokens, start)
        if end is None or key_at(tokens, start - 1) in self.never_after.split():
            return None
        if self.old.endswith(" ..."):
            return self._end_of_run(tokens, end)
        fits = match(self.before, tokens, end) is not None and key_at(tokens, end) not in self.never_before.split()
        return end if fits else None

    def _end_of_run(self, tokens: Tokens, end: int) -> int:
        depth = 0
        while match("<end>", tokens, end) is None and (depth or not (self.before and match(self.before, tokens, end))):
            key = tokens[end].key
            depth = max(depth + (key in ("CASE", "[")) - (key in ("END", "]")), 0)
            end = step(tokens, end)
        return end

    def _replacement(self, after: Tokens, matched: Tokens) -> Tokens:
        if callable(self.new):
            return self.new(matched)
        return [token for word in self.new.split() for token in self._tokens_for(word, after, matched)]

    def _tokens_for(self, word: str, after: Tokens, matched: Tokens) -> Tokens:
        if word == "{after}":
            return after
        if word == "{name}":
            return [replace(matched[0], key=QUOTED)]
        if word.startswith("$"):
            return captures(self.old, matched, 0)[int(word[1:])]
        if word.startswith("{"):
            first, colon, last = word.strip("{}").partition(":")
            return matched[int(first) : int(last) if last else None] if colon else [matched[int(first)]]
        return added_tokens(word, matched[0])


def rewrite(tokens: Tokens, rules: Sequence[Rewrite], syntax: Syntax) -> Tokens:
    """The same object if no rule applies."""
    keys = {token.key for token in tokens}
    for needs, rule in _rules_of(tuple(rules), syntax.name):
        while not any(map(keys.isdisjoint, needs)):
            before, tokens = tokens, rule.apply(tokens)
            if tokens is not before:
                stop_if_late()
                keys = {token.key for token in tokens}
            if tokens is before or not rule.nests:
                break
    return tokens


@cache
def _rules_of(rules: tuple[Rewrite, ...], dialect: str) -> list[tuple[tuple[frozenset[str], ...], Rewrite]]:
    own = [rule for rule in rules if not rule.only or dialect in rule.only.split()]
    return [((first_keys(rule.old), *rule.needs), rule) for rule in own]


def clauses_of(tokens: Tokens) -> list[str]:
    """The clause that each token is in. Parentheses start afresh."""
    found, open_ = [], [""]
    for token in tokens:
        found.append(open_[-1])
        if token.key == "(":
            open_.append("")
        elif token.key == ")" and len(open_) > 1:
            open_.pop()
        elif token.key in _CLAUSES:
            open_[-1] = _CLAUSES[token.key]
    return found
