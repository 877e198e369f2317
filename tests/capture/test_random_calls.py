"""Random programs over two sessions of real SQLite. The values that arrive show where each output really came from."""

import random
import sqlite3
from contextlib import closing

import pytest

from tests.capture.running import event_of
from tests.python_tasks.running import direct_edges
from tests.support.events import errors, names, unseen

SOURCES, OUTPUTS = ["s1", "s2", "s3"], ["o1", "o2", "o3"]


def run(path, choose):
    connections = [sqlite3.connect(path) for _ in range(2)]
    for connection in connections:
        connection.execute("CREATE TEMP TABLE w (k)")
    for _ in range(choose(range(2, 9))):
        connection, depth = choose(connections), 0
        connection.execute("BEGIN")
        for _ in range(choose(range(1, 7))):
            sql = choose(
                [
                    f"INSERT INTO w SELECT k FROM {choose(SOURCES)}",
                    f"INSERT INTO {choose(OUTPUTS)} SELECT DISTINCT k FROM w",
                    f"INSERT INTO {choose(OUTPUTS)} SELECT k FROM {choose(SOURCES)}",
                    "DELETE FROM w",
                    "SAVEPOINT s",
                    *(["ROLLBACK TO s", "RELEASE s"] if depth else []),
                ]
            )
            depth += sql.startswith("SAVEPOINT") - sql.startswith("RELEASE")
            connection.execute(sql)
        choose([connection.commit, connection.commit, connection.rollback])()
    for connection in connections:
        connection.close()


@pytest.mark.parametrize("seed", range(60))
def test_the_edges_are_exactly_those_that_values_took(tmp_path, seed):
    with closing(sqlite3.connect(path := tmp_path / "own.db")) as database:
        database.executescript("".join(f"CREATE TABLE {name} AS SELECT '{name}' k;" for name in SOURCES))
        database.executescript("".join(f"CREATE TABLE {name} (k);" for name in OUTPUTS))
        event = event_of(lambda: run(path, random.Random(seed).choice))
        true = {f"{name}.k <- {k}.k" for name in OUTPUTS for (k,) in database.execute(f"SELECT k FROM {name}")}
    assert direct_edges(event) == true
    assert "main.w" not in names(event["inputs"] + event["outputs"])
    assert (errors(event), unseen(event)) == ([], [])
