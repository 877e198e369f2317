"""DuckDB as the judge: change one input column, and whatever changes in the result must have an edge from it."""

import random
from collections import Counter

import duckdb
import pytest
from sqlglot import exp

from airflow_ol_ext.sql import analyze
from airflow_ol_ext.sql._expressions import evaluate
from airflow_ol_ext.sql._queries import clauses, joins, set_operations
from tests.sql.generator import SCHEMA, Generator
from tests.sql.seeds import seeds

FIELDS = [(table, column) for table, columns in SCHEMA.items() for column in columns]


@pytest.fixture(scope="module")
def database():
    """The tables in the schema `main`, and for each field a schema in which that field alone is different."""
    chance = random.Random(0)

    def some_values():
        return [chance.choice([None, 0, 1, 1, 2, 2, 3, 4]) for _ in range(9)]

    usual = {field: some_values() for field in FIELDS}
    with duckdb.connect(config={"threads": 1}) as connection:
        for schema, changed in [("main", {}), *(("_".join(field), {field: some_values()}) for field in FIELDS)]:
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            for table, columns in SCHEMA.items():
                lists = ", ".join(f"UNNEST(?::BIGINT[]) AS {column}" for column in columns)
                values = [(usual | changed)[table, column] for column in columns]
                connection.execute(f"CREATE TABLE {schema}.{table} AS SELECT {lists}", values)
        yield connection


def missing_edges(sql, database):
    """The fields that change a part of the result to which the engine gives them no edge."""
    lineage = analyze(sql, "duckdb", SCHEMA)
    names = lineage.statements[0].result

    def rows(schema):
        return database.execute(f"SET schema = '{schema}'").execute(sql).fetchall()

    def part(rows, positions):
        return Counter(tuple(row[position] for position in positions) for row in rows)

    usual, missing = rows("main"), []
    assert len(database.description) == len(names), sql
    for field in FIELDS:
        reached = {edge.column for edge in lineage.edges if (edge.source.name, edge.field) == field}
        if None not in reached and field[0] in sql.split():
            others = [position for position, name in enumerate(names) if name not in reached]
            if part(rows("_".join(field)), others) != part(usual, others):
                missing.append(field)
    return missing


def test_whatever_changes_has_an_edge(database):
    for seed in seeds(60):
        sql = Generator(seed).statement().sql
        assert missing_edges(sql, database) == [], sql


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT t ON a IN (1, 2) USING SUM(b)",
        "SELECT * FROM t PIVOT (SUM(b) AS s, COUNT(b) AS n FOR a IN (1, 2))",
        "SELECT x FROM t UNPIVOT INCLUDE NULLS (x FOR n IN (a, b))",
        "SELECT c FROM t, UNNEST(RANGE(a)) AS r(x)",
        "SELECT * FROM t NATURAL FULL JOIN u",
        "SELECT t.*, v.* FROM t, v",
        "SELECT c FROM t ANTI JOIN u USING (a)",
        "SELECT DISTINCT ON (a) b FROM t ORDER BY a, c, b",
        "SELECT a, SUM(b) AS s FROM t GROUP BY ROLLUP (a, c)",
        "SELECT a + 1 AS n, n * b AS m FROM t WHERE n > 1",
        "SELECT MAX(COLUMNS(* EXCLUDE (a))) FROM t",
        "SELECT r.b FROM (SELECT t AS r FROM t)",
        "SELECT a, b FROM t UNION ALL BY NAME SELECT d AS b, e FROM u",
        "SELECT a FROM t UNION ALL SELECT d FROM u INTERSECT SELECT f FROM v",
        "SELECT l.s FROM t, LATERAL (SELECT SUM(e) AS s FROM u WHERE d = b) l",
        "WITH RECURSIVE r(x, y) AS (SELECT a, b FROM t UNION SELECT y, x FROM r) SELECT x FROM r",
    ],
)
def test_constructs_that_the_generator_lacks(sql, database):
    assert missing_edges(sql, database) == []


def nothing(*arguments):
    return None


def only_the_call(node, scope):
    return [(node.this, evaluate.SAME)]


BROKEN_RULES = {
    "WHERE": lambda patch: patch.setattr(clauses, "filter_rows", nothing),
    "GROUP BY": lambda patch: patch.setattr(clauses, "group_rows", nothing),
    " ON ": lambda patch: patch.setattr(joins, "influence", nothing),
    "EXCEPT": lambda patch: patch.setattr(set_operations, "through", lambda *_: ()),
    "OVER": lambda patch: patch.setitem(evaluate.RULES, exp.Window, only_the_call),
    "COALESCE": lambda patch: patch.setitem(evaluate.RULES, exp.Coalesce, only_the_call),
}


@pytest.fixture(scope="module")
def small_queries():
    return sorted((Generator(seed).query(1).sql for seed in range(400)), key=len)


@pytest.mark.parametrize("keyword", BROKEN_RULES)
def test_the_oracle_catches_an_engine_with_a_rule_broken(keyword, small_queries, database, monkeypatch):
    BROKEN_RULES[keyword](monkeypatch)
    caught = next(sql for sql in small_queries if keyword in sql and missing_edges(sql, database))
    monkeypatch.undo()
    assert missing_edges(caught, database) == []
