import sys
import threading

import pytest

from airflow_ol_ext.sql import analyze
from airflow_ol_ext.sql._parsing import limits
from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.tokens import Unreadable
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES


def nested(depth):
    return "SELECT a FROM (" * depth + "SELECT a FROM s" + ") q" * depth


def only_error(sql, dialect="postgres"):
    (error,) = analyze(sql, dialect).errors
    return error.message


@pytest.mark.parametrize(
    "sql",
    [
        nested(limits.MAX_NESTING),
        "SELECT " + "(SELECT " * 200 + "a FROM s" + ")" * 200,
        "SELECT " + "abs(" * 200 + "a" + ")" * 200 + " FROM s",
        "SELECT " + "CASE WHEN true THEN " * 200 + "a" + " END" * 200 + " FROM s",
        "SELECT " + "DATE(" * 50 + "a" + ")" * 50 + " FROM s",
        "SELECT " + "- " * 300 + "a FROM s",
    ],
    ids=["from", "select", "calls", "case", "types", "signs"],
)
def test_deep_sql_resolves_on_a_small_thread_and_leaves_the_process_as_it_was(sql):
    before = sys.getrecursionlimit()
    results = []
    usual = threading.stack_size(512 * 1024)
    try:
        threads = [threading.Thread(target=lambda: results.append(analyze(sql))) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        left = threading.stack_size(usual)
    assert [([edge.field for edge in result.edges], result.errors) for result in results] == [(["a"], ())] * 2
    assert (sys.getrecursionlimit(), left) == (before, 512 * 1024)


def test_nesting_past_the_limit_costs_that_statement():
    lineage = analyze(f"{nested(20_000)}; TRUNCATE t", "postgres")
    assert [error.message for error in lineage.errors] == [
        "the statement is nested deeper than the limit of 500 levels"
    ]
    assert [table.name for table in lineage.outputs] == ["t"]


@pytest.mark.parametrize("piece", ["NOT ", "- ", "CASE ", "["])
def test_nesting_needs_no_parentheses_to_be_refused(piece):
    assert "nested deeper" in only_error(f"SELECT {piece * 2_000} a")


def test_sql_in_sql_has_a_limit():
    sql = "TRUNCATE t"
    for level in range(limits.MAX_EMBEDDING + 1):
        sql = f"DO $q{level}$ {sql} $q{level}$"
    assert "embedded" in only_error(sql)


def test_a_long_statement_is_refused():
    with pytest.raises(Unreadable, match="limit of 400,000 tokens"):
        limits.is_deep(tokenize("a,", COMMON) * 200_001)


def test_a_long_script_keeps_its_start():
    tokens = tokenize("TRUNCATE t; TRUNCATE u; TRUNCATE v", COMMON, limit=3)
    assert [token.key for token in tokens] == ["TRUNCATE", "T", ";", "<error>"]


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_rows_of_constants_make_no_tokens(dialect):
    row = "(1, -2.5e-3, 'it''s (;', NULL, true, DATE '2024-01-01', now(), '1'::int, %s, CAST('1' AS DECIMAL(5, 2)))"
    one, many = (tokenize(f"INSERT INTO t VALUES {', '.join([row] * n)}", SYNTAXES[dialect]) for n in (1, 1000))
    assert [token.key for token in many] == [token.key for token in one]


def test_a_row_that_reads_a_table_is_never_skipped():
    sql = "INSERT INTO t (x) VALUES (1), (2), ((SELECT a FROM s)), (3), (abs((SELECT b FROM s))), (4); TRUNCATE u"
    assert {edge.field for edge in analyze(sql).edges} == {"a", "b"}
    assert len(parse(sql).statements) == 2
