"""databricks-sql-connector. Its ``executemany`` and ``commit`` go through a cursor's ``execute``."""

from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from airflow_ol_ext.capture import wrapping
from airflow_ol_ext.capture.drivers import dbapi


class _Databricks(dbapi.Driver):
    def endpoint(self, connection: Any, login: dbapi.Login | None) -> Any:
        session = connection.session
        host = session.host.rpartition("://")[2].rstrip("/")
        given = {"host": host, "catalog": session.catalog, "schema": session.schema}
        found = dbapi.endpoint("databricks.DATABRICKS", "databricks", host=host, given=given)
        found.opener = partial(_catalog, _RestApi(session, given))
        return found

    def in_transaction(self, connection: Any) -> object:
        return not getattr(connection.session, "_autocommit", True)

    def ran(self, session: Any, connection: Any, text: str, rows: Any) -> None:
        # Its cursor keeps the count of an earlier statement where the server gives none.
        super().ran(session, connection, text, None)

    def submitted(self, connection: Any, result: Any, error: Any, /, *arguments: Any, **options: Any) -> None:
        """The call does not wait to hear how it ended."""
        if error is None and (session := self.session(connection)):
            session.failed(dbapi.statement(*arguments, **options), self.in_transaction(connection), in_part=True)


class _RestApi:
    """What `databricks_get` needs of a hook, with the credentials of the task's own connection."""

    timeout_seconds: float

    def __init__(self, session: Any, given: dict[str, Any]) -> None:
        vars(self).update(given)
        self.databricks_conn = SimpleNamespace(schema="https")
        self._url = f"https://{given['host']}:{session.port}/api/"
        self._credentials = session.auth_provider

    def _do_api_call(self, request: tuple[str, str]) -> Any:
        import requests

        headers: dict[str, str] = {}
        self._credentials.add_headers(headers)
        answer = requests.get(self._url + request[1], headers=headers, timeout=self.timeout_seconds)
        answer.raise_for_status()
        return answer.json()


def _catalog(api: _RestApi) -> Any:
    from airflow_ol_ext.databases.live import LiveCatalog
    from airflow_ol_ext.databases.platform import Client
    from airflow_ol_ext.databases.platforms.databricks import DATABRICKS

    client = Client(api, None)
    return LiveCatalog(DATABRICKS, client, DATABRICKS.start(client))


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (4, 1), 4)
    dbapi.when_imported("databricks.sql.client", _wrap_client)


def _wrap_client(client: ModuleType) -> None:
    driver = _Databricks()
    driver.connects(client.Connection)
    driver.sends(client.Cursor, "execute")
    driver.around(client.Cursor, "execute_async", driver.submitted)
