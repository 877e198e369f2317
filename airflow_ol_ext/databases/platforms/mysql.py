"""MySQL and MariaDB."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from airflow_ol_ext.databases.definitions import StoredSql
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting, Texts, first_column, text_of

# The two comments are MariaDB's time limit and MySQL's. Each server passes over the other's.
_LIMIT = "/*M!100102 SET STATEMENT max_statement_time = {milliseconds}e-3 FOR */ "
_SELECT = _LIMIT + "SELECT /*+ MAX_EXECUTION_TIME({milliseconds}) */"
# Both sides of the join are filtered, or the server opens every table that it has.
_COLUMNS = """
       '' AS db, c.table_schema, c.table_name, c.column_name, c.ordinal_position, c.column_type, t.table_type,
       IF(c.extra LIKE '%INVISIBLE%', 'HIDDEN', '') AS column_kind, c.column_comment
FROM information_schema.columns c
JOIN information_schema.tables t ON t.table_schema = c.table_schema AND t.table_name = c.table_name
WHERE {schemas:c.table_schema} AND {tables:c.table_name}
  AND {schemas:t.table_schema} AND {tables:t.table_name}
  AND (@@lower_case_table_names > 0 OR (
    {schemas:CAST(c.table_schema AS BINARY)} AND {tables:CAST(c.table_name AS BINARY)}
    AND CAST(c.table_schema AS BINARY) = t.table_schema AND CAST(c.table_name AS BINARY) = t.table_name))
"""
_NAME = "CONCAT('`', REPLACE({}, '`', '``'), '`')".format
_KEY, _PARENTS_KEY = _NAME("k.column_name"), _NAME("k.referenced_column_name")
_CHILD = f"{_NAME('k.table_schema')}, '.', {_NAME('k.table_name')}"
# As on PostgreSQL, a foreign key's action is written as a rule. MariaDB opens each table of the schemas to find them.
_CASCADES = f"""
SELECT '', CAST(k.referenced_table_schema AS BINARY), CAST(k.referenced_table_name AS BINARY),
  CAST(CONCAT(k.table_name, '.', k.constraint_name, ' on ', LOWER(e.verb)) AS BINARY), 0, '', '', 'trigger',
  CAST(CONCAT('CREATE RULE ', {_NAME("k.constraint_name")}, ' AS ON ', e.verb,
    IF(e.verb = 'UPDATE', CONCAT(' OF ', GROUP_CONCAT({_PARENTS_KEY} ORDER BY k.ordinal_position)), ''),
    ' TO ', {_NAME("k.referenced_table_name")}, ' DO ALSO ',
    IF(e.verb = 'DELETE' AND r.delete_rule = 'CASCADE', CONCAT('DELETE FROM ', {_CHILD}),
      CONCAT('UPDATE ', {_CHILD}, ' SET ', GROUP_CONCAT({_KEY}, ' = ',
        IF(e.verb = 'UPDATE' AND r.update_rule = 'CASCADE', CONCAT('NEW.', {_PARENTS_KEY}), 'NULL')
        ORDER BY k.ordinal_position))),
    ' WHERE ', GROUP_CONCAT({_KEY}, ' = OLD.', {_PARENTS_KEY} ORDER BY k.ordinal_position SEPARATOR ' AND ')) AS BINARY)
FROM information_schema.referential_constraints r JOIN information_schema.key_column_usage k
  ON k.table_schema = r.constraint_schema AND k.table_name = r.table_name AND k.constraint_name = r.constraint_name
JOIN (SELECT 'DELETE' AS verb UNION ALL SELECT 'UPDATE') e
  ON IF(e.verb = 'DELETE', r.delete_rule, r.update_rule) IN ('CASCADE', 'SET NULL')
WHERE {{schemas:r.constraint_schema}} AND {{tables:r.referenced_table_name}}
  AND {{schemas:k.table_schema}} AND {{tables:k.referenced_table_name}} AND k.referenced_table_name IS NOT NULL
GROUP BY k.referenced_table_schema, k.referenced_table_name, k.table_schema, k.table_name, k.constraint_name, e.verb,
  r.delete_rule, r.update_rule"""
_GRANTED = """privilege_type = 'TRIGGER'
    AND CAST(REPLACE(g.grantee, '''', '') AS BINARY) = CAST(REPLACE(CURRENT_USER(), '''', '') AS BINARY)"""
# Newer MariaDBs also list triggers to a user who may write the table. For a whole schema, `_hidden` knows roles too.
_UNLISTED = f"""
SELECT DISTINCT '', CAST(c.table_schema AS BINARY), CAST(c.table_name AS BINARY), '', 0, '', '', 'unlisted', ''
FROM information_schema.columns c WHERE {{schemas:c.table_schema}} AND {{tables:c.table_name}} AND NOT {{tables:''}}
  /*M!101106 AND c.privileges = 'select' */
  AND NOT EXISTS (SELECT 1 FROM information_schema.user_privileges g WHERE {_GRANTED})
  AND NOT EXISTS (SELECT 1 FROM information_schema.schema_privileges g WHERE {_GRANTED}
    AND CAST(c.table_schema AS BINARY) LIKE g.table_schema)
  AND NOT EXISTS (SELECT 1 FROM information_schema.table_privileges g WHERE {_GRANTED}
    AND CAST(c.table_schema AS BINARY) = g.table_schema AND CAST(c.table_name AS BINARY) = g.table_name)"""
# As bytes, since these views' collations do not mix. MySQL 8 escapes an expression's quotes and backslashes twice.
_SOURCES = """
SELECT '', CAST(event_object_schema AS BINARY), CAST(event_object_table AS BINARY), CAST(trigger_name AS BINARY), 0,
       CAST(trigger_schema AS BINARY), '', 'trigger', ''
FROM information_schema.triggers WHERE {schemas:event_object_schema} AND {tables:event_object_table}
UNION ALL SELECT '', CAST(table_schema AS BINARY), CAST(table_name AS BINARY), CAST(column_name AS BINARY), 0, '', '',
       'computed', IF(VERSION() LIKE '%Maria%' OR VERSION() LIKE '5.%', CAST(generation_expression AS BINARY),
         REPLACE(REPLACE(CAST(generation_expression AS BINARY), 0x5C27, 0x27), 0x5C5C, 0x5C))
FROM information_schema.columns WHERE {schemas:table_schema} AND {tables:table_name} AND extra LIKE '% GENERATED%'
UNION ALL SELECT '', CAST(routine_schema AS BINARY), CAST(routine_name AS BINARY), CAST(routine_type AS BINARY), 0,
       CAST(routine_schema AS BINARY), '', 'routine', ''
FROM information_schema.routines WHERE {schemas:routine_schema} AND {routines:routine_name}
  AND routine_type <> 'PACKAGE'
"""
_VIEWS = """ table_schema, table_name, '' AS own_name, view_definition
FROM information_schema.views WHERE {schemas:table_schema} AND {tables:table_name}"""
_QUOTING = Quoting("``", backslash_escapes=True)
_GRANT = re.compile(r"GRANT (.+?) ON (\*|`.+?`)\.(\*|`proc`) TO ")
_LISTING = {"triggers": {"TRIGGER"}, "routines": {"EXECUTE", "ALTER ROUTINE", "CREATE ROUTINE", "SHOW_ROUTINE"}}
_WILDCARDS = {"%": "*", "_": "?"}


def _show_create(client: Client, source: StoredSql) -> str:
    """The information schema has a body with the quotes in its strings no longer doubled."""
    kind, name = (source.name, source.path.table) if source.kind == "routine" else ("TRIGGER", source.name)
    show = f"SHOW CREATE {kind} {_QUOTING.name(source.path.schema)}.{_QUOTING.name(name)}"
    return text_of(client.fetch(client.with_limit(_LIMIT) + show)[0][2])


def _hidden(client: Client, schemas: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Without a privilege on them, a schema seems to have no triggers or routines."""
    lines = first_column("SHOW GRANTS")(client)
    grants = [(set(re.split(", ?", each[1])), each[2], each[3]) for each in map(_GRANT.match, lines) if each]
    reads_routines = any(on in ("*", "`mysql`") and given & {"SELECT", "ALL PRIVILEGES"} for given, on, _ in grants)
    for schema in schemas:
        held = {each for given, on, table in grants if table == "*" and _covers(on, schema) for each in given}
        held |= {"SHOW_ROUTINE"} if reads_routines else set()
        if "ALL PRIVILEGES" not in held and (kinds := [kind for kind, needs in _LISTING.items() if not held & needs]):
            yield schema, f"the user has no privilege to list its {' or '.join(kinds)}"


def _reads_every_schema(client: Client) -> bool:
    lines = "\n".join(first_column("SHOW GRANTS")(client))
    return bool(re.search(r"(?m)^GRANT (ALL PRIVILEGES|SELECT\b.*) ON \*\.\* ", lines)) and "\nREVOKE " not in lines


def _covers(granted: str, schema: str) -> bool:
    """A grant names its schemas as LIKE does."""
    pattern = re.sub(r"\\(.)|[%_]", lambda each: each[1] or _WILDCARDS[each[0]], granted.strip("`"))
    return fnmatchcase(schema, pattern)


def _start(client: Client) -> Start:
    # Only mysqlclient is told of the socket, and it takes one only for this host.
    is_local = client.stored("host") in (None, "", "localhost") and "connector" not in client.extra.get("client", "")
    namespace = client.server("mysql", 3306, client.extra.get("unix_socket") if is_local else None)
    return Start(namespace, schemas=[client.given("schema") or client.stored("schema")])


_TEXTS: Texts = {"view": _SELECT + _VIEWS, "trigger": _show_create, "routine": _show_create}
MYSQL = Platform(
    "mysql",
    start=_start,
    catalog=CatalogQuery(_SELECT + _COLUMNS, _QUOTING, " UNION ALL ".join([_SOURCES, _CASCADES, _UNLISTED]), _TEXTS),
    schemas=first_column("SHOW DATABASES"),
    hidden=_hidden,
    shows_all=_reads_every_schema,
    system_schemas="information_schema|performance_schema|mysql|sys",
    has_databases=False,
    ignores_case=True,
)
