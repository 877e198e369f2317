"""Drivers for which there is no server here, with only the layer that speaks to one replaced.

Each function gives the driver's ``connect`` and the fields of the Airflow connection to the same place. Every server
has the tables ``a`` and ``b``, with the column ``x``, and refuses a statement that has ``nothing_here`` in it.
"""

import io
import json
from unittest import mock

from devstack.servers.process import HOST, PASSWORD
from tests.support.needs import need_module

CLOSED_PORT = 9
_LOGIN = {"host": HOST, "port": CLOSED_PORT, "login": "airflow", "password": PASSWORD}


def oracledb(monkeypatch):
    driver, thin = need_module("oracledb"), need_module("oracledb.thin_impl")

    class Wire(thin.ThinConnImpl):
        def process_sync_operation(self, owner, name, arguments, options):
            if name in ("connect", "close"):
                owner._impl = self if name == "connect" else None
            elif name.startswith("execute"):
                owner._impl.statement = str.strip(arguments[0] or owner._impl.statement)
                if "nothing_here" in owner._impl.statement:
                    raise driver.DatabaseError("ORA-00904: nothing_here")
            elif name == "fetchall":
                columns = [("", "AIRFLOW", table, "X", 1, "NUMBER") for table in "AB"]
                return columns if "all_tab_columns" in owner.statement else [("", "AIRFLOW")]
            return None

        def create_cursor_impl(self, scrollable):
            return mock.Mock(rowcount=2, statement="")

        def set_call_timeout(self, value):
            pass

    monkeypatch.setattr(thin, "ThinConnImpl", Wire)
    fields = {"conn_type": "oracle", **_LOGIN, "extra": {"service_name": "shop"}}
    return lambda: driver.connect(f"airflow/{PASSWORD}@{HOST}:{CLOSED_PORT}/shop"), fields


def pymssql(monkeypatch):
    driver = need_module("pymssql")

    class Wire(driver._mssql.MSSQLConnection):
        rows_affected, rows = 2, iter(())

        def __init__(self, **login):
            pass

        def execute_query(self, sql, values=None):
            if "nothing_here" in sql:
                raise driver.ProgrammingError(207, "nothing_here")
            columns = [("shop", "dbo", table, "x", 1, "int") for table in "ab"]
            self.rows = iter(columns if "INFORMATION_SCHEMA" in sql else [("shop", "dbo")] * ("DB_NAME" in sql))

        execute_non_query = execute_query

        def get_header(self):
            return (("x", 3, None, None, None, None, None),)

        def get_iterator(self, row_format):
            return self.rows

        def init_procedure(self, name):
            return mock.Mock(parameters={})

    monkeypatch.setattr(driver._mssql, "connect", Wire)
    fields = {"conn_type": "mssql", **_LOGIN, "schema": "shop"}
    return lambda: driver.connect(HOST, "airflow", PASSWORD, "shop", port=CLOSED_PORT), fields


def databricks(monkeypatch):
    driver, requests = need_module("databricks.sql"), need_module("requests")

    def execute_command(operation, **_):
        if "nothing_here" in operation:
            raise driver.exc.ServerOperationError("nothing_here")
        return mock.Mock(is_staging_operation=False, num_modified_rows=2)

    def unity_catalog(adapter, request, **_):
        answer = requests.Response()
        body = {"default_catalog_name": "main", "columns": [{"name": "x", "type_name": "INT"}]}
        answer.status_code = 200 if request.headers["Authorization"] == f"Bearer {PASSWORD}" else 401
        answer.raw = io.BytesIO(json.dumps(body).encode())
        return answer

    backend = mock.MagicMock(execute_command=execute_command)
    monkeypatch.setattr(need_module("databricks.sql.session"), "ThriftDatabricksClient", lambda **_: backend)
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", unity_catalog)
    extra = {"enable_telemetry": False, "_port": CLOSED_PORT}
    fields = {"conn_type": "databricks", "host": HOST, "password": PASSWORD, "extra": {"http_path": "/sql", **extra}}
    return lambda **more: driver.connect(HOST, "/sql", PASSWORD, **extra, **more), fields


def clickhouse(monkeypatch):
    urllib3 = need_module("urllib3")

    def native(names, rows):
        def text(value):
            return bytes([len(value)]) + value.encode()

        columns = (
            text(name) + text("String") + b"".join(text(row[at]) for row in rows) for at, name in enumerate(names)
        )
        return bytes([len(names), len(rows)]) + b"".join(columns)

    def request(pool, method, url, body=None, **_):
        sent = body if isinstance(body, bytes | str) or body is None else b"".join(body)
        sql, answer = f"{url} {sent}", b""
        if "version()" in sql or "version%28" in sql:
            answer = b"25.8.1.1\tUTC\n"
        elif "system.settings" in sql:
            answer = native(["name", "value", "readonly"], [])
        elif "system.columns" in sql:
            answer = native("abcdef", [("", "shop", table, "x", "1", "String") for table in "ab"])
        elif "DESCRIBE" in sql:
            names = [
                "name",
                "type",
                "default_type",
                "default_expression",
                "comment",
                "codec_expression",
                "ttl_expression",
            ]
            answer = native(names, [("x", "String", "", "", "", "", "")])
        elif "FORMAT Native" in sql and "INSERT" not in sql:
            answer = native(["x"], [("1",)])
        summary = {"X-ClickHouse-Summary": json.dumps({"written_rows": "2"})}
        status = 400 if "nothing_here" in sql else 200
        return urllib3.HTTPResponse(io.BytesIO(answer), summary, status, preload_content=False)

    monkeypatch.setattr(urllib3.PoolManager, "request", request)
    fields = {"conn_type": "clickhouse", **_LOGIN, "schema": "shop"}
    place = {"host": HOST, "port": CLOSED_PORT, "username": "airflow", "password": PASSWORD, "database": "shop"}
    return lambda: need_module("clickhouse_connect.dbapi").connect(**place), fields
