"""pandas and Polars, on local files and SQLite."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from functools import partial
from multiprocessing import get_context

import pytest

from tests.capture.clients.calling import evaluated, observed
from tests.capture.clients.reading import has_edges, read, written
from tests.capture.running import event_of, watching
from tests.support.events import reads, unseen
from tests.support.needs import need_module

pytestmark = pytest.mark.server

PEOPLE = {"id": [1, 2], "name": ["Ada", "Bo"], "email": ["ada@example.com", "bo@example.com"]}
ALL = "id name email"


@pytest.fixture
def df(pd, folder):
    frame = pd.DataFrame(PEOPLE)
    frame.to_csv("a.csv", index=False)
    frame.to_csv("bare.csv", index=False, header=False)
    frame.to_parquet("a.parquet")
    frame.to_feather("a.feather")
    frame.to_json("a.json", orient="records")
    frame.to_json("a.jsonl", orient="records", lines=True)
    return frame


@pytest.fixture
def pl(df):
    return need_module("polars")


@pytest.mark.parametrize(
    ("call", "file", "columns"),
    [
        ("pd.read_csv('a.csv')", "a.csv", ALL),
        ("pd.read_csv(filepath_or_buffer='a.csv', usecols=[0, 2], index_col='id')", "a.csv", "id email"),
        ("pd.read_csv('a.csv', usecols=lambda name: name != 'id')", "a.csv", "name email"),
        ("pd.read_csv('a.csv', usecols=['id'], chunksize=1)", "a.csv", "id"),
        ("pd.read_csv('a.csv', chunksize=1)", "a.csv", "?"),
        ("pd.read_csv('a.csv', header=0, names=['x', 'y', 'z'])", "a.csv", "?"),
        ("pd.read_csv('bare.csv', header=None)", "bare.csv", "?"),
        ("pd.read_csv('bare.csv')", "bare.csv", "?"),
        ("pd.read_csv('a.csv', header=[0, 1])", "a.csv", "?"),
        ("pd.read_csv(open('a.csv'))", "a.csv", ALL),
        ("pd.read_parquet('a.parquet', columns=['name'])", "a.parquet", "name"),
        ("pd.read_parquet('a.parquet', columns=['name'], filters=[('id', '=', 1)])", "a.parquet", "?"),
        ("pd.read_feather('a.feather')", "a.feather", ALL),
        ("pd.read_json('a.json')", "a.json", ALL),
        ("pd.read_json('a.jsonl', lines=True)", "a.jsonl", ALL),
    ],
)
def test_pandas_reads(pd, df, call, file, columns):
    event = event_of(evaluated(call, pd=pd))
    assert (read(event), written(event)) == ({file: columns}, {})
    assert "Ada" not in json.dumps(event)


@pytest.mark.parametrize(
    ("call", "columns"),
    [
        ("df.to_csv('b')", f"{ALL}!"),
        ("df.set_index('id').to_csv('b', columns=['name'])", "id name!"),
        ("df.set_index('id').to_csv('b', index=False)", "name email!"),
        ("df.to_csv('b', header=['x', 'y', 'z'], index_label='row')", "row x y z!"),
        ("df.to_csv('b', mode='a', header=False)", ALL),
        ("df.to_csv('b', header=0)", "?!"),
        ("df.to_csv(open('b', 'a'))", ALL),
        ("df.to_csv(gzip.open('b', 'wt'))", f"{ALL}!"),
        ("df.pipe(type(df).to_csv, 'b')", f"{ALL}!"),
        ("df['name'].to_csv('b')", "?!"),
        ("df.pivot(index='id', columns='name', values='email').to_csv('b')", "?!"),
        ("df.T.to_csv('b')", "?!"),
        ("pd.DataFrame([range(1001)]).add_prefix('c').to_csv('b')", "?!"),
        ("df.set_index('id').to_parquet('b')", f"{ALL}!"),
        ("df.to_parquet('b', partition_cols=['id'])", ALL),
        ("df.to_json('b', orient='records')", f"{ALL}!"),
        ("df.to_pickle('b')", "?!"),
    ],
)
def test_pandas_writes(pd, df, call, columns):
    event = event_of(evaluated(call, pd=pd, df=df))
    assert (read(event), written(event)) == ({}, {"b": columns})
    assert "Ada" not in json.dumps(event)


def test_only_chosen_columns_are_needed_by_name(pd, df):
    event = event_of(lambda: (pd.read_csv("a.csv"), pd.read_parquet("a.parquet", columns=["id"]).to_csv("b")))
    [whole], [chosen] = (reads(event, each["name"]) for each in event["inputs"])
    assert (whole.get("named"), whole["unnamed"], chosen["named"]) == (None, ALL.split(), ["id"])
    assert (has_edges(event), unseen(event)) == (False, [])


def test_workbooks(pd, df):
    need_module("openpyxl")

    def work():
        with pd.ExcelWriter("b.xlsx") as book:
            df[["id"]].to_excel(book, sheet_name="one", index=False)
            df[["name"]].to_excel(book, sheet_name="two", index=False)
        pd.read_excel("b.xlsx", sheet_name=None)

    event = event_of(work)
    assert (read(event), written(event)) == ({"b.xlsx": "id name"}, {"b.xlsx": "id name!"})
    assert read(event_of(lambda: pd.ExcelFile("b.xlsx").parse("two"))) == {"b.xlsx": "name"}


def test_buffers_members_of_archives_and_failed_calls_are_nothing(pd, df):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as made:
        made.write("a.csv")

    def work():
        pd.read_csv(io.StringIO(df.to_csv()))
        df.to_parquet(io.BytesIO())
        with zipfile.ZipFile(archive) as opened:
            pd.read_csv(opened.open("a.csv"))
        with pytest.raises(ValueError, match="Usecols"):
            pd.read_csv("a.csv", usecols=["nothing"])

    event = event_of(work)
    assert (event["inputs"], event["outputs"], unseen(event)) == ([], [], [])


def test_tables_come_from_the_driver(pd, df, shop):
    def work():
        with closing(sqlite3.connect(shop)) as connection:
            pd.read_sql("SELECT name FROM customer", connection).to_sql("names", connection, index=False)

    event = event_of(work)
    assert (read(event), list(written(event))) == ({"main.customer": "name"}, ["main.names"])
    assert (has_edges(event), unseen(event)) == (False, [])


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_a_connection_of_an_unknown_driver_is_admitted(pd, shop):
    class Connection:
        cursor = sqlite3.connect(shop).cursor

    event = event_of(lambda: pd.read_sql("SELECT name FROM customer", Connection()))
    assert unseen(event) == [{"scope": "anywhere", "cause": "driver"}]


@pytest.mark.parametrize(
    ("call", "inputs", "outputs"),
    [
        ("pl.read_csv('a.csv', columns=['id']).write_parquet('b')", {"a.csv": "id"}, {"b": "id!"}),
        ("pl.read_csv('a.csv', row_index_name='n').write_csv('b')", {"a.csv": ALL}, {"b": f"n {ALL}!"}),
        ("pl.read_csv('bare.csv', has_header=False).write_csv()", {"bare.csv": "?"}, {}),
        ("pl.read_csv('a.csv', new_columns=['x', 'y', 'z'])", {"a.csv": "?"}, {}),
        ("pl.read_ipc('a.feather').write_ndjson('b')", {"a.feather": ALL}, {"b": f"{ALL}!"}),
        ("pl.read_json('a.json').write_parquet('b', partition_by='id')", {"a.json": ALL}, {"b": ALL}),
        ("pl.read_parquet(['a.parquet'], columns=['id']).write_csv(open('b', 'ab'))", {"a.parquet": "id"}, {"b": "id"}),
        ("pl.scan_parquet('a.parquet').select('id').sink_csv('b')", {"a.parquet": "?"}, {"b": "?!"}),
        ("pl.collect_all([pl.LazyFrame({'a': [1]}).sink_csv('b', lazy=True)])", {}, {"b": "?"}),
        ("pl.read_csv(b'id\\n1').write_ipc(io.BytesIO())", {}, {}),
    ],
)
def test_polars(pl, call, inputs, outputs):
    event = event_of(evaluated(call, pl=pl))
    assert (read(event), written(event), has_edges(event), unseen(event)) == (inputs, outputs, False, [])


def test_a_pattern_is_its_folder_and_a_lazy_frame_stays_lazy(pl, folder):
    (folder / "empty").mkdir()
    assert read(event_of(lambda: pl.scan_csv(f"{folder}/empty/part-?.csv"))) == {"empty": "?"}


def test_references_from_before_the_task_are_watched_and_can_be_pickled(pd, df):
    early = partial(pd.read_csv, usecols=["id"])

    def work():
        early("a.csv")
        with get_context("fork").Pool(1) as pool:
            assert [frame.shape for frame in pool.map(early, ["a.csv"]) + pool.map(pd.read_json, ["a.json"])] == [
                (2, 1),
                (2, 3),
            ]

    assert read(event_of(work)) == {"a.csv": "id", "a.json": ALL}


def test_pandas_behaves_as_without_capture(pd, df):
    calls = [
        "pd.read_csv('a.csv', sep='(?:,)')",
        "list(pd.read_csv('a.csv', chunksize=1))",
        "pd.read_csv('absent.csv')",
        "pd.read_csv()",
        "pd.read_csv('a.csv', nonsense=1)",
        "pd.read_parquet('a.parquet', columns=['id'])",
        "df.to_csv(), df.to_csv('b'), df.to_json(orient='split')",
        "df.to_csv('b', columns=iter(['id']))",
        "df.to_csv('b', columns=['absent'])",
        "signature(pd.read_csv), signature(df.to_parquet), pd.read_csv.__doc__, pd.read_json.__module__",
        "pickle.dumps([pd.read_csv, pd.DataFrame.to_csv])",
    ]
    plain, code = list(observed(calls, pd=pd, df=df)), pd.read_csv.__code__
    with watching():
        assert list(observed(calls, pd=pd, df=df)) == plain
    assert plain[0][2][0][2] == "<string>"
    assert (pd.read_csv.__code__, list(observed(calls, pd=pd, df=df))) == (code, plain)


def test_polars_behaves_as_without_capture(pl):
    calls = [
        "pl.read_csv('a.csv', columns=[0])",
        "pl.read_csv('a.csv').write_avro('b')",
        "pl.read_parquet('absent')",
        "pl.scan_csv('a.csv').sink_csv('b', nonsense=1)",
        "signature(pl.read_csv), signature(pl.LazyFrame.sink_csv), pickle.dumps(pl.scan_csv)",
    ]
    with pl.Config(verbose=False), pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLARS_WARN_UNSTABLE", "1")
        plain = list(observed(calls, pl=pl))
        with watching():
            assert list(observed(calls, pl=pl)) == plain


def test_a_fault_of_ours_is_admitted_and_does_not_reach_the_task(pd, df, monkeypatch):
    monkeypatch.setattr("airflow_ol_ext.capture.clients.files.name_of", lambda file: 1 / 0)
    shapes = []
    event = event_of(lambda: shapes.append(pd.read_csv("a.csv").shape))
    assert (shapes, unseen(event)) == ([(2, 3)], [{"scope": "anywhere", "cause": "driver"}])


def test_an_unknown_major_version_is_left_alone(pd, monkeypatch):
    monkeypatch.setattr(pd, "__version__", "9.0.0")
    code = pd.read_csv.__code__
    with watching():
        assert pd.read_csv.__code__ is code
