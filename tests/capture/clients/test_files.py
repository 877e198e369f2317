"""Folding, scratch files and order, through fsspec's local files and the functions that every entry calls."""

import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import fsspec
import pytest

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.clients import files
from airflow_ol_ext.capture.clients.folders import MOST_NAMES, Folders
from airflow_ol_ext.capture.clients.moves import moves_of
from tests.capture.clients.graphs import graph_of, reached
from tests.capture.clients.reading import has_edges, read, written
from tests.capture.running import event_of
from tests.support.events import names, reads, task_facet, unseen, writes

pytestmark = pytest.mark.usefixtures("folder")


def folded(paths):
    folders = Folders()
    for path in paths:
        folders.add(path)
    return {folders.name_of(path) for path in paths}


def put(path, mode="w"):
    with fsspec.open(str(path), mode) as file:
        file.write("x")


def get(path):
    with fsspec.open(str(path)) as file:
        return file.read()


def test_a_hundred_files_keep_their_names_and_one_more_gives_the_folder():
    paths = [f"raw/day/{number}.csv" for number in range(101)]
    assert (folded(paths[:100]), folded([*paths, "conf/a.json"])) == (set(paths[:100]), {"raw/day", "conf/a.json"})


@pytest.mark.parametrize("seed", range(3))
def test_the_names_do_not_depend_on_the_order(seed):
    paths = [f"raw/{day}/{number}" for day, size in (("a", 150), ("b", 2)) for number in range(size)]
    paths += [f"logs/{number}/part" for number in range(120)]
    random.Random(seed).shuffle(paths)
    assert folded(paths) == {"raw/a", "raw/b/0", "raw/b/1", "logs"}


def test_a_wide_tree_loses_its_deepest_level():
    found = folded([f"raw/{month}/{day}/{hour}" for month in range(3) for day in range(30) for hour in range(24)])
    assert len(found) <= MOST_NAMES
    assert "raw/0/0" in found


def test_a_folder_is_never_said_to_be_replaced():
    event = event_of(lambda: [files.written(f"s3://lake/out/{number}", replaces=True) for number in range(150)])
    assert written(event) == {"out": "?"}


def test_memory_does_not_follow_the_objects_or_the_scratch_files(scratch):
    sizes = []

    def work():
        for number in range(2_200):
            files.copied(f"s3://lake/in/{number}", f"{scratch}/{number}")
            files.copied(f"{scratch}/{number}", f"s3://lake/out/{number % 7}/{number}")
        sizes.append(len(moves_of(journal.current)._seen))

    event = event_of(work)
    assert (set(read(event)), set(written(event))) == ({"in"}, {f"out/{number}" for number in range(7)})
    assert sizes[0] < 500


def test_fsspec_reads_overwrites_and_appends(folder):
    (folder / "a").write_text("x")
    event = event_of(lambda: (put("b", "w"), put("c", "a"), get("a"), fsspec.filesystem("file").cp("a", "d")))
    assert (read(event), written(event), has_edges(event)) == ({"a": "?"}, {"b": "?!", "c": "?", "d": "?!"}, False)


def test_a_file_that_is_read_and_then_archived_still_reaches_the_task(folder):
    (folder / "a").write_text("x")
    event = event_of(lambda: (get("a"), fsspec.filesystem("file").cp("a", "archive")))
    copy = writes(event, f"{folder}/archive")[0]
    assert {each["step"] for each in reads(event, f"{folder}/a")} > {copy["step"]}


def test_listing_and_memory_are_nothing(folder):
    system = fsspec.filesystem("file")
    event = event_of(lambda: (system.ls("."), system.exists("a"), put("memory://a"), get("memory://a")))
    assert (event["inputs"], event["outputs"], unseen(event)) == ([], [], [])


def test_an_object_storage_path_appears_once(folder):
    try:
        from airflow.sdk import ObjectStoragePath
    except ImportError:
        from airflow.io.path import ObjectStoragePath
    source, target = ObjectStoragePath(f"file://{folder}/a"), ObjectStoragePath(f"file://{folder}/b")
    (folder / "a").write_text("x")

    def work():
        with source.open("rb") as one, target.open("wb") as other:
            other.write(one.read())

    event = event_of(work)
    assert (read(event), written(event)) == ({"a": "?"}, {"b": "?!"})


def test_a_scratch_file_is_no_dataset_unless_it_is_left(scratch):
    def work():
        for name in ("gone", "left"):
            put(f"{scratch}/{name}")
            get(f"{scratch}/{name}")
        Path(scratch, "gone").unlink()

    event = event_of(work)
    assert names(event["inputs"]) == names(event["outputs"]) == [f"{scratch}/left"]


def test_a_file_that_an_earlier_task_left_is_a_dataset_although_it_is_removed(scratch):
    Path(scratch, "handed").write_text("x")
    time.sleep(0.03)
    event = event_of(lambda: (get(f"{scratch}/handed"), Path(scratch, "handed").unlink()))
    assert names(event["inputs"]) == [f"{scratch}/handed"]


def test_files_keep_their_places_among_statements(shop):
    def work():
        with closing(sqlite3.connect(shop)) as connection:
            for table in ("customer", "orders"):
                connection.execute(f"SELECT custkey FROM {table}")
                files.written("s3://lake/keys", ["custkey"], replaces=False)
                files.written(f"s3://lake/{table}", ["custkey"], replaces=True)

    event = event_of(work)
    [[written_at], [read_at]] = [writes(event, "orders"), reads(event, "main.orders")]
    assert writes(event, "customer")[0]["step"] < read_at["step"] < written_at["step"]
    assert "unordered" not in task_facet(event)


def test_an_upload_has_what_was_fetched_and_written_with_a_plain_open(shop):
    def work():
        with closing(sqlite3.connect(shop)) as connection:
            Path("a.csv").write_text(str(connection.execute("SELECT email FROM customer").fetchall()))
        files.copied("a.csv", "s3://lake/out.csv")

    event = event_of(work)
    del event["job"]["facets"]["sourceCode"]
    assert reached(graph_of("OwnOperator", export=event), "customer.email") == {"out.csv"}


@pytest.mark.parametrize(
    ("writes", "reads", "meets"),
    [
        (range(150), range(150), True),
        (range(150), ["*.csv"], True),
        (range(150), [7], True),
        ([7], range(150), True),
        ([7], [8], False),
    ],
)
def test_a_writers_and_a_readers_names_meet(writes, reads, meets):
    def export():
        files.read("s3://lake/source", ["email"])
        for name in writes:
            files.written(f"s3://lake/day/{name}", ["email"], replaces=True)

    def load():
        for name in reads:
            files.read(f"s3://lake/day/{name}", ["email"])
        files.written("s3://lake/end", ["email"], replaces=True)

    graph = graph_of(export=event_of(export), load=event_of(load))
    assert ("end" in reached(graph, "source.email")) is meets
    assert any(hop.column and hop.column.table.name == "source" for hop in graph.trace("end.email").hops) is meets
