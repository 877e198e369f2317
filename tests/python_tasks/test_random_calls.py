"""Random programs over work tables, on real SQLite. The values that arrive show where each output really came from."""

import random
import sqlite3
from collections import Counter
from contextlib import closing

from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, Snapshot, TablePath
from airflow_ol_ext.lineage.scripts import Script
from airflow_ol_ext.lineage.steps import Sent

PROGRAMS = 300
SOURCES, WORK, OUTPUTS = ["s1", "s2", "s3"], ["w1", "w2"], ["o1", "o2", "o3"]
TABLES = [CatalogTable(TablePath("", "", name), (Column("k"),)) for name in SOURCES + OUTPUTS]
SNAPSHOT = Snapshot(Database("sqlite://", "sqlite"), TABLES, was_asked=True)


def rounds(choose):
    for _ in range(choose([1, 2, 3, 4, 5])):
        work = choose(WORK)
        yield f"CREATE TABLE {work} AS SELECT k FROM {choose(SOURCES)}"
        if choose([True, False, False]):
            yield f"INSERT INTO {work} SELECT k FROM {choose(SOURCES)}"
        yield f"INSERT INTO {choose(OUTPUTS)} SELECT DISTINCT k FROM {work}"
        yield f"DROP TABLE {work}"


def run(program):
    """The edges that the program really has, and its calls as Airflow's collector keeps them."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("".join(f"CREATE TABLE {name} AS SELECT '{name}' k;" for name in SOURCES))
        database.executescript("".join(f"CREATE TABLE {name} (k);" for name in OUTPUTS))
        counted = Counter((sql, database.execute(sql).rowcount) for sql in program)
        true = {(name, k) for name in OUTPUTS for (k,) in database.execute(f"SELECT k FROM {name}")}
    return true, [Sent(0, times, True, True, sql) for (sql, _), times in counted.items()]


def test_no_edge_is_false_and_none_is_lost_in_silence():
    exact = 0
    for seed in range(PROGRAMS):
        program = list(rounds(random.Random(seed).choice))
        true, calls = run(program)
        lineage = Script([sent.shown for sent in calls], "sqlite", calls).lineage(SNAPSHOT, has_run=True)
        found = {(edge.target.name, edge.source.name) for edge in lineage.edges if edge.type == "DIRECT"}

        assert found <= true, program
        assert found == true or lineage.unresolved, program
        assert {table.name for table in lineage.inputs + lineage.outputs}.isdisjoint(WORK), program
        exact += found == true
    assert exact > PROGRAMS / 2
