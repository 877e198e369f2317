CREATE OR REPLACE TRANSIENT TABLE t CLUSTER BY (a) DATA_RETENTION_TIME_IN_DAYS = 0 COPY GRANTS COMMENT = 'x' WITH TAG (k = 'v') AS SELECT a FROM s // why
--> reads s(a); writes t

CREATE DYNAMIC TABLE t TARGET_LAG = '1 minute' WAREHOUSE = wh REFRESH_MODE = AUTO AS SELECT a FROM s
--> reads s(a); writes t

CREATE SECURE VIEW v (x WITH MASKING POLICY p COMMENT 'c', y) WITH ROW ACCESS POLICY r ON (x) AS SELECT a, b FROM s
--> reads s(a b); writes v

CREATE TABLE t CLONE s AT (OFFSET => -60) COPY GRANTS
--> reads s; writes t

CREATE SCHEMA dev CLONE prod
--> unresolved 1

ALTER TABLE IF EXISTS t SWAP WITH u
--> reads t u; writes t u

USE ROLE etl; USE WAREHOUSE wh; USE DATABASE d; USE SCHEMA m; ALTER SESSION SET QUERY_TAG = 'x'; INSERT OVERWRITE INTO t SELECT a FROM r.s
--> reads d.r.s(a); writes d.m.t

COPY INTO t FROM @db.raw.inbox/2024/day=1/ FILE_FORMAT = (TYPE = CSV SKIP_HEADER = 1) PATTERN = '.*' ON_ERROR = CONTINUE
--> reads @db.raw.inbox/2024/day=1/; writes t

COPY INTO t (x, y) FROM (SELECT $1:sku::string, f.$2 FROM @inbox/a (FILE_FORMAT => 'j') f) FORCE = TRUE
--> reads @inbox/a; writes t

COPY INTO 's3://b/out/' FROM (SELECT a FROM s) STORAGE_INTEGRATION = i PARTITION BY (a) HEADER
--> reads s(a); writes s3://b/out/

COPY INTO t
--> reads @%t; writes t

INSERT INTO t (x) SELECT $1 FROM @~/staged
--> reads @~/staged($1); writes t

PUT file:///tmp/it's*.csv @inbox; TRUNCATE t;
LIST @inbox/*; REMOVE @inbox/a/*; TRUNCATE u
--> writes t u; unresolved 1; needs its dialect

INSERT INTO IDENTIFIER('d.m.t') SELECT a FROM TABLE('d.m.s')
--> reads d.m.s(a); writes d.m.t

SET name = 't'; TRUNCATE TABLE IDENTIFIER($name); TRUNCATE TABLE IDENTIFIER($other)
--> writes t; unresolved 1; needs its dialect

INSERT OVERWRITE FIRST WHEN a > 0 THEN INTO t (x) VALUES (a) ELSE INTO u (x) VALUES (b) SELECT a, b FROM s
--> reads s(a b); writes t u

SELECT v:a.b[0]::int, v:"K", w['k'], DATEADD(day, 1, c), d ILIKE ANY ('x'), {'k': e} FROM s BEFORE (STATEMENT => 'id') SAMPLE (10)
--> reads s(v w c d e)

SELECT a FROM s CHANGES (INFORMATION => DEFAULT) AT (TIMESTAMP => $since) END (OFFSET => -1)
--> reads s(a)

SELECT s.a FROM s ASOF JOIN u MATCH_CONDITION (s.t >= u.t) ON s.k = u.k
--> reads s(a t k) u(t k)

EXECUTE IMMEDIATE $$
DECLARE
  since DATE DEFAULT '2024-01-01';
  c CURSOR FOR SELECT b FROM u;
  failed EXCEPTION (-20001, 'no');
BEGIN
  LET n INT := 0;
  SELECT count(*) INTO :n FROM v;
  IF (n > 0) THEN INSERT INTO t SELECT a FROM s WHERE since > :since; END IF;
  FOR r IN c DO n := n + 1; END FOR;
  LET result RESULTSET := (DELETE FROM w);
  RETURN TABLE(result);
EXCEPTION WHEN OTHER THEN RAISE;
END;
$$
--> reads s(a since) u v; writes t w; needs its dialect

CREATE OR REPLACE PROCEDURE p(n INT) RETURNS TABLE () LANGUAGE SQL EXECUTE AS CALLER AS
DECLARE x INT; BEGIN INSERT INTO t SELECT a FROM s; RETURN 1; END
--> reads s(a); writes t

CREATE PROCEDURE p() RETURNS INT LANGUAGE SQL AS 'BEGIN DELETE FROM t WHERE a = ''x''; END'
--> reads t(a); writes t

CREATE PROCEDURE p() RETURNS STRING LANGUAGE JAVASCRIPT AS $$ snowflake.execute({sqlText: "it's"}); $$
--> unresolved 1

CREATE TASK k WAREHOUSE = wh AFTER j WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO t SELECT a FROM s; ALTER TASK k RESUME
--> reads s(a); writes t

CREATE STAGE g URL = 's3://b'; CREATE FILE FORMAT f TYPE = CSV; CREATE STREAM m ON TABLE s; ALTER WAREHOUSE w SUSPEND; UNSET x;
CREATE MASKING POLICY p AS (v STRING) RETURNS STRING -> '*'; SHOW TABLES; BEGIN NAME b; COMMIT; ALTER PIPE p REFRESH
--> nothing

create or replace TABLE t cluster by (a)(a NUMBER(38, 0), b VARCHAR) COPY TAGS; SELECT * FROM t
--> reads t(a b); writes t

WITH sel AS (SELECT a FROM s) INSERT INTO t SELECT a FROM sel
--> reads s(a); writes t

DECLARE n INT; INSERT INTO t SELECT a FROM s; COPY INTO u FROM @inbox
--> reads @inbox s(a); writes t u

BEGIN ASYNC (INSERT INTO t (x) SELECT a FROM s); AWAIT ALL; END
--> reads s(a); writes t

SELECT 1 FROM TABLE(summary(TABLE s))
--> reads s; unresolved 1; needs its dialect

CREATE FUNCTION f(a TEXT) RETURNS TEXT API_INTEGRATION = i AS 'https://example.com/f'; INSERT INTO t (x) SELECT f(a) FROM s
--> reads s(a); writes t; needs its dialect

INSERT INTO t (x) SELECT $1 FROM @{{ var('stage') }}/day (FILE_FORMAT => csv)
--> writes t; unresolved 2

COPY INTO t FROM @&{stage}/a.csv; COPY INTO t FROM @inbox/&day/
--> writes t; unresolved 2
