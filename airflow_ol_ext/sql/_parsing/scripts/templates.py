"""Jinja's ``{% ... %}`` in SQL that was not rendered. Nothing is evaluated, and the statement is always reported."""

import re
from itertools import pairwise

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.lexing.patterns import ENDS, Cursor, Tokens, key_at, match, split_at_commas, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import (
    NUMBER,
    PARAMETER,
    TEMPLATE,
    UNRENDERED,
    Token,
    Unreadable,
    added_tokens,
)
from airflow_ol_ext.sql._parsing.limits import MAX_EMBEDDING
from airflow_ol_ext.sql._parsing.trees.rewriting import clauses_of

OPENING, NEXT_ARM, CLOSING = ("if", "for"), ("elif", "else"), ("endif", "endfor")
NO_TEXT = re.compile("set|do|import|from|macro|test|materialization|docs|(?:end)?(?:raw|with|block|snapshot)")
"""The lexer has made one token of a macro's whole definition."""

_TAG = re.compile(r"\{%[-+]?\s*(\w*)(.*?)[-+]?%\}", re.DOTALL)
_IN_ONLY_TURN = {("loop.first",), ("loop.last",)}
_BEFORE_ITEM = frozenset({",", "(", "SELECT", "DISTINCT", "BY", "SET"})
_CLAUSE = (
    "SELECT|FROM|JOIN|ON|INTO|SET|VALUES|WITH|WHERE|GROUP|HAVING|QUALIFY|WINDOW|ORDER|LIMIT|UNION|EXCEPT|INTERSECT"
)
_AFTER_ITEM = frozenset({"", ",", ")", *_CLAUSE.split("|")})
MAX_ARMS = 20


def word_of(token: Token) -> str | None:
    """The first word of a tag. None for any other token."""
    tag = _TAG.match(token.text) if token.key == TEMPLATE else None
    return tag[1] if tag else None


def tags_of(tokens: Tokens, start: int) -> list[int]:
    """Where a block opens, where each further arm starts, and where it closes. Empty if a statement ends first."""
    tags, depth = [start], 0
    for position in range(start + 1, len(tokens)):
        if tokens[position].key in ENDS or depth > MAX_EMBEDDING:
            break
        word = word_of(tokens[position])
        if not depth and word in CLOSING:
            return [*tags, position]
        if not depth and word in NEXT_ARM:
            tags.append(position)
        depth += (word in OPENING) - (word in CLOSING)
    return []


def renderings(tokens: Tokens) -> list[Tokens]:
    """What a statement may be once it is rendered: one for each arm of its ``if``.

    Two conditions may never hold together, and a statement made of both arms would have false edges. So it may have
    only one, apart from those that choose filters or the items of a list, which are left unknown.
    """
    for hides_filters in (False, True):
        renderer = _Renderer(tokens, hides_filters)
        found = [renderer.render(0)]
        while len(renderer.chains) == 1 and len(found) <= min(len(min(renderer.chains)), MAX_ARMS):
            found.append(renderer.render(len(found)))
        if len(renderer.chains) <= 1 and len(found) <= MAX_ARMS:
            return [each for each in found if each]
    raise Unreadable(UNRENDERED)


class _Renderer:
    def __init__(self, tokens: Tokens, hides_filters: bool) -> None:
        self._tokens, self._hides_filters = tokens, hides_filters
        self._clauses = clauses_of(tokens)
        self._out: list[Token] = []
        self._is_spaced = True
        self.chains: set[tuple[str, ...]] = set()
        """The conditions of each ``if`` and its ``elif``s, where an arm had to be chosen."""

    def render(self, choice: int) -> Tokens:
        out = self._out = []
        self._copy(0, len(self._tokens), choice)
        is_spare = [token.key == "," and token.start == token.end for token in out]
        return [token for at, token in enumerate(out) if not (is_spare[at] and key_at(out, at + 1) in _AFTER_ITEM)]

    def _copy(self, position: int, end: int, choice: int) -> None:
        tokens = self._tokens
        while True:
            self._is_spaced |= _are_spaced(tokens[max(position - 1, 0) : position + 1])
            if position == end:
                return
            if (word := word_of(tokens[position])) is None:
                self._add(tokens[position])
            elif word in OPENING and (tags := tags_of(tokens, position)):
                self._block(tags, choice)
                position = tags[-1]
            elif not NO_TEXT.fullmatch(word):
                raise Unreadable(UNRENDERED, tokens[position])
            position += 1

    def _add(self, token: Token) -> None:
        """``orders{% if test %}_copy{% endif %}`` is one name, and not a table with its alias."""
        is_joined = self._out and not self._is_spaced and token.key not in _AFTER_ITEM
        if is_joined and _is_part_of_name(self._out[-1]) and _is_part_of_name(token):
            raise Unreadable(UNRENDERED, token)
        self._out.append(token)
        self._is_spaced = False

    def _block(self, tags: list[int], choice: int) -> None:
        tokens, opening = self._tokens, self._tokens[tags[0]]
        spans = [(first + 1, last) for first, last in pairwise(tags)]
        arms = [arm for first, last in spans if (arm := [each for each in tokens[first:last] if not word_of(each)])]
        chain, is_negated = _conditions([tokens[at] for at in tags])
        unknown = Token(PARAMETER, "{{ }}", opening.start, tokens[tags[-1]].end)
        stop_if_late()
        if not arms or chain in _IN_ONLY_TURN:
            chosen = spans[is_negated:]
        elif self._lists_items(arms, tags):
            chosen, comma = [], added_tokens(",", opening)
            self._out += [unknown, *comma] if self._out[-1].key in _BEFORE_ITEM else [*comma, unknown, *comma]
        elif word_of(opening) == "for":  # One turn stands for all, unless each shifts the places in a list.
            if "," in (arms[0][0].key, arms[0][-1].key) or (_is_plain(arms[0]) and _has_comma(arms[0])):
                raise Unreadable(UNRENDERED, opening)
            chosen = spans
        elif self._hides_filters and self._filters(arms, tags):
            chosen = []
            self._out += [arms[0][0], unknown] if arms[0][0].key in ("WHERE", "AND", "OR") else [unknown]
        else:
            chosen = spans[choice ^ is_negated :]
            self.chains.add(chain)
        if arms and chosen:
            self._copy(*chosen[0], choice)

    def _lists_items(self, arms: list[list[Token]], tags: list[int]) -> bool:
        """Whether it gives whole items of a list that can do without their positions."""
        before = key_at(self._out, len(self._out) - 1)
        rest = (self._tokens[at] for at in range(tags[-1], len(self._tokens)))
        after = next((token.key for token in rest if not word_of(token)), "")
        return (
            (self._clauses[tags[0]] in ("SELECT", "SET", "GROUP", "ORDER") or (before, after) == ("(", ")"))
            and any(map(_has_comma, arms))
            and all(_is_plain(arm) for arm in arms)
            and (before in _BEFORE_ITEM or all(arm[0].key == "," for arm in arms))
            and (after in _AFTER_ITEM or all(arm[-1].key == "," for arm in arms))
            and not self._has_used_alias(arms, tags[-1])
        )

    def _has_used_alias(self, arms: list[list[Token]], end: int) -> bool:
        """Were the items left out, a GROUP BY would take their aliases for a table's columns."""
        items = (item for arm in arms for item in split_at_commas(arm))
        aliases = {item[-1].text.lower() for item in items if item[1:] and item[-1].is_name and item[-2].key != "."}
        rest = Cursor(self._tokens, end).until(")", "UNION|INTERSECT") if aliases else ()
        return any(name.text.lower() in aliases for before, name in pairwise(rest) if before.key not in (".", "AS"))

    def _filters(self, arms: list[list[Token]], tags: list[int]) -> bool:
        is_inside = self._clauses[tags[0]] in ("WHERE", "ON", "HAVING", "QUALIFY")
        tests = [arm[1:] if arm[0].key == "WHERE" else arm if is_inside else () for arm in arms]
        return all(test and _is_plain(test) and not _has_comma(test) for test in tests)


def _conditions(tags: Tokens) -> tuple[tuple[str, ...], bool]:
    """A lone ``not a`` is the condition ``a``, with its arms the other way round."""
    chain = tuple(
        " ".join(tag[2].split()) for each in tags if (tag := _TAG.match(each.text)) and tag[1] in ("if", "elif")
    )
    negated = re.fullmatch(r"not (\S+)", chain[0]) if len(chain) == 1 else None
    return ((negated[1],), True) if negated else (chain, False)


def _are_spaced(pair: Tokens) -> bool:
    """Whether a blank stays between two neighbours. Those that no tag parts count as spaced."""
    if len(pair) < 2 or not any(map(word_of, pair)):
        return True
    return pair[0].end < pair[1].start and not (pair[0].text.endswith("-%}") or pair[1].text.startswith("{%-"))


def _is_part_of_name(token: Token) -> bool:
    return token.is_word or token.key in (PARAMETER, NUMBER)


def _has_comma(arm: Tokens) -> bool:
    return any(arm[at].key == "," for at in top_level(arm))


def _is_plain(arm: Tokens) -> bool:
    """Whether it stays inside one clause and one pair of parentheses."""
    keys = [token.key for token in arm]
    leaves = any(match(f"{_CLAUSE}|)", arm, at) for at in top_level(arm))
    return not leaves and keys.count("(") == keys.count(")")
