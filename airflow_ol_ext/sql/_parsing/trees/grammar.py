"""Get a tree out of sqlglot: as written, else with what it does not know rewritten, else from a related parser."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple

from sqlglot import Dialect, ParseError, exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens
from airflow_ol_ext.sql._parsing.lexing.tokens import Source, Unreadable
from airflow_ol_ext.sql._parsing.limits import is_deep
from airflow_ol_ext.sql._parsing.syntax import Syntax
from airflow_ol_ext.sql._parsing.trees.mending import (
    disguise_calls,
    mend,
    restore_function_names,
    without_nested_type_words,
)
from airflow_ol_ext.sql._parsing.trees.rewrites import ALWAYS, IF_REFUSED
from airflow_ol_ext.sql._parsing.trees.rewriting import rewrite, with_plain_json_arrows
from airflow_ol_ext.sql._parsing.trees.vocabulary import vocabulary

# sqlglot backtracks, on some text exponentially. Honest SQL stays far below this.
_NODES_PER_TOKEN = 100
_MAX_ATTEMPTS = 100
_MAX_TOKENS_IN_ALL_ATTEMPTS = 500_000

_parsing = ContextVar("parsing", default=False)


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

    def __init__(self, source: Source, syntax: Syntax) -> None:
        self._source = source
        self._syntax = syntax
        self._has_arrows = "->" in source.text

    def of(self, source: Source) -> Grammar:
        return Grammar(source, self._syntax)

    def parse(self, tokens: Tokens) -> exp.Expr:
        if is_deep(tokens):
            tokens = without_nested_type_words(tokens)
        if self._has_arrows:
            tokens = with_plain_json_arrows(tokens, self._syntax)
        tokens = rewrite(tokens, ALWAYS, self._syntax)
        disguised = disguise_calls(tokens, self._syntax.unsettled_functions)
        tree = self._first_success(disguised)
        return tree if disguised is tokens else restore_function_names(tree)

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
            yield restore_function_names(outcome) if isinstance(outcome, exp.Expr) else outcome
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
