"""ConnectorX and ADBC."""

import json

import pytest

from tests.capture.clients.reading import namespaces, read, written
from tests.capture.running import event_of
from tests.support.events import unseen
from tests.support.needs import need_module

pytestmark = pytest.mark.server


@pytest.fixture(params=["sqlite", "postgresql"])
def uri(request, shop):
    if request.param == "sqlite":
        return f"sqlite:///{shop}"
    need_module("adbc_driver_postgresql")
    postgres = request.getfixturevalue("postgres")
    postgres.run("CREATE TABLE customer AS SELECT 1 AS custkey, 'one' AS name")
    return postgres.uri


@pytest.mark.parametrize(("engine", "module"), [("connectorx", "connectorx"), ("adbc", "adbc_driver_sqlite")])
def test_polars_reads_under_the_name_that_a_driver_gives(uri, engine, module):
    need_module(module)
    pl, sql = need_module("polars"), "SELECT name FROM customer WHERE name != 'Ada'"
    event = event_of(lambda: pl.read_database_uri(sql, uri, engine=engine))
    alchemy = need_module("sqlalchemy").create_engine(uri)
    by_driver = event_of(lambda: pl.read_database(sql, alchemy))
    assert (read(event), namespaces(event)) == (read(by_driver), namespaces(by_driver))
    assert (list(read(event).values()), unseen(event), unseen(by_driver)) == (["name"], [], [])
    assert "Ada" not in json.dumps(event)


def test_polars_writes_through_adbc(uri):
    need_module("adbc_driver_sqlite")
    frame = need_module("polars").DataFrame({"name": ["Ada"]})
    event = event_of(lambda: frame.write_database("customer", uri, engine="adbc", if_table_exists="append"))
    assert [(name.rpartition(".")[2], columns) for name, columns in written(event).items()] == [("customer", "name")]


def test_pandas_writes_through_adbc_and_what_is_not_committed_is_no_write(pd, shop):
    adbc = need_module("adbc_driver_sqlite.dbapi")

    def work():
        with adbc.connect(str(shop)) as connection:
            pd.read_sql("SELECT name FROM customer", connection).to_sql("names", connection, index=False)
            connection.cursor().execute("DELETE FROM orders")

    event = event_of(work)
    assert (read(event), written(event)) == ({"main.customer": "name"}, {"main.names": "name"})
