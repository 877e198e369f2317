"""Oracle. The service's name stands where a database's would."""

import math
import re

from airflow_ol_ext.databases.definitions import Found
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, first_column
from airflow_ol_ext.databases.snapshot import TablePath

_COLUMNS = """
SELECT '' AS db, c.owner, c.table_name, c.column_name, c.column_id, c.data_type,
       NVL2(v.view_name, 'VIEW', '') AS table_kind, NVL2(c.column_id, '', 'HIDDEN') AS column_kind, '' AS remark
FROM all_tab_columns c
LEFT JOIN all_views v ON v.owner = c.owner AND v.view_name = c.table_name
WHERE {tables:c.table_name} AND {schemas:c.owner}
"""
_SYSTEM = "SYSTEM|XDB|OUTLN|DBSNMP|DVF|GSMADMIN_INTERNAL|APEX_[0-9]+|(APPQOS|AUD|CTX|DV|LBAC|MD|OLAP|ORD|WM)?SYS"
# A public synonym counts as one of the session's schema, where that has nothing of its name.
_SYNONYMS = f"""(
  SELECT DECODE(y.owner, 'PUBLIC', SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), y.owner) AS owner, y.synonym_name AS name,
    NVL2(y.table_owner, '"' || y.table_owner || '".', '') || '"' || y.table_name || '"'
    || NVL2(y.db_link, '@' || y.db_link, '') AS target,
    (SELECT COUNT(*) FROM all_objects o WHERE o.owner = y.table_owner AND o.object_name = y.table_name
     AND o.object_type IN ('PROCEDURE', 'FUNCTION', 'PACKAGE')) AS is_routine
  FROM all_synonyms y
  WHERE ({{tables:y.synonym_name}} OR {{routines:y.synonym_name}}) AND (y.owner <> 'PUBLIC' OR (
    NOT REGEXP_LIKE(NVL(y.table_owner, '-'), '^({_SYSTEM})$') AND NOT EXISTS (SELECT 1 FROM all_objects o
    WHERE o.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND o.object_name = y.synonym_name
      AND o.namespace = 1))))"""
_SOURCES = """
SELECT '', owner, mview_name, '', 0, owner, '', 'materialized view', ''
FROM all_mviews WHERE {schemas:owner} AND {tables:mview_name}
UNION ALL SELECT '', table_owner, table_name, trigger_name, 0, owner,
  CASE WHEN LENGTHB(description) >= 4000 THEN 'the catalog has only the start of its heading' END, 'trigger', ''
FROM all_triggers WHERE status = 'ENABLED' AND {schemas:table_owner} AND {tables:table_name}
UNION ALL SELECT '', owner, table_name, column_name, 0, '', '', 'computed', ''
FROM all_tab_cols WHERE virtual_column = 'YES' AND hidden_column = 'NO' AND data_type_owner IS NULL
  AND {schemas:owner} AND {tables:table_name}
UNION ALL SELECT '', owner, object_name, '', 0, DECODE(authid, 'DEFINER', owner), '', 'routine', ''
FROM all_procedures WHERE object_type IN ('PROCEDURE', 'FUNCTION', 'PACKAGE') AND owner <> 'SYS'
  AND {schemas:owner} AND {routines:object_name}
"""
_SOURCES += f"""UNION ALL SELECT '', owner, name, '', 0, owner,
  DECODE(is_routine, 0, '', 'it is a synonym, which is not followed to a routine'),
  DECODE(is_routine, 0, 'synonym', 'routine'), 'CREATE SYNONYM "' || name || '" FOR ' || target
FROM {_SYNONYMS} WHERE {{schemas:owner}}"""
# Most are of the type LONG, which no union or expression may hold, and which the driver fetches whole.
_TEXTS = {
    "view": "SELECT owner, view_name, '', text FROM all_views WHERE {schemas:owner} AND {tables:view_name}",
    "materialized view": """SELECT owner, mview_name, '', query FROM all_mviews
        WHERE {schemas:owner} AND {tables:mview_name}""",
    "computed": """SELECT owner, table_name, column_name, data_default FROM all_tab_cols
        WHERE virtual_column = 'YES' AND {schemas:owner} AND {tables:table_name}""",
    "trigger": """SELECT table_owner, table_name, trigger_name, 'CREATE TRIGGER ', description,
        NVL2(when_clause, ' WHEN (', ' '), when_clause, NVL2(when_clause, ') ', ''),
        DECODE(TRIM(action_type), 'CALL', 'CALL '), trigger_body
        FROM all_triggers WHERE {schemas:table_owner} AND {tables:table_name}""",
    "routine": """SELECT owner, name, '', DECODE(line, 1, 'CREATE '), text FROM all_source s
        WHERE type IN ('PROCEDURE', 'FUNCTION', 'PACKAGE BODY') AND {schemas:owner} AND {routines:name}
        AND NOT EXISTS (SELECT 1 FROM all_source w WHERE w.owner = s.owner AND w.name = s.name AND w.type = s.type
          AND w.line = 1 AND REGEXP_LIKE(w.text, ' wrapped[[:space:]]+a000000', 'i'))
        ORDER BY owner, name, line""",
}
_QUERY = CatalogQuery(_COLUMNS, sources=_SOURCES, texts=_TEXTS)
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


def _limit_calls(client: Client) -> None:
    client.login().call_timeout = math.ceil(client.seconds * 1000)


def _read_catalog(client: Client, wanted: Paths) -> Found:
    """``a.b`` may be a routine of the package ``a``, and ``a.b.c`` is one of ``a.b``."""
    here = client.database
    packages = [
        TablePath(here.name, here.schema if path.database == here.name else path.database, path.schema)
        for path in wanted.routines
        if path.table
    ]
    return _QUERY(client, Paths(wanted.tables, [*wanted.routines, *packages]))


ORACLE = Platform(
    "oracle",
    start=_start,
    session=lambda client: client.fetch("SELECT '', SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual")[0],
    catalog=_read_catalog,
    schemas=first_column("SELECT username FROM all_users"),
    system_schemas=_SYSTEM,
    time_limit=_limit_calls,
)
