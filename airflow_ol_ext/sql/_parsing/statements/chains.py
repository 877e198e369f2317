"""Snowflake's ``a ->> b``: statements that run in turn, where ``FROM $1`` is the result of the one before."""

import re
from collections.abc import Callable
from dataclasses import replace

from airflow_ol_ext.sql._parsing.lexing.patterns import Cursor, Tokens, filled
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, QUOTED
from airflow_ol_ext.sql._parsing.script import Action
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._parsing.trees.rewriting import clauses_of

LINK = (
    "- > > SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|DROP|TRUNCATE|SHOW|DESC|DESCRIBE|CALL|COPY|BEGIN|COMMIT"
    "|ROLLBACK|GRANT|REVOKE|UNDROP"
)


def read_chain(clause: Clause, read: Callable[[Clause], list[Action]]) -> list[Action]:
    links = [clause.until(LINK)]
    while clause.accept("- > >"):
        links.append(clause.until(LINK))
    actions: list[Action] = []
    results: list[Tokens] = []
    for number, link in enumerate(links, 1):
        tokens = _with_results(link, results)
        results.append(())
        if number < len(links) and Cursor(link).at("SELECT|WITH"):
            results[-1] = [replace(link[0], key=QUOTED, text=f"#result {number}")]
            tokens = filled("CREATE TEMPORARY TABLE {} AS {}", link[0], results[-1], tokens)
        actions += read(clause.over(tokens))
    return actions


def _with_results(link: Tokens, results: list[Tokens]) -> Tokens:
    """A result that is no query's stays a placeholder."""
    tokens = list(link)
    for position, (token, clause) in enumerate(zip(link, clauses_of(link), strict=True)):
        if clause == "FROM" and token.key != QUOTED and re.fullmatch(r"\$[1-9]\d{0,3}", token.text):
            back = int(token.text[1:])
            name = results[-back] if back <= len(results) else ()
            tokens[position] = replace(token, key=QUOTED, text=name[0].text) if name else replace(token, key=PARAMETER)
    return tokens
