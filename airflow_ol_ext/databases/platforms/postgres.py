"""PostgreSQL."""

import os
import re
from configparser import RawConfigParser
from pathlib import Path
from typing import Any

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting, first_column
from airflow_ol_ext.sql._quirks import quirks_of

# information_schema leaves out materialized views. A domain has its base type there, and so it does here.
# A composite type is given like a table, but only where it is asked for by name.
_COLUMNS = """
SELECT '' AS db, n.nspname::text AS nsp, c.relname::text AS rel, a.attname::text AS col,
       a.attnum::int AS pos, COALESCE(base.typname, t.typname)::text AS typ,
       CASE WHEN c.relkind IN ('v', 'm') THEN 'VIEW' ELSE '' END AS table_kind, '' AS column_kind,
       pg_catalog.col_description(c.oid, a.attnum) AS remark
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_type base ON base.oid = t.typbasetype
WHERE (c.relkind IN ('r', 'p', 'f', 'v', 'm') OR c.relkind = 'c' AND NOT {tables:''})
  AND {tables:c.relname} AND {schemas:n.nspname}
"""
# Before 12 there is no attgenerated, and the name then means that of the last join.
# A row that is written to a partitioned table sets off the triggers of its partition too.
# A default or a check is listed if it calls a function that may read a table. Policies are all listed for a whole
# schema, and otherwise those that apply to this user.
_CALLS = """EXISTS (
    SELECT 1 FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_proc p ON p.tableoid = d.refclassid AND p.oid = d.refobjid
    JOIN pg_catalog.pg_language l ON l.oid = p.prolang AND l.lanname NOT IN ('c', 'internal')
    WHERE d.classid = x.tableoid AND d.objid = x.oid AND p.provolatile <> 'i')"""
_TRIGGERS = """(
  WITH RECURSIVE family (root, member) AS (
    SELECT oid, oid FROM pg_catalog.pg_class WHERE {tables:relname}
    UNION ALL SELECT f.root, i.inhrelid FROM family f JOIN pg_catalog.pg_inherits i ON i.inhparent = f.member
              JOIN pg_catalog.pg_class p ON p.oid = f.member AND p.relkind = 'p')
  SELECT f.root, g.oid, 'trigger'::text AS kind, true AS is_listed,
         CASE WHEN f.root = f.member THEN '' ELSE m.relname || '.' END || g.tgname AS own_name
  FROM family f JOIN pg_catalog.pg_trigger g ON g.tgrelid = f.member JOIN pg_catalog.pg_class m ON m.oid = f.member
  WHERE g.tgenabled IN ('O', 'A') AND (NOT g.tgisinternal OR g.tgconstraint = 0)
    AND (f.root = f.member OR (g.tgtype::int & 1 = 1 AND NOT EXISTS (
      SELECT 1 FROM pg_catalog.pg_trigger o WHERE o.tgrelid = f.root AND o.tgname = g.tgname AND o.tgfoid = g.tgfoid)))
  UNION ALL SELECT ev_class, oid, 'rule', true, rulename::text FROM pg_catalog.pg_rewrite
  WHERE ev_type <> '1' AND ev_enabled IN ('O', 'A')
  UNION ALL SELECT adrelid, x.oid, 'default', true, attname || ' default'
  FROM pg_catalog.pg_attrdef x JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum
  WHERE adrelid IN (SELECT root FROM family) AND <calls>
  UNION ALL SELECT conrelid, x.oid, 'check', true, conname || ' check' FROM pg_catalog.pg_constraint x
  WHERE contype = 'c' AND conrelid IN (SELECT root FROM family) AND <calls>
  UNION ALL SELECT polrelid, x.oid, 'policy', is_listed, polname || ending FROM pg_catalog.pg_policy x,
  LATERAL (VALUES (' policy', {tables:''}), (' policy in force', NOT {tables:''} AND row_security_active(polrelid)
    AND EXISTS (SELECT 1 FROM unnest(polroles) r WHERE CASE r WHEN 0 THEN true ELSE pg_has_role(r, 'USAGE') END))
  ) e (ending, is_listed) WHERE polrelid IN (SELECT root FROM family)
) g ON g.root = c.oid""".replace("<calls>", _CALLS)
# A default and a check are written as the trigger that would do the same.
_TRIGGER_TEXT = """CASE g.kind WHEN 'trigger' THEN pg_get_triggerdef(g.oid) WHEN 'rule' THEN pg_get_ruledef(g.oid)
  WHEN 'default' THEN (
    SELECT format('CREATE TRIGGER %I BEFORE INSERT OR UPDATE OF %I ON %s FOR EACH ROW BEGIN NEW.%2$I := %4$s; END',
      g.own_name, attname, c.oid::regclass, pg_get_expr(adbin, adrelid))
    FROM pg_catalog.pg_attrdef x JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum
    WHERE x.oid = g.oid)
  WHEN 'check' THEN (
    SELECT format('CREATE TRIGGER %I AFTER INSERT OR UPDATE ON %s BEGIN PERFORM 1 FROM %2$s WHERE %3$s; END',
      g.own_name, c.oid::regclass, pg_get_expr(conbin, conrelid)) FROM pg_catalog.pg_constraint x WHERE x.oid = g.oid)
  ELSE (
    SELECT concat(format('CREATE POLICY %I ON %s FOR ', polname, c.oid::regclass), CASE polcmd WHEN 'r' THEN 'SELECT'
      WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
      ' USING (' || pg_get_expr(polqual, polrelid) || ')',
      ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
    FROM pg_catalog.pg_policy x WHERE x.oid = g.oid) END"""
_TABLES = """pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace AND {tables:c.relname} AND {schemas:n.nspname}"""
_ROUTINES = """pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace AND {routines:p.proname} AND {schemas:n.nspname}
LEFT JOIN pg_catalog.pg_aggregate a ON a.aggfnoid = p.oid"""
# What a foreign key does to its own table is written as the rule, on the other table, that would do the same.
_CASCADES = f"""
SELECT '', n.nspname::text, c.relname::text, f.relname || '.' || k.conname || ' on ' || lower(e.event), 0, '', '',
  'trigger', format('CREATE RULE %I AS ON %s TO %I.%I DO ALSO ', k.conname,
    e.event || CASE e.event WHEN 'UPDATE' THEN ' OF ' || p.keys ELSE '' END, n.nspname, c.relname) || CASE
    WHEN e.event = 'TRUNCATE' THEN format('TRUNCATE %I.%I CASCADE', s.nspname, f.relname)
    WHEN e.event = 'DELETE' AND e.action = 'c' THEN format('DELETE FROM %I.%I WHERE %s', s.nspname, f.relname, p.tests)
    ELSE format('UPDATE %I.%I SET %s WHERE %s', s.nspname, f.relname, p.changes, p.tests) END
FROM {_TABLES} JOIN pg_catalog.pg_constraint k ON k.confrelid = c.oid AND k.contype = 'f'
JOIN pg_catalog.pg_class f ON f.oid = k.conrelid JOIN pg_catalog.pg_namespace s ON s.oid = f.relnamespace,
LATERAL (VALUES ('DELETE', k.confdeltype::text), ('UPDATE', k.confupdtype::text), ('TRUNCATE', 'c')) e (event, action),
LATERAL (SELECT string_agg(format('%I = OLD.%I', a.attname, b.attname), ' AND ') AS tests,
    string_agg(format('%I = %s', a.attname,
      CASE e.action WHEN 'c' THEN format('NEW.%I', b.attname) ELSE 'NULL' END), ', ') AS changes,
    string_agg(quote_ident(b.attname), ', ') AS keys
  FROM generate_subscripts(k.conkey, 1) i
  JOIN pg_catalog.pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[i]
  JOIN pg_catalog.pg_attribute b ON b.attrelid = k.confrelid AND b.attnum = k.confkey[i]) p
WHERE e.action IN ('c', 'n', 'd')"""
# An extension's routines and triggers are given only where they are used. A routine can reach no table if it is
# IMMUTABLE, or is compiled, gives a result and can be told no table's name.
_OF_EXTENSION = """EXISTS (
  SELECT 1 FROM pg_catalog.pg_depend d WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.deptype IN ('e', 'i'))"""
_SOURCES = f"""
SELECT '', n.nspname::text, c.relname::text, '', 0, '', '', 'materialized view', '' FROM {_TABLES} WHERE c.relkind = 'm'
UNION ALL SELECT '', n.nspname::text, c.relname::text, g.own_name, 0, '', '', 'trigger', ''
FROM {_TABLES} JOIN {_TRIGGERS} AND g.is_listed
WHERE NOT ({{tables:''}} AND EXISTS (
  SELECT 1 FROM pg_catalog.pg_depend d WHERE d.classid = c.tableoid AND d.objid = c.oid AND d.deptype = 'e'))
UNION ALL {_CASCADES}
UNION ALL SELECT '', n.nspname::text, c.relname::text, a.attname::text, 0, '', '', 'computed', ''
FROM {_TABLES} JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.atthasdef
CROSS JOIN (SELECT ''::text AS attgenerated) older
WHERE (SELECT attgenerated::text FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum = a.attnum) <> ''
UNION ALL SELECT '', n.nspname::text, c.relname::text, '', 0, '', '', 'partition',
  'CREATE TABLE ' || quote_ident(n.nspname) || '.' || quote_ident(c.relname)
  || CASE WHEN bool_or(p.relkind = 'p') THEN ' PARTITION OF ' ELSE ' () INHERITS (' END
  || string_agg(quote_ident(s.nspname) || '.' || quote_ident(p.relname), ', ' ORDER BY i.inhseqno)
  || CASE WHEN bool_or(p.relkind = 'p') THEN '' ELSE ')' END
FROM {_TABLES} JOIN pg_catalog.pg_inherits i ON i.inhrelid = c.oid
JOIN pg_catalog.pg_class p ON p.oid = i.inhparent JOIN pg_catalog.pg_namespace s ON s.oid = p.relnamespace
GROUP BY n.nspname, c.relname
UNION ALL SELECT '', n.nspname::text, p.proname::text, p.oid::text, 0,
  (SELECT replace(replace(replace(substr(setting, 13), '""', 'pg_catalog'), '"', ''), '$user', current_user::text)
   FROM unnest(p.proconfig) AS own (setting) WHERE setting LIKE 'search_path=%'), '', 'routine', ''
FROM {_ROUTINES} JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE n.nspname NOT IN ('pg_catalog', 'information_schema') AND (NOT {_OF_EXTENSION}
  OR NOT {{routines:''}} AND (a.aggfnoid IS NOT NULL OR l.lanname NOT IN ('c', 'internal') AND p.provolatile <> 'i'))
UNION ALL SELECT '', n.nspname::text, p.proname::text, '', 0, '', '', 'routine',
  format('CREATE FUNCTION %I.%I(VARIADIC "any") LANGUAGE c IMMUTABLE', n.nspname, p.proname)
FROM {_ROUTINES} JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE NOT {{routines:''}} AND {_OF_EXTENSION} AND a.aggfnoid IS NULL AND (p.provolatile = 'i'
  OR l.lanname = 'c' AND oidvectortypes(p.proargtypes) !~ 'text|name|char|reg|oid|json'
    AND p.prorettype NOT IN ('trigger'::regtype, 'void'::regtype))
"""
# To write a definition out, the server locks the tables in it. With no search path, it writes each with its schema.
_SETTINGS = "(SELECT set_config('search_path', '', true), set_config('lock_timeout', '200', true) OFFSET 0) settings"
_VIEWS = f"""SELECT n.nspname::text, c.relname::text, '' AS own_name, pg_get_viewdef(c.oid)
FROM {_SETTINGS}, {_TABLES} WHERE c.relkind IN ('v', 'm')"""
_TEXTS = {
    "view": _VIEWS,
    "materialized view": _VIEWS,
    "trigger": f"""SELECT n.nspname::text, c.relname::text, g.own_name, {_TRIGGER_TEXT}
        FROM {_SETTINGS}, {_TABLES} JOIN {_TRIGGERS}""",
    "computed": f"""SELECT n.nspname::text, c.relname::text, a.attname::text, pg_get_expr(d.adbin, c.oid)
        FROM {_SETTINGS}, {_TABLES} JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attgenerated <> ''
        JOIN pg_catalog.pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum""",
    "routine": f"""SELECT n.nspname::text, p.proname::text, p.oid::text,
        CASE WHEN a.aggfnoid IS NULL THEN pg_get_functiondef(p.oid)
        ELSE format('CREATE AGGREGATE %I.%I (%s) (SFUNC = %s, STYPE = %s)', n.nspname, p.proname,
          COALESCE(NULLIF(pg_get_function_arguments(p.oid), ''), '*'), a.aggtransfn, a.aggtranstype::regtype) END
        FROM {_SETTINGS}, {_ROUTINES}""",
}
_SEARCH_PATH_OPTION = re.compile(r"search[_-]path=((?:\\.|\S)+)")


def libpq_settings(client: Client) -> dict[str, Any]:
    """The connection's extras beat its fields. A service's entry fills in what they leave, and then ``PG*`` do."""
    dbname, options = client.given("database") or client.stored("schema"), client.given("options")
    own = {"host": client.stored("host"), "port": client.stored("port"), "user": client.stored("login")}
    own |= {"dbname": dbname, "options": options, **client.extra}
    environment = {key: os.environ.get(f"PG{key.upper()}") for key in ("host", "hostaddr", "port", "user", "options")}
    service = own.get("service") or os.environ.get("PGSERVICE")
    settings: dict[str, Any] = {}
    for layer in ({**environment, "dbname": os.environ.get("PGDATABASE")}, _service(service) if service else {}, own):
        # Beside an address, the host is the name that the server's certificate has.
        place = {**layer, "host": layer.get("host") or layer.get("hostaddr")}
        settings |= {key: value for key, value in place.items() if value}
    return settings


def _service(name: str) -> dict[str, Any]:
    own = os.environ.get("PGSERVICEFILE") or Path("~/.pg_service.conf").expanduser()
    for file in (own, Path(os.environ.get("PGSYSCONFDIR", "/etc/postgresql-common"), "pg_service.conf")):
        services = RawConfigParser(strict=False, allow_no_value=True)
        if services.read(file) and name in services:
            return dict(services[name])
    return {"host": name}  # It is in a folder that only libpq knows.


def start(client: Client) -> Start:
    settings = libpq_settings(client)
    option = _SEARCH_PATH_OPTION.search(settings.get("options", ""))
    names = [name.strip() for name in option[1].replace("\\", "").split(",")] if option else ["public"]
    schemas = [name.strip('"') if name.startswith('"') else name.lower() for name in names if "$user" not in name]
    namespace = client.server("postgres", 5432, settings.get("host"), str(settings.get("port", "")).partition(",")[0])
    return Start(namespace, settings.get("dbname") or settings.get("user"), schemas)


POSTGRES = Platform(
    "postgres",
    start=start,
    # The database keeps the connection's name for it, as in the provider: behind a pooler the server's can differ.
    session=lambda client: [None, *(row[0] for row in client.fetch("SELECT unnest(current_schemas(false))::text"))],
    catalog=CatalogQuery(_COLUMNS, Quoting(backslash_escapes=True, text_prefix="E"), _SOURCES, _TEXTS),
    schemas=first_column("SELECT nspname::text FROM pg_catalog.pg_namespace"),
    shows_all=lambda client: True,
    system_schemas="information_schema|pg_.*|crdb_internal|gp_toolkit|_timescaledb_.*",
    holds_locks=True,
    database_attribute="database",
    spell_setting=quirks_of("postgres").tables.cut,
    timeouts=("connect_timeout",),
    # LOCAL, because behind a pooler the session goes on to serve others.
    time_limit="SET LOCAL statement_timeout = {milliseconds}",
)
