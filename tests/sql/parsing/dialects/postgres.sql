CREATE TEMP TABLE w ON COMMIT DROP AS SELECT a FROM s; INSERT INTO t SELECT a FROM w
--> reads s(a); writes t

CREATE UNLOGGED TABLE IF NOT EXISTS t (x, y) USING heap WITH (fillfactor = 70) TABLESPACE fast AS SELECT a, b FROM s WITH NO DATA
--> reads s(a b); writes t

CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key text COLLATE "C", r tsrange, v bit varying(5),
  EXCLUDE USING gist (r WITH &&), CHECK (id > 0)) PARTITION BY RANGE (id);
INSERT INTO u SELECT * FROM t
--> reads t(id key r v); writes t u

CREATE TABLE t_2024 PARTITION OF t FOR VALUES FROM ('2024-01-01') TO ('2025-01-01')
--> reads t; writes t_2024

CREATE TABLE t (LIKE s INCLUDING ALL)
--> reads s; writes t

CREATE TABLE t AS TABLE s
--> reads s; writes t; unresolved 1

CREATE TABLE t AS WITH data AS (SELECT a FROM s) SELECT a FROM data WITH DATA
--> reads s(a); writes t

CREATE OR REPLACE VIEW v WITH (security_barrier) AS SELECT a FROM s WITH LOCAL CHECK OPTION
--> reads s(a); writes v

CREATE RECURSIVE VIEW v (n) AS SELECT a FROM s UNION ALL SELECT n + 1 FROM v WHERE n < 9
--> reads s(a); writes v

CREATE TABLE t AS SELECT a FROM s DISTRIBUTED BY (a)
--> reads s(a); writes t

REFRESH MATERIALIZED VIEW CONCURRENTLY mart.v WITH DATA
--> writes mart.v; unresolved 1

INSERT INTO t (x) OVERRIDING SYSTEM VALUE SELECT a FROM ONLY s ON CONFLICT ON CONSTRAINT pk DO NOTHING
--> reads s(a); writes t

INSERT INTO t AS old (x, y) SELECT a, b FROM s ON CONFLICT (x) WHERE y > 0 DO UPDATE SET (y) = ROW(excluded.y)
--> reads s(a b); writes t

INSERT INTO t DEFAULT VALUES
--> writes t

UPDATE ONLY t SET (x, y) = (SELECT s.a, s.b FROM s WHERE s.id = t.id)
--> reads s(a b id) t(id); writes t

UPDATE t SET x = 1 WHERE CURRENT OF c
--> writes t

MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.gone THEN DELETE WHEN MATCHED THEN DO NOTHING
WHEN NOT MATCHED THEN INSERT (id) OVERRIDING USER VALUE VALUES (s.id) WHEN NOT MATCHED BY SOURCE THEN DELETE
--> reads s(id gone) t(id); writes t

SELECT a INTO UNLOGGED TABLE t FROM s
--> reads s(a); writes t

SELECT a INTO TEMP w FROM s; INSERT INTO t SELECT a FROM w
--> reads s(a); writes t

SELECT j ->> 'k', j #>> '{a,b}', j ? 'k', j ?| array['a'], j ?& array['b'], j @> '{}', tags[1:n], E'it\'s', $x$;$x$, U&'\0041' FROM s
--> reads s(j tags n)

SELECT a OPERATOR(pg_catalog.+) b, c !~* 'x', d ISNULL, e NOTNULL, f BETWEEN SYMMETRIC 1 AND 2, g << 2, @ h, i ^ 2, k # 1 FROM s
--> reads s(a b c d e f g h i k)

SELECT (a, b) OVERLAPS (c, d), e AT TIME ZONE 'utc', f IS NFC NORMALIZED, g IS JSON, h::interval day to second, i <=> '[1]', k <#> '[1]' FROM s
--> reads s(a b c d e f g h i k)

SELECT a FROM s ORDER BY b USING < FETCH FIRST 3 ROWS WITH TIES FOR NO KEY UPDATE OF s SKIP LOCKED
--> reads s(a b)

WITH RECURSIVE r(id) AS (SELECT id FROM s UNION ALL SELECT id + 1 FROM r) SEARCH DEPTH FIRST BY id SET o CYCLE id SET looped USING p SELECT id FROM r
--> reads s(id)

SELECT xmlelement(name item, xmlattributes(a AS id), b), overlay(c placing 'x' from 2), make_interval(days => d) FROM s
--> reads s(a b c d)

SELECT format('%s', a), b %% 2, c % 2, d%e FROM s WHERE f LIKE 'x%%' AND g = ANY(%(ids)s) AND h IN %s AND i > %s::date - INTERVAL %s LIMIT %s
--> reads s(a b c d e f g h i)

COPY t (x, y) FROM '/data/in.csv' WITH (FORMAT csv, HEADER) WHERE x > 0
--> reads /data/in.csv; writes t

COPY (SELECT a FROM s) TO '/data/out.csv' CSV HEADER
--> reads s(a); writes /data/out.csv

COPY s (a) TO STDOUT WITH CSV
--> reads s(a)

COPY t FROM PROGRAM 'gunzip -c in.gz'
--> writes t; unresolved 1

COPY t (x) FROM stdin;
O'Neil; DROP TABLE u
\.
INSERT INTO v SELECT a FROM s;
--> reads s(a); writes t v

\set ON_ERROR_STOP on
\echo it's starting
\copy t FROM 'in.csv' CSV
\i more.sql
--> reads in.csv; writes t; unresolved 1

SET search_path TO mart, public; INSERT INTO t SELECT a FROM raw.s; RESET search_path; TRUNCATE u
--> reads raw.s(a); writes mart.t u

BEGIN; TRUNCATE ONLY a, b * RESTART IDENTITY CASCADE; LOCK TABLE c IN ACCESS EXCLUSIVE MODE; DROP TABLE IF EXISTS d, e CASCADE; END;
--> writes a b d e

ALTER TABLE IF EXISTS ONLY t ALTER COLUMN a TYPE int USING a::int, ADD CONSTRAINT k UNIQUE (a), OWNER TO etl
--> writes t

ALTER TABLE t ATTACH PARTITION t_new FOR VALUES IN (1)
--> reads t_new; writes t

ALTER TABLE stage.t SET SCHEMA mart
--> reads stage.t; writes mart.t

ALTER TABLE mart.t_new RENAME TO t
--> reads mart.t_new; writes mart.t

CREATE TABLE t (a int, b int); ALTER TABLE t RENAME a TO c; ALTER TABLE t DROP b, ADD COLUMN IF NOT EXISTS d int; SELECT * FROM t
--> reads t(c d); writes t

DO $$
<<main>>
DECLARE
  cutoff date := (SELECT max(day) FROM marks);
  n integer;
  r record;
BEGIN
  IF NOT EXISTS (SELECT 1 FROM flags) THEN
    INSERT INTO t SELECT a FROM s WHERE day > cutoff;
    GET DIAGNOSTICS n = ROW_COUNT;
  ELSIF n > CASE WHEN true THEN 1 END THEN
    RAISE NOTICE 'done; %', n;
  ELSE
    PERFORM pg_sleep(1);
  END IF;
  FOR r IN SELECT b FROM u LOOP
    EXIT WHEN r.b IS NULL;
    INSERT INTO v (x) VALUES (r.b) RETURNING x INTO n;
  END LOOP;
  SELECT count(*) INTO STRICT n FROM w;
  n = n + 1;
EXCEPTION WHEN unique_violation OR others THEN
  DELETE FROM log;
END main $$ LANGUAGE plpgsql
--> reads flags marks s(a day) u(b) w; writes log t v

DO $b$ BEGIN EXECUTE 'TRUNCATE ' || 't'; EXECUTE format('TRUNCATE %I', 'u'); FOR i IN 1..3 LOOP NULL; END LOOP; END $b$
--> writes t u

CREATE OR REPLACE PROCEDURE p(IN since date, INOUT n int DEFAULT 0) LANGUAGE plpgsql AS $$
BEGIN INSERT INTO t SELECT a FROM s WHERE day > since; COMMIT; END; $$;
CALL p(now(), 0)
--> reads s(a day); writes t

CREATE PROCEDURE p() LANGUAGE sql BEGIN ATOMIC INSERT INTO t SELECT a FROM s; DELETE FROM u; END
--> reads s(a); writes t u

CREATE FUNCTION f() RETURNS TABLE (a int) AS $$ BEGIN DELETE FROM t; END $$ LANGUAGE plpgsql;
CREATE FUNCTION g(a int) RETURNS int BEGIN ATOMIC DELETE FROM t; SELECT 1; END;
CREATE FUNCTION h(a int) RETURNS int IMMUTABLE RETURN a + 1;
CREATE TRIGGER k BEFORE INSERT OR UPDATE OF a OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION f();
CREATE RULE r AS ON INSERT TO t DO INSTEAD (DELETE FROM u; DELETE FROM v);
ALTER FUNCTION f() OWNER TO etl; DROP FUNCTION f(); TRUNCATE w
--> writes w

PREPARE load (int) AS INSERT INTO t SELECT a FROM s WHERE b = $1; EXECUTE load(1); DEALLOCATE load
--> reads s(a b); writes t

EXPLAIN DELETE FROM t; EXPLAIN (ANALYZE, BUFFERS) DELETE FROM u
--> writes u

CREATE UNIQUE INDEX CONCURRENTLY i ON t (a); CREATE SCHEMA IF NOT EXISTS x; CREATE EXTENSION citext; VACUUM (ANALYZE) t;
COMMENT ON TABLE t IS 'a; b'; GRANT SELECT, INSERT ON t TO r; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO r;
CREATE TYPE mood AS ENUM ('ok'); ALTER SEQUENCE q RESTART; SET LOCAL work_mem = '1GB'; SET TIME ZONE 'UTC'; NOTIFY c;
CREATE TEXT SEARCH CONFIGURATION c (COPY = english); CREATE POLICY p ON t FOR SELECT USING (true); CLUSTER t USING i
--> nothing

SELECT a AT LOCAL, b >>= inet '10.0.0.1', c <% d FROM s WHERE e IS NOT UNKNOWN LIMIT ALL
--> reads s(a b c d e)

SELECT j.x FROM s, JSON_TABLE(s.a, '$[*]' COLUMNS (x int PATH '$.x' DEFAULT 0 ON EMPTY)) j JOIN u USING (x) AS k
--> reads s(a) u(x)

WITH added AS (INSERT INTO t (x) SELECT a FROM s RETURNING x) SELECT count(*) FROM added
--> reads s(a); writes t

INSERT INTO t (x, y, z) SELECT xmlparse(document a), xmlserialize(content content AS text), xmlpi(name php, b) FROM s
WHERE xmlexists('//a' PASSING BY REF value)
--> reads s(a b content value); writes t

INSERT INTO t (x) SELECT coalesce(a name, b) FROM s
--> errors 1

INSERT INTO t (x) SELECT a FROM @extschema@.s
--> writes t; unresolved 1

SELECT format('DROP TABLE %I', a) FROM s \gexec
TRUNCATE t
--> reads s; writes t; unresolved 1

SET search_path TO :schema; CREATE TEXT SEARCH TEMPLATE p (LEXIZE = f); ALTER LARGE OBJECT 1 OWNER TO a
--> unresolved 1

DO $$ #variable_conflict use_column
DECLARE move int[]; BEGIN move[move[1]] := (SELECT a FROM s); move[2] = 1; INSERT INTO t (x) VALUES (move[1]); END $$
--> reads s(a); writes t; needs its dialect

DO $$ DECLARE r record; BEGIN FOR r IN UPDATE u SET a = b RETURNING c LOOP INSERT INTO t (x) VALUES (r.c); END LOOP; END $$
--> reads u(b c); writes t u

CREATE FUNCTION f() RETURNS SETOF int LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY DELETE FROM s RETURNING a; END $$;
INSERT INTO t (x) SELECT * FROM f()
--> reads s(a); writes s t

INSERT INTO t (a) SELECT list[1] FROM s
--> reads s(list); writes t; needs its dialect
