"""What SQLAlchemy's dialects, drivers and hooks send for themselves, where no server here can show it."""

import pytest

from airflow_ol_ext.operators.housekeeping import is_housekeeping


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("tsql", "SELECT 1 FROM fn_listextendedproperty(default, default, default)"),
        ("tsql", "SELECT object_id(?, 'U')"),
        ("tsql", "SET IDENTITY_INSERT orders ON"),
        ("tsql", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"),
        ("oracle", "\n begin\n :trans_id := dbms_transaction.local_transaction_id( TRUE );\n end;\n"),
        ("oracle", "ALTER SESSION SET ISOLATION_LEVEL=SERIALIZABLE"),
        ("oracle", "SELECT username FROM all_users ORDER BY username"),
        ("mysql", "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"),
        ("postgres", "select nextval('orders_id_seq')"),
        ("postgres", "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY"),
        ("trino", 'SELECT "table_cat" FROM "system"."jdbc"."catalogs"'),
        ("clickhouse", "EXISTS TABLE orders"),
        ("clickhouse", "SELECT currentDatabase()"),
        ("databricks", "SET AUTOCOMMIT = FALSE"),
        ("redshift", "select current_database as TABLE_CAT FROM current_database()"),
        ("duckdb", "INSTALL httpfs;"),
        ("duckdb", "SELECT table_name FROM duckdb_tables()"),
    ],
)
def test_it_is_left_out(dialect, sql):
    assert is_housekeeping(sql, dialect)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "LOAD DATA INFILE 'rows.csv' INTO TABLE orders"),
        ("tsql", "SET IDENTITY_INSERT orders ON; INSERT INTO orders VALUES (1)"),
        ("tsql", "SET IDENTITY_INSERT orders ON\nINSERT INTO orders SELECT * FROM staged"),
        ("tsql", "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED\nSELECT * FROM orders"),
        ("oracle", "ALTER SESSION SET CURRENT_SCHEMA = sales"),
        ("duckdb", "SELECT * FROM duckdb_tables(), orders"),
        ("duckdb", "SELECT * FROM unnest(prices())"),
    ],
)
def test_a_teams_own_work_stays(dialect, sql):
    assert not is_housekeeping(sql, dialect)
