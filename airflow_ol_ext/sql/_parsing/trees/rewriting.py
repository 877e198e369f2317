"""Replace runs of tokens by rule."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, first_keys, key_at, match, required_keys, step
from airflow_ol_ext.sql._parsing.lexing.tokens import NUMBER, PARAMETER, QUOTED, STRING, Token, added_tokens
from airflow_ol_ext.sql._parsing.syntax import Syntax

_TAKES_LAMBDA_FIRST = r"(ARRAY|MAP)[A-Z]+"
_TAKES_LAMBDA = r"\w*(TRANSFORM|FILTER|APPLY|REDUCE|AGGREGATE|MATCH|SORT|EXISTS|FORALL|ZIP_WITH)\w*"


class Rewrite(NamedTuple):
    old: str
    """A pattern. If it ends in ``...``, it runs up to `before` or the end of the parentheses."""
    new: str = ""
    """Words, among which ``{2}`` and ``{2:-1}`` stand for those of the tokens that matched, ``{name}`` for the first
    of them as a quoted name, and ``{after}`` for what `after` matched."""
    after: str = ""
    """A pattern for what must come first, and stays."""
    before: str = ""
    """A pattern for what must follow, and stays."""
    never_after: str = ""
    """Keys that rule a match out when they come straight before it."""
    only: str = ""
    """The dialects in which the rule is safe, if not all."""

    @property
    def needs(self) -> tuple[frozenset[str], ...]:
        """A statement must hold a key of each of these sets, which rules most statements out at a glance."""
        return required_keys(f"{self.old} {self.after} {self.before}" if not self.old.endswith(" ...") else self.old)

    def apply(self, tokens: Tokens) -> Tokens:
        """The same object if nothing matches."""
        rewritten: list[Token] = []
        copied = 0
        for position in self._positions(tokens):
            start = match(self.after, tokens, position) if position >= copied else None
            if (
                start is not None
                and key_at(tokens, start) in first_keys(self.old)
                and (end := self._end(tokens, start))
            ):
                rewritten += tokens[copied:start]
                rewritten += self._replacement(tokens[position:start], tokens[start:end])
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
        if not self.old.endswith(" ..."):
            return end if match(self.before, tokens, end) is not None else None
        while match("<end>", tokens, end) is None and not (self.before and match(self.before, tokens, end)):
            end = step(tokens, end)
        return end

    def _replacement(self, after: Tokens, matched: Tokens) -> Iterator[Token]:
        for word in self.new.split():
            if word == "{after}":
                yield from after
            elif word == "{name}":
                yield replace(matched[0], key=QUOTED)
            elif word.startswith("{"):
                first, colon, last = word.strip("{}").partition(":")
                yield from matched[int(first) : int(last) if last else None] if colon else [matched[int(first)]]
            else:
                yield from added_tokens(word, matched[0])


def rewrite(tokens: Tokens, rules: Iterable[Rewrite], syntax: Syntax) -> Tokens:
    """The same object if no rule applies."""
    keys = {token.key for token in tokens}
    for rule in rules:
        if keys.isdisjoint(first_keys(rule.old)) or (rule.only and syntax.name not in rule.only.split()):
            continue
        if not any(map(keys.isdisjoint, rule.needs)):
            tokens = rule.apply(tokens)
            keys.update(rule.new.split())
    return tokens


def with_plain_json_arrows(tokens: Tokens, syntax: Syntax) -> Tokens:
    """Where an argument starts by reaching into JSON, ``->`` becomes ``->>``, which has the same lineage.

    sqlglot would take the ``doc -> 'a'`` of ``COALESCE(doc -> 'a', b)`` for a lambda, and so lose the column.
    """
    if syntax.arrows == "lambda":
        return tokens
    plain: list[Token] = []
    calls = [""]
    for position, token in enumerate(tokens):
        plain.append(token)
        if token.key == "(":
            calls.append(key_at(tokens, position - 1))
        elif token.key == ")" and len(calls) > 1:
            calls.pop()
        elif token.key == ">" and _is_json_arrow(tokens, position, calls[-1], syntax):
            plain += added_tokens(">", token)
    return plain


def _is_json_arrow(tokens: Tokens, tip: int, function: str, syntax: Syntax) -> bool:
    before_name, following = key_at(tokens, tip - 3), key_at(tokens, tip + 1)
    if key_at(tokens, tip - 1) != "-" or following == ">" or before_name not in ("(", ",", "DISTINCT"):
        return False
    if syntax.arrows == "json":
        return True
    with_lambda_here = _TAKES_LAMBDA_FIRST if before_name == "(" else _TAKES_LAMBDA
    return following in (STRING, NUMBER, PARAMETER) and not re.fullmatch(with_lambda_here, function)
