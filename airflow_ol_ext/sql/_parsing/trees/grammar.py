"""Get a tree out of sqlglot: as written, else with what it does not know rewritten, else from a related parser."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from sqlglot import Dialect, ParseError, exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at, match, step, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, SUBSTITUTED, Source, Unreadable, added_tokens
from airflow_ol_ext.sql._parsing.limits import is_deep
from airflow_ol_ext.sql._parsing.syntax import Syntax
from airflow_ol_ext.sql._parsing.trees.arguments import plain_arguments
from airflow_ol_ext.sql._parsing.trees.arrows import with_plain_json_arrows
from airflow_ol_ext.sql._parsing.trees.rewrites import ALWAYS, IF_REFUSED
from airflow_ol_ext.sql._parsing.trees.rewriting import rewrite
from airflow_ol_ext.sql._parsing.trees.vocabulary import PLAIN, parameter_name, vocabulary

_DISGUISE = " "
_OPERATOR_MARKS = frozenset("<>=~!@#%^&|?")
_MAX_NESTED_TYPES = 6
_TYPES_AND_FUNCTIONS = frozenset({"ARRAY", "STRUCT", "ROW", "MAP", "DATE", "DATETIME", "TIME", "TIMESTAMP", "CHAR"})

# Keywords to sqlglot, but names that some databases allow without quotes.
_UNRESERVED = frozenset(
    """
    ALTER ANALYZE APPLY ASOF CACHE CLUSTER COMMENT COPY CUBE DATABASE DESCRIBE DIV END FETCH FILTER FINAL FORMAT GLOB
    GLOBAL GRANT ILIKE INSERT INSTALL LATERAL LIMIT LOCK MATCH MINUS NATURAL OFFSET OUT OVER OVERLAPS PARTITION PIVOT
    QUALIFY RANGE REGEXP RETURNING REVOKE RLIKE ROLLBACK ROLLUP ROWS SAMPLE SCHEMA SETTINGS START SUMMARIZE TABLESAMPLE
    TOP UNCACHE UNPIVOT USE VALUES WINDOW XOR
    FULL ISNULL NOTNULL OUTPUT
    """.split()  # noqa: SIM905
)
_OPTIONS = frozenset(
    """
    ABSENT CHARACTER CHARSET DEFAULT EMPTY ERROR FORMAT INDENT KEEP NOT NULL OMIT ON PRETTY RETURNING TITLE USING WITH
    WITHOUT
    """.split()  # noqa: SIM905
)
_NOT_FUNCTIONS = frozenset(
    """
    ALL AND ANY AS BY ELSE EXCEPT EXISTS FROM HAVING IN INTERSECT INTO JOIN LATERAL NOT ON OR OVER SELECT SET TABLE
    THEN UNION UNNEST USING VALUES WHEN WHERE WITH
    """.split()  # noqa: SIM905
)

# sqlglot backtracks, on some text exponentially. Honest SQL stays far below this.
_NODES_PER_TOKEN = 100
_MAX_ATTEMPTS = 100
_MAX_TOKENS_IN_ALL_ATTEMPTS = 500_000

_parsing = ContextVar("parsing", default=False)


def mend(tokens: Tokens, failure: int) -> Iterator[Tokens]:
    """Versions of the tokens that may get past the position `failure`."""
    for position in (failure, failure - 1, failure - 2, failure + 1):
        if key_at(tokens, position) in _UNRESERVED:
            yield _as_plain_name(tokens, position, tokens[position].text)
    for position in (failure, failure - 1):
        if key_at(tokens, position) in _OPERATOR_MARKS:
            yield _with_known_operator(tokens, position)
    if key_at(tokens, failure) == PARAMETER and parameter_name(tokens[failure]) == SUBSTITUTED:
        yield [*tokens[:failure], *added_tokens("AND", tokens[failure]), *tokens[failure:]]  # WHERE a ${more}
    if key_at(tokens, failure) in ("ASC", "DESC") and match("<name>|)|<number>", tokens, failure - 1):
        yield [*tokens[:failure], *tokens[failure + 1 :]]  # MySQL's GROUP BY a DESC
    if key_at(tokens, failure) in _OPTIONS and _enclosing_function(tokens, failure) is not None:
        yield _without_options(tokens, failure)
    if match("<name> ,|)", tokens, failure) and key_at(tokens, _enclosing_function(tokens, failure) or -1) == "STRUCT":
        yield [*tokens[:failure], *added_tokens("AS", tokens[failure]), *tokens[failure:]]  # Spark's STRUCT(a b)
    # A user's function may share its name, but not its arguments, with one that sqlglot knows.
    calls = [call for inside in (failure, failure - 1) if (call := _enclosing_function(tokens, inside)) is not None]
    for call in dict.fromkeys(calls):
        if tokens[call].key not in (PLAIN, "CAST"):
            yield _as_plain_name(tokens, call, tokens[call].text + _DISGUISE)
    for call in dict.fromkeys(calls):
        end = step(tokens, call + 1) - 1
        written = tokens[call + 2 : end]
        if tokens[end].key == ")" and (arguments := plain_arguments(written)) is not written:
            plain = [*tokens[: call + 2], *arguments, *tokens[end:]]
            yield _as_plain_name(plain, call, tokens[call].text.removesuffix(_DISGUISE) + _DISGUISE)


def _disguise_calls(tokens: Tokens, functions: frozenset[str]) -> Tokens:
    """Have sqlglot leave the arguments of these functions as they are. The same object if none is called."""
    calls = [at for at, token in enumerate(tokens) if token.key in functions and key_at(tokens, at + 1) == "("]
    if not calls:
        return tokens
    disguised = list(tokens)
    for position in calls:
        disguised[position] = replace(tokens[position], key=PLAIN, text=tokens[position].text + _DISGUISE)
    return disguised


def _without_nested_type_words(tokens: Tokens) -> Tokens:
    """sqlglot reads ``STRUCT(...)`` first as a type and then as a call, which doubles its work at every level."""
    plain = list(tokens)
    depths = [0]
    for position, token in enumerate(tokens):
        if token.key in ("(", "["):
            depths.append(depths[-1] + (key_at(tokens, position - 1) in _TYPES_AND_FUNCTIONS))
            if depths[-1] > max(depths[-2], _MAX_NESTED_TYPES):
                plain[position - 1] = replace(tokens[position - 1], key=PLAIN)
        elif token.key in (")", "]") and len(depths) > 1:
            depths.pop()
    return plain


def _restore_function_names(tree: exp.Expr) -> exp.Expr:
    for call in tree.find_all(exp.Anonymous, exp.Identifier):  # INSERT INTO log (a) looks like a call too.
        if isinstance(call.this, str) and not call.args.get("quoted"):
            call.set("this", call.this.removesuffix(_DISGUISE))
    return tree


def _with_known_operator(tokens: Tokens, inside: int) -> Tokens:
    """Extensions bring operators such as ``<<=``. Both operands flow into the result of any, as they do into a sum."""

    def are_joined(left: int) -> bool:
        are_marks = {key_at(tokens, left), key_at(tokens, left + 1)} <= _OPERATOR_MARKS
        return are_marks and tokens[left].end == tokens[left + 1].start

    first = last = inside
    while are_joined(first - 1):
        first -= 1
    while are_joined(last):
        last += 1
    if first == last:
        return tokens
    return [*tokens[:first], *added_tokens("+", tokens[first]), *tokens[last + 1 :]]


def _without_options(tokens: Tokens, start: int) -> Tokens:
    """As in ``TRANSLATE(name USING LATIN_TO_UNICODE)``, what ends an argument only says how to treat it."""
    end = next((at for at in top_level(tokens, start) if tokens[at].key in (",", ")")), len(tokens))
    return [*tokens[:start], *tokens[end:]]


def _as_plain_name(tokens: Tokens, position: int, text: str) -> Tokens:
    return [*tokens[:position], replace(tokens[position], key=PLAIN, text=text), *tokens[position + 1 :]]


def _enclosing_function(tokens: Tokens, inside: int) -> int | None:
    depth = 0
    for position in range(inside - 1, 0, -1):
        depth += (tokens[position].key == ")") - (tokens[position].key == "(")
        if depth < 0:
            name = tokens[position - 1]
            is_call = name.is_word and name.key not in _NOT_FUNCTIONS and key_at(tokens, position + 1) != "SELECT"
            return position - 1 if is_call and key_at(tokens, position - 2) not in ("INTO", "TABLE", ".") else None
    return None


class _Failure(NamedTuple):
    grammar: str
    tokens: Tokens
    position: int

    @property
    def reach(self) -> int:
        """How far into the text the parser came."""
        return self.tokens[self.position].start


class Grammar:
    """Parses the tokens of one source."""

    def __init__(self, source: Source, syntax: Syntax, users: frozenset[str] = frozenset()) -> None:
        self._source = source
        self._unsettled = syntax.unsettled_functions.union(map(str.upper, users))
        self._syntax = syntax
        self.has_arrows = "->" in source.text

    def of(self, source: Source) -> Grammar:
        return Grammar(source, self._syntax, self._unsettled)

    def parse(self, tokens: Tokens) -> exp.Expr:
        if is_deep(tokens):
            tokens = _without_nested_type_words(tokens)
        if self.has_arrows:
            tokens = with_plain_json_arrows(tokens, self._syntax)
        tokens = rewrite(tokens, ALWAYS, self._syntax)
        disguised = _disguise_calls(tokens, self._unsettled)
        tree = self._first_success(disguised)
        return tree if disguised is tokens else _restore_function_names(tree)

    def _first_success(self, tokens: Tokens) -> exp.Expr:
        failures = []
        for outcome in islice(
            self._attempts(tokens), min(_MAX_ATTEMPTS, 2 + _MAX_TOKENS_IN_ALL_ATTEMPTS // len(tokens))
        ):
            if isinstance(outcome, exp.Expr):
                return outcome
            failures.append(outcome)
        furthest = _furthest(failures)
        raise Unreadable("the statement cannot be parsed", furthest.tokens[furthest.position])

    def _attempts(self, tokens: Tokens) -> Iterator[exp.Expr | _Failure]:
        own, *relatives = self._syntax.grammars
        outcomes = [self._attempt(own, tokens)]
        yield outcomes[0]
        rewritten = rewrite(tokens, IF_REFUSED, self._syntax)
        for grammar in relatives if rewritten is tokens else [own, *relatives]:
            outcomes.append(self._attempt(grammar, rewritten))
            yield outcomes[-1]
        failures = [each for each in outcomes if isinstance(each, _Failure) and each.tokens is rewritten]
        yield from self._mended_attempts(failures[0])
        if (furthest := _furthest(failures)) is not failures[0]:
            yield from self._mended_attempts(furthest)

    def _mended_attempts(self, failure: _Failure) -> Iterator[exp.Expr | _Failure]:
        """Keep each mend that takes the parser further."""
        mends = mend(failure.tokens, failure.position)
        while mended := next(mends, None):
            outcome = self._attempt(failure.grammar, mended)
            yield _restore_function_names(outcome) if isinstance(outcome, exp.Expr) else outcome
            if isinstance(outcome, _Failure) and outcome.reach > failure.reach:
                failure, mends = outcome, mend(outcome.tokens, outcome.position)

    def _attempt(self, grammar: str, tokens: Tokens) -> exp.Expr | _Failure:
        stop_if_late()
        parser = Dialect.get_or_raise(grammar).parser(max_nodes=_NODES_PER_TOKEN * len(tokens))
        position = 0
        try:
            tree = parser.parse(vocabulary(grammar).translate(tokens), self._source.text)[0]
            if tree is not None and not isinstance(tree, exp.Command):
                return tree
        except ParseError as error:
            if isinstance(error.__cause__, RecursionError):
                raise RecursionError from None
            position = next((detail.get("col") or 0 for detail in error.errors), 0)
        except RecursionError:
            raise
        except Exception:  # sqlglot's builders of functions assume much about their arguments.
            pass
        return _Failure(grammar, tokens, min(position, len(tokens) - 1))


def _furthest(failures: list[_Failure]) -> _Failure:
    return max(failures, key=lambda failure: failure.reach)


def _is_not_ours(record: logging.LogRecord) -> bool:
    return not _parsing.get()


@contextmanager
def quiet_sqlglot() -> Iterator[None]:
    """sqlglot's warnings quote the SQL, secrets and all. They are dropped while we parse, and only then."""
    logging.getLogger("sqlglot").addFilter(_is_not_ours)
    before = _parsing.set(True)
    try:
        yield
    finally:
        _parsing.reset(before)
