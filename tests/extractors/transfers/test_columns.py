"""How a copy's columns are matched, shown with GenericTransfer on SQLite and with users' own descriptions."""

import sqlite3
from contextlib import closing

import pytest
from airflow.providers.standard.operators.empty import EmptyOperator

from airflow_ol_ext.extractors import File, LineageExtractor, Query, Table, TransferExtractor
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import columns, dangling_edges, dataset, errors, event_at, names, sources
from tests.support.transfers import edges, operator_class, transfer

pytestmark = pytest.mark.usefixtures("shop")
TOTALS = "SELECT custkey, sum(totalprice), 'x' FROM orders WHERE orderstatus = 'F' GROUP BY custkey"


def generic(sql=TOTALS, **arguments):
    ends = {"source_conn_id": "shop", "destination_conn_id": "shop", "destination_table": "totals"}
    return transfer("GenericTransfer", sql=sql, **ends | arguments)


def copied(source, destination, match):
    class Copying(LineageExtractor):
        def describe(self, lineage):
            lineage.copies(source, destination, columns=match)

    event = event_at("start", EmptyOperator(task_id="own"), Copying)
    assert dangling_edges(event) == set()
    return event


def test_a_querys_typed_edges_land_by_position():
    event = event_at("start", generic(), TransferExtractor)
    assert (errors(event), edges(event)) == ([], {"custkey <- custkey", "total <- totalprice AGGREGATION"})
    totals = dataset(event["outputs"], "totals")
    assert sources(totals) == sources(totals, "note") == {"orders.orderstatus FILTER", "orders.custkey GROUP_BY"}
    assert event["job"]["facets"]["sql"]["query"] == TOTALS


def test_a_copy_sets_off_triggers_and_generated_columns(shop):
    with closing(sqlite3.connect(shop)) as database:
        database.executescript(
            "CREATE TABLE t (a, twice AS (a * 2)); CREATE TABLE log (seen);"
            "CREATE TRIGGER noted AFTER INSERT ON t BEGIN INSERT INTO log VALUES (new.a); END;"
            "CREATE TRIGGER idle AFTER DELETE ON t BEGIN DELETE FROM orders; END"
        )
    event = event_at("complete", generic("SELECT name FROM customer", destination_table="t"))
    assert (errors(event), dangling_edges(event), len(event["outputs"])) == ([], set(), 2)
    assert edges(event) == {"a <- name", "twice <- a TRANSFORMATION", "seen <- a"}


def test_target_fields_choose_the_columns_in_any_spelling():
    event = event_at(
        "start", generic("SELECT * FROM customer", insert_args={"target_fields": ['"Total"', "NOTE", "custkey"]})
    )
    assert edges(event) == {"total <- custkey", "note <- name", "custkey <- email"}


def test_each_of_several_queries_is_copied():
    event = event_at("start", generic(["SELECT custkey, 0, name FROM customer", "SELECT orderkey, 0, '' FROM orders"]))
    assert edges(event) == {"custkey <- custkey", "custkey <- orderkey", "note <- name"}


def test_a_table_that_the_preoperator_replaces_has_its_new_columns():
    event = event_at(
        "start", generic("SELECT name FROM customer", preoperator=["DROP TABLE totals", "CREATE TABLE totals (who)"])
    )
    assert (errors(event), edges(event)) == ([], {"who <- name"})


def test_a_paging_clause_of_ones_own_is_part_of_the_query():
    operator = generic("SELECT * FROM customer", page_size=2)
    operator.paginated_sql_statement_clause = "{} ORDER BY email LIMIT {} OFFSET {}"
    assert sources(event_at("start", operator)["outputs"][0]) == {"customer.email SORT"}


def test_rows_that_went_through_python_have_no_edges():
    operator = generic()
    operator._rows_processor = lambda rows, **_: rows
    event = event_at("start", operator)
    assert (names(event["inputs"]), names(event["outputs"])) == (["main.orders"], ["main.totals"])
    assert "columnLineage" not in event["outputs"][0]["facets"]


def test_a_generated_column_takes_no_value(shop):
    with closing(sqlite3.connect(shop)) as connection:
        connection.execute("CREATE TABLE sized (a, twice AS (a * 2), b)")
    operator = generic("SELECT custkey, name FROM customer", destination_table="sized")
    operator.execute({})
    assert edges(event_at("complete", operator)) == {"a <- custkey", "b <- name", "twice <- a TRANSFORMATION"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sql": "SELECT name FROM customer"}, "it has 1 values for 3 columns"),
        ({"sql": "SELECT 1, * FROM unknown WHERE a > 0"}, "not all of its source's columns are known"),
        ({"destination_table": "unknown"}, "the columns there are not known"),
    ],
)
def test_positions_that_are_not_certain_give_datasets_no_edges_and_the_cause(arguments, cause):
    event = event_at("start", generic(**arguments))
    assert (len(event["inputs"]), len(event["outputs"])) == (1, 1)
    assert "columnLineage" not in event["outputs"][0]["facets"]
    assert cause in errors(event)[-1]


def test_a_subclass_is_a_transfer_too():
    own = type("NightlyCopy", (operator_class("GenericTransfer"),), {})
    operator = own(
        task_id="own", sql=TOTALS, source_conn_id="shop", destination_conn_id="shop", destination_table="totals"
    )
    assert "total <- totalprice AGGREGATION" in edges(event_at("start", operator))


class Logs(operator_class("GenericTransfer")):
    def execute(self, context):
        self.move(context)

    def move(self, context):
        super().execute(context)


class Purges(operator_class("GenericTransfer")):
    def execute(self, context):
        self.destination_hook.get_conn().execute("DELETE FROM customer")


@pytest.mark.parametrize("extractor", [None, TransferExtractor])
def test_a_subclass_with_its_own_execute_is_a_transfer_only_if_it_calls_its_parents(extractor):
    ends = {"source_conn_id": "shop", "destination_conn_id": "shop", "destination_table": "totals"}
    logs, purges = (event_at("start", own(task_id="own", sql=TOTALS, **ends), extractor) for own in (Logs, Purges))
    assert (names(logs["outputs"]), errors(logs)) == (["main.totals"], [])
    assert (purges["inputs"], purges["outputs"]) == ([], [])
    assert errors(purges) == ["Purges has an execute() of its own, so what it moves is not known"]


def test_local_files_have_one_name_each(tmp_path):
    event = event_at("complete", transfer("FileTransferOperator", src=f"{tmp_path}/a", dst=f"file://{tmp_path}/b"))
    assert (names(event["inputs"]), names(event["outputs"])) == ([f"{tmp_path}/a"], [f"{tmp_path}/b"])


def test_a_query_into_a_topic():
    [topic] = copied(Query("shop", "SELECT name FROM customer"), "kafka://broker:9092/orders", "position")["outputs"]
    assert (topic["namespace"], topic["name"]) == ("kafka://broker:9092", "orders")
    assert sources(topic, "name") == {"customer.name IDENTITY"}
    assert topic["facets"].get("datasetType", {"datasetType": "TOPIC"})["datasetType"] == "TOPIC"


def test_a_file_takes_a_querys_names_constants_included():
    event = copied(Query("shop", "SELECT upper(name) AS who, 1 AS one FROM customer"), File("s3://b/a"), "position")
    assert (columns(event["outputs"][0]), edges(event)) == (
        [("who", None), ("one", None)],
        {"who <- name TRANSFORMATION"},
    )


def test_a_file_with_no_header_borrows_the_names_that_the_task_gave():
    event = copied(File("s3://b/a"), Table("shop", "totals", columns=["Total"]), "position")
    assert edges(event) == {"total <- Total"}
    assert "named after this column" in str(event["outputs"][0]["facets"]["columnLineage"])


@pytest.mark.parametrize(
    ("source", "match", "expected"),
    [
        (File("s3://b/a"), "name", set()),
        (File("s3://b/a", columns=["NOTE", "other"]), "name", {"note <- NOTE"}),
        (File("s3://b/a", columns=["x", "y", "z"]), "position", {"custkey <- x", "total <- y", "note <- z"}),
        (Table("shop", "customer"), "name", {"custkey <- custkey"}),
        (Table("shop", "customer"), {"NOTE": "EMAIL"}, {"note <- email"}),
        (Query("shop", "SELECT name AS Who FROM customer"), {"note": "who"}, {"note <- name"}),
        (Table("shop", "customer"), None, set()),
    ],
)
def test_matches(source, match, expected):
    event = copied(source, Table("shop", "totals"), match)
    assert (errors(event), edges(event)) == ([], expected)


def test_a_mapping_from_a_column_that_is_not_there_costs_that_edge():
    event = copied(Table("shop", "customer"), Table("shop", "totals"), {"note": "name", "total": "nmae"})
    assert (edges(event), errors(event)) == ({"note <- name"}, ["the source of main.totals has no column nmae"])


@pytest.mark.server
def test_a_copys_edges_are_what_a_before_trigger_leaves_of_them(postgres, monkeypatch):
    postgres.run("""CREATE TABLE t (id text, hidden text, replaced text, usual text); CREATE TABLE kinds (kind text);
        CREATE FUNCTION kind() RETURNS text LANGUAGE sql AS 'SELECT kind FROM kinds';
        ALTER TABLE t ALTER usual SET DEFAULT kind();
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.hidden := md5(NEW.hidden); NEW.replaced := 0; RETURN NEW; END';
        CREATE TRIGGER hide BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()""")
    hook_to(monkeypatch, postgres)
    event = copied(
        Query("shop", "SELECT * FROM customer"), Table(CONN_ID, "t", columns=["id", "hidden", "replaced"]), "position"
    )
    assert (errors(event), edges(event)) == ([], {"id <- custkey", "hidden <- name TRANSFORMATION", "usual <- kind"})
    [source] = dataset(event["outputs"], "t")["facets"]["columnLineage"]["fields"]["hidden"]["inputFields"]
    assert [each["masking"] for each in source["transformations"]] == [True]
