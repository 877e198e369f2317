import pytest

from airflow_ol_ext.lineage.row_counts import rows_written
from airflow_ol_ext.lineage.steps import Sent
from airflow_ol_ext.sql import analyze

INSERT = "INSERT INTO t (a) SELECT a FROM s"
OTHER_INSERT = "INSERT INTO t (a) VALUES (1)"
UPDATE = "UPDATE t SET a = 1"
CREATE = "CREATE TABLE t AS SELECT a FROM s"


@pytest.mark.parametrize(
    ("dialect", "sent", "rows"),
    [
        ("postgres", {INSERT: 5}, 5),
        ("postgres", {INSERT: 0}, 0),
        ("postgres", {INSERT: None}, None),
        ("postgres", {INSERT: 5, OTHER_INSERT: 1}, 6),
        ("postgres", {INSERT: 5, OTHER_INSERT: None}, None),
        ("postgres", {"DELETE FROM t": 9, INSERT: 5}, 5),
        ("postgres", {"DELETE FROM t": 9}, None),
        ("postgres", {INSERT: 5, "TRUNCATE t": None, OTHER_INSERT: 1}, 1),
        ("postgres", {UPDATE: 3}, 3),
        ("postgres", {INSERT: 5, UPDATE: 5}, None),
        ("postgres", {f"{INSERT}; {OTHER_INSERT}": 1}, None),
        ("postgres", {f"WITH gone AS (DELETE FROM u RETURNING a) {INSERT}": 5}, None),
        ("postgres", {CREATE: 4}, 4),
        ("postgres", {"CREATE VIEW t AS SELECT a FROM s": 0}, None),
        ("snowflake", {CREATE: 1}, None),
        ("mysql", {f"{INSERT} ON DUPLICATE KEY UPDATE a = 2": 4}, None),
        ("mysql", {"REPLACE INTO t (a) SELECT a FROM s": 4}, None),
        ("sqlite", {f"{INSERT} WHERE a <> 'returning'": 2}, 2),
        ("sqlite", {f"{INSERT} WHERE a <> '--' RETURNING a": 0}, None),
        ("sqlite", {f"{INSERT} RETURNING a": 0}, None),
    ],
)
def test_a_count_is_given_only_where_it_surely_belongs(dialect, sent, rows):
    ran = [(sql, Sent(rows=count)) for sql, count in sent.items()]
    counts = rows_written(analyze(list(sent), dialect).statements, ran, dialect)
    assert list(counts.values()) == ([] if rows is None else [rows])


def test_a_split_script_matches_without_its_comments_and_repeats_add_up():
    statements = analyze(f"-- first\n{INSERT};\n/* again */ {INSERT};", "postgres").statements
    assert list(rows_written(statements, [(f"{INSERT};", Sent(times=2, rows=10))], "postgres").values()) == [10]
