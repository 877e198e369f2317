"""A plain ``connect`` of each driver to a test server. It is looked up at each call, as a task's would be."""

import pytest

from devstack.servers.process import HOST, PASSWORD
from tests.support.needs import missing, need_module

MYSQL_DRIVERS = ["MySQLdb", "pymysql", "mysql.connector", "mysql.connector pure"]
_LOGIN = {"user": "airflow", "password": PASSWORD}


def mysql_login(name, server):
    driver = need_module(name.split()[0])
    if name == "mysql.connector" and not driver.HAVE_CEXT:
        pytest.skip("its C extension needs a newer OpenSSL than the one that Python has loaded")
    own = {"use_pure": "pure" in name, "allow_local_infile": True} if "connector" in name else {"local_infile": True}
    return lambda **more: driver.connect(host=HOST, port=server.port, database=server.database, **_LOGIN, **own, **more)


def odbc_login(server):
    driver = need_module("pyodbc")
    if "PostgreSQL Unicode" not in driver.drivers():
        missing("PostgreSQL's ODBC driver")
    place = f"DRIVER={{PostgreSQL Unicode}};SERVER={HOST};PORT={server.port};DATABASE={server.database}"
    return lambda: driver.connect(f"{place};UID=airflow;PWD={PASSWORD}")


def snowflake_login(server):
    driver = need_module("snowflake.connector")
    return lambda: driver.connect(schema="PUBLIC", **_LOGIN, **server.connection["extra"])


def trino_login(server):
    driver = need_module("trino.dbapi")
    return lambda: driver.connect(HOST, server.port, "airflow", catalog="lake", schema=server.schema)


def redshift_login(server, monkeypatch):
    """PostgreSQL stands in, with Redshift's two catalog views. It refuses the driver's own start-up settings."""
    driver, scramp = need_module("redshift_connector"), need_module("scramp")
    server.run("""
        CREATE VIEW svv_all_columns AS SELECT table_catalog::text AS database_name, table_schema::text AS schema_name,
            table_name::text, column_name::text, ordinal_position::int, data_type::text, column_default::text,
            '' AS remarks FROM information_schema.columns;
        CREATE VIEW svv_all_tables AS SELECT table_catalog::text AS database_name, table_schema::text AS schema_name,
            table_name::text, table_type::text FROM information_schema.tables
    """)

    def drop_own_settings(logged, *_):
        """It logs them just before it sends them."""
        if isinstance(logged, dict):
            for name in logged.keys() - {"user", "database"}:
                del logged[name]

    monkeypatch.setattr(driver.core._logger, "debug", drop_own_settings)
    # It takes the end of PostgreSQL's list of ways to log in for one of them.
    monkeypatch.setattr(driver.core, "ScramClient", lambda ways, *login: scramp.ScramClient(ways[:1], *login))
    monkeypatch.setattr(driver.core.Connection, "handle_PARAMETER_STATUS", lambda *_: None)  # Debian's version is odd.
    return lambda: driver.connect(host=HOST, port=server.port, database=server.database, ssl=False, **_LOGIN)
