"""Oracle. The service's name stands where a database's would."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery

_COLUMNS = """
SELECT '' AS db, c.owner, c.table_name, c.column_name, c.column_id, c.data_type,
       NVL2(v.view_name, 'VIEW', '') AS table_kind, NVL2(c.column_id, '', 'HIDDEN') AS column_kind
FROM all_tab_columns c
LEFT JOIN all_views v ON v.owner = c.owner AND v.view_name = c.table_name
WHERE c.table_name IN ({tables}) AND c.owner IN ({schemas})
"""
_EASY_CONNECT = r"(?:.*@)?(?:\w*:?//)?([^:/?]*)(?::(\d+))?(?:/([^:/?]+))?"


def _start(client: Client) -> Start:
    sid, schema, host = client.extra.get("sid"), client.stored("schema"), client.stored("host")
    service = client.extra.get("service_name") or (None if sid else schema)
    schemas = [((service and schema) or client.stored("login") or "").upper()]
    if host and bool(sid) != bool(service):
        return Start(client.server("oracle", 1521), service or sid, schemas)
    dsn = client.extra.get("dsn") or host or ""
    if "(" in dsn:
        keys = ("HOST", "PORT", "(?:SERVICE_NAME|SID)")
        host, port, named = ([*re.findall(rf"(?i)\(\s*{key}\s*=\s*([^)\s]+)", dsn), ""][0] for key in keys)
    else:
        host, port, named = re.findall(_EASY_CONNECT, dsn)[0]
    return Start(client.server("oracle", 1521, host, port), named or service, schemas)


def _session(client: Client) -> Sequence[str]:
    login = client.login()
    with suppress(Exception):  # Client libraries before 18 have none.
        login.call_timeout = math.ceil(client.seconds * 1000)
    return client.fetch("SELECT '', SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual")[0]


ORACLE = Platform("oracle", start=_start, session=_session, catalog=CatalogQuery(_COLUMNS))
