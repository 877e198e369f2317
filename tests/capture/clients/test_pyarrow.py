"""PyArrow, on local files."""

import pytest

from tests.capture.clients.calling import evaluated, observed
from tests.capture.clients.reading import read, written
from tests.capture.running import event_of, watching
from tests.support.events import unseen
from tests.support.needs import need_module

pytestmark = pytest.mark.server

ALL = "id name"
READS = [
    ("parquet.read_table('a.parquet')", "a.parquet", ALL),
    ("parquet.read_table('a.parquet', columns=['id'])", "a.parquet", "id"),
    ("parquet.read_table('a.parquet', columns=['name'], filters=[('id', '=', 1)])", "a.parquet", "?"),
    ("parquet.ParquetFile('a.parquet').read()", "a.parquet", "?"),
    ("parquet.ParquetDataset('a.parquet').read()", "a.parquet", "?"),
    ("csv.read_csv('a.csv')", "a.csv", ALL),
    ("csv.read_csv(open('a.csv', 'rb'))", "a.csv", ALL),
    ("csv.open_csv('a.csv', convert_options=csv.ConvertOptions(include_columns=['id'])).read_all()", "a.csv", "id"),
    ("csv.read_csv('a.csv', csv.ReadOptions(column_names=['x', 'y']))", "a.csv", "?"),
    ("feather.read_table('a.feather')", "a.feather", ALL),
    ("ipc.open_file('a.feather').read_all()", "a.feather", ALL),
    ("dataset.dataset(['a.parquet']).to_table()", "a.parquet", "?"),
]
WRITES = [
    ("parquet.write_table(table, 'b.parquet')", "b.parquet", f"{ALL}!"),
    ("parquet.ParquetWriter('b.parquet', table.schema).close()", "b.parquet", f"{ALL}!"),
    ("parquet.write_to_dataset(table, 'parts', partition_cols=['id'])", "parts", ALL),
    ("csv.write_csv(table, 'b.csv')", "b.csv", f"{ALL}!"),
    ("csv.write_csv(table, 'b.csv', csv.WriteOptions(include_header=False))", "b.csv", "?!"),
    ("feather.write_feather(table, 'b.feather')", "b.feather", f"{ALL}!"),
    ("dataset.write_dataset(table, 'out', format='csv', existing_data_behavior='overwrite_or_ignore')", "out", ALL),
]


@pytest.fixture
def names(folder):
    arrow = need_module("pyarrow")
    found = {name: need_module(f"pyarrow.{name}") for name in ("csv", "dataset", "feather", "ipc", "parquet")}
    table = arrow.table({"id": [1, 2], "name": ["Ada", "Bo"]})
    found["parquet"].write_table(table, "a.parquet")
    found["csv"].write_csv(table, "a.csv")
    with arrow.ipc.new_file("a.feather", table.schema) as writer:
        writer.write(table)
    return found | {"arrow": arrow, "table": table}


@pytest.mark.parametrize(("call", "file", "columns"), READS)
def test_a_reader_gives_its_file(names, call, file, columns):
    event = event_of(evaluated(call, **names))
    assert (read(event), written(event), unseen(event)) == ({file: columns}, {}, [])


@pytest.mark.parametrize(("call", "file", "columns"), WRITES)
def test_a_writer_gives_its_file(names, call, file, columns):
    event = event_of(evaluated(call, **names))
    assert (read(event), written(event), unseen(event)) == ({}, {file: columns}, [])


@pytest.mark.parametrize(
    ("call", "causes"),
    [("csv.read_csv(arrow.OSFile('a.csv'))", ["file"]), ("parquet.write_table(table, arrow.BufferOutputStream())", [])],
)
def test_a_stream_has_no_name(names, call, causes):
    event = event_of(evaluated(call, **names))
    assert (read(event), written(event), [each["cause"] for each in unseen(event)]) == ({}, {}, causes)


def test_calls_give_what_they_did(names):
    calls = [*(each[0] for each in READS + WRITES), "csv.read_csv('none')", "pickle.dumps(csv.read_csv)"]
    without = list(observed(calls, **names))
    with watching():
        assert list(observed(calls, **names)) == without
