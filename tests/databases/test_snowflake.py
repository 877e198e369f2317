import pytest

from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.sql._catalog import Defaults
from devstack.servers.snowflake import Snowflake
from tests.support.databases import CONN_ID, definitions, described, described_by_stock, hook_to, look_up, whole
from tests.support.events import columns, dataset, errors, event_at, names
from tests.support.needs import need_module
from tests.support.shop import sql_task
from tests.support.transfers import transfer

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def shop(snowflake_server):
    server = snowflake_server.new_database()
    server.run(
        "CREATE TABLE orders (id int, note varchar)",
        "CREATE SCHEMA mart",
        "CREATE VIEW mart.notes AS SELECT note FROM public.orders",
        "USE SCHEMA public",
        "CREATE STAGE inbox URL = 's3://lake/raw/'",
        "CREATE STAGE mart.outbox URL = 'azure://acme.blob.core.windows.net/out'",
        "CREATE STAGE scratch",
    )
    return server


def test_names_are_stocks_across_databases(shop, snowflake, monkeypatch):
    snowflake.run("CREATE TABLE orders (elsewhere date)")
    hook = hook_to(monkeypatch, shop)
    sql = f"SELECT * FROM orders, {snowflake.database.lower()}.public.orders"
    ours = described(catalog_of(hook), sql)
    assert set(ours) == {
        (shop.namespace, f"{database}.PUBLIC.ORDERS") for database in (shop.database, snowflake.database)
    }
    assert set(ours) == set(described_by_stock(hook, sql))
    assert sorted(ours.values()) == [[("ELSEWHERE", "DATE")], [("ID", "NUMBER"), ("NOTE", "TEXT")]]


def test_the_hooks_schema_then_public(shop, monkeypatch):
    catalog = catalog_of(hook_to(monkeypatch, shop, {"schema": "mart", "database": shop.database.lower()}))
    snapshot = look_up(catalog, f"SELECT * FROM notes, orders, {shop.database}..orders")
    assert catalog.database.defaults == snapshot.database.defaults == Defaults(shop.database, "MART")
    assert snapshot.table(["NOTES"]).parts == (shop.database, "MART", "NOTES")
    assert snapshot.table(["ORDERS"]).parts == (shop.database, "PUBLIC", "ORDERS")
    assert snapshot.table([shop.database, "", "ORDERS"]) is snapshot.table(["ORDERS"])


@pytest.mark.parametrize(
    ("location", "namespace", "name"),
    [
        ("@inbox", "s3://lake", "raw"),
        ("@public.INBOX/2024/a.csv", "s3://lake", "raw/2024/a.csv"),
        ("@{database}.mart.outbox/a/", "wasbs://out@acme", "a"),
        ("@scratch/a/", Snowflake.namespace, "@{database}.PUBLIC.SCRATCH/a"),
        ("@%orders", Snowflake.namespace, "@{database}.PUBLIC.%ORDERS"),
        ("@~/a.csv", Snowflake.namespace, "@~/a.csv"),
        ("gcs://lake/a/", "gs://lake", "a"),
    ],
)
def test_locations(shop, monkeypatch, location, namespace, name):
    unload = f"COPY INTO '{location.format(database=shop.database)}' FROM (SELECT 1)"
    hook_to(monkeypatch, shop)
    [found] = event_at("start", sql_task(unload, conn_id=CONN_ID))["outputs"]
    assert (found["namespace"], found["name"]) == (namespace, name.format(database=shop.database))


def test_a_stage_without_a_look_up(shop, monkeypatch):
    found = catalog_of(hook_to(monkeypatch, shop)).snapshot([]).location_name("@inbox/a.csv")
    assert found == (shop.namespace, f"@{shop.database}.PUBLIC.INBOX/a.csv")


@pytest.fixture
def sent(monkeypatch):
    """The statements of each login. A test may put errors for statements' endings in ``sent.errors``."""
    connector = need_module("snowflake.connector")
    connect, execute = connector.connect, connector.cursor.SnowflakeCursor.execute
    logins = type("Logins", (list,), {"errors": {}})()

    def watched(cursor, sql, *arguments, **options):
        if options.get("timeout"):  # The driver's own COMMIT has none.
            logins[-1].append(sql)
        for ending, message in logins.errors.items():
            if sql.endswith(ending):
                raise connector.ProgrammingError(message)
        return execute(cursor, sql, *arguments, **options)

    monkeypatch.setattr(connector, "connect", lambda **options: logins.append([]) or connect(**options))
    monkeypatch.setattr(connector.cursor.SnowflakeCursor, "execute", watched)
    return logins


@pytest.mark.parametrize("table", ["t", "public.t", "{database}.public.t"])
def test_a_copy_logs_in_once_an_event_and_needs_no_warehouse(snowflake, moto_server, monkeypatch, sent, table):
    bucket = moto_server.new_bucket()
    moto_server.client("s3").put_object(Bucket=bucket, Key="a.csv", Body=b"1")
    snowflake.run("CREATE TABLE t (a int)", f"CREATE STAGE inbox URL = 's3://{bucket}/'")
    hook_to(monkeypatch, snowflake)
    options = {"table": table.format(database=snowflake.database), "stage": "inbox", "file_format": "(TYPE = 'CSV')"}
    copy = transfer("CopyFromExternalStageToSnowflakeOperator", snowflake_conn_id=CONN_ID, **options)
    for moment in ("start", "complete"):
        sent.clear()
        event = event_at(moment, copy)
        [statements] = sent
        assert [sql.split()[0] for sql in statements[:3]] == ["SELECT", "SHOW", "SHOW"]
        assert not any(" FROM " in sql for sql in statements)
        assert (names(event["outputs"]), errors(event)) == ([f"{snowflake.database}.PUBLIC.T"], [])
        if moment == "start":
            copy.execute({})


def test_types_are_the_information_schemas_and_views_are_marked(snowflake, monkeypatch):
    kinds = ["int", "float", "varchar", "boolean", "date", "timestamp_ntz", "variant", "binary"]
    snowflake.run(f"CREATE TABLE t ({', '.join(f'c_{kind} {kind}' for kind in kinds)})", "CREATE VIEW v AS SELECT 1 a")
    hook = hook_to(monkeypatch, snowflake)
    listed = """SELECT column_name, data_type FROM information_schema.columns
    WHERE table_name = 'T' ORDER BY ordinal_position"""
    assert list(described(catalog_of(hook), "SELECT * FROM t").values()) == [snowflake.run(listed)]
    snapshot = look_up(catalog_of(hook), "SELECT * FROM t, v")
    assert {path.table: table.is_view for path, table in snapshot.tables.items()} == {"T": False, "V": True}


def test_a_views_definition_and_the_whole_database(shop, monkeypatch, sent):
    hook = hook_to(monkeypatch, shop)
    snapshot = look_up(catalog_of(hook), "SELECT * FROM orders, mart.notes")
    assert "SELECT NOTE FROM PUBLIC.ORDERS" in definitions(snapshot)["NOTES"].upper().replace('"', "")
    assert snapshot.table(["MART", "NOTES"]).definition.schemas == ("MART",)
    everything = whole(catalog := catalog_of(hook), "public", "mart")
    assert (everything.tables, everything.routines, catalog.failures) == (snapshot.tables, (), {})
    assert {sql.split()[0] for statements in sent for sql in statements[1:]} == {"SHOW"}


def test_a_table_that_is_missing_or_cannot_be_read_costs_only_itself(shop, monkeypatch, sent):
    hook_to(monkeypatch, shop)
    sent.errors |= {'"GONE"': "Table 'GONE' does not exist or not authorized.", '"NOTES"': "internal error"}
    event = event_at("start", sql_task("SELECT o.id FROM gone, mart.notes, orders o", conn_id=CONN_ID))
    assert columns(dataset(event["inputs"], "ORDERS")) == [("ID", "NUMBER"), ("NOTE", "TEXT")]
    [cause] = errors(event)
    assert cause.startswith(f"Columns of {shop.database}.MART.NOTES are known from the SQL alone")


def test_a_table_that_cannot_be_read_is_not_taken_for_a_later_one(shop, monkeypatch, sent):
    sent.errors['"MART"."ORDERS"'] = "internal error"
    catalog = catalog_of(hook_to(monkeypatch, shop, {"schema": "mart"}))
    assert look_up(catalog, "SELECT * FROM orders").table(["ORDERS"]) is None


def test_a_quoted_name_keeps_its_case(shop, monkeypatch):
    hook_to(monkeypatch, shop)
    event = event_at("start", sql_task('CREATE TABLE "orders" AS SELECT * FROM orders', conn_id=CONN_ID))
    assert names(event["inputs"] + event["outputs"]) == [
        f"{shop.database}.PUBLIC.{name}" for name in ("ORDERS", "orders")
    ]
