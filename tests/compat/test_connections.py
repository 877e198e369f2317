from types import SimpleNamespace

from airflow_ol_ext.compat.connections import conn_ids_of, connection_for, hook_for
from tests.support.shop import connection_json, sql_task


class WithDefault:
    default_conn_id = "of_the_class"

    @property
    def other_conn_id(self):
        raise AssertionError("a property may connect")


def test_an_operators_own_ids_count_and_failing_any_its_classs():
    assert conn_ids_of(sql_task("SELECT 1")) == {"shop"}
    assert conn_ids_of(SimpleNamespace(aws_conn_id="a", sql_conn_id="b", gcp_conn_id=None, conn_id="")) == {"a", "b"}
    operator = WithDefault()
    assert conn_ids_of(operator) == {"of_the_class"}
    operator.conn_id = "own"
    assert conn_ids_of(operator) == {"own"}


def test_a_connection_gives_the_hook_of_its_type(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", connection_json("shop.db"))
    assert (connection_for("shop").host, type(hook_for("shop")).__name__) == ("shop.db", "SqliteHook")
