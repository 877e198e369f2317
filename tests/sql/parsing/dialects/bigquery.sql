CREATE OR REPLACE TABLE `my-proj.d.t` PARTITION BY DATE(a) CLUSTER BY b OPTIONS (description = """it's "x";""") AS SELECT a, b FROM my-proj-42.d.s
--> reads my-proj-42.d.s(a b); writes my-proj.d.t

TRUNCATE TABLE my-proj-42.d.t; DROP TABLE `my-proj`.d.2024_t; INSERT my-proj.d.u (x) SELECT a FROM d.2024_s
--> reads d.2024_s(a); writes my-proj-42.d.t my-proj.d.2024_t my-proj.d.u

CREATE TABLE d.t (a STRUCT<x INT64, y ARRAY<STRUCT<z STRING, w NUMERIC(5, 2)>>>, b STRING OPTIONS (description = 'x')); SELECT * FROM d.t
--> reads d.t(a b); writes d.t

CREATE SNAPSHOT TABLE d.t CLONE d.s FOR SYSTEM_TIME AS OF TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 1 HOUR); CREATE TABLE d.u COPY d.s
--> reads d.s; writes d.t d.u

SELECT r'\d"', b'x', SAFE.PARSE_DATE('%Y', a), b[SAFE_OFFSET(0)], DATE_TRUNC(c, WEEK(MONDAY)), DATE_DIFF(d, e, DAY), SAFE_CAST(f AS INT64), # why
FROM `p.d.events_*` FOR SYSTEM_TIME AS OF @at WHERE g IN UNNEST(@ids)
--> reads p.d.events_*(a b c d e f g)

FROM d.s |> WHERE a > 0 |> AGGREGATE SUM(b) AS total GROUP BY c
--> reads d.s(a b c)

EXPORT DATA OPTIONS (uri = 'gs://b/out-*.csv', format = 'CSV') AS SELECT a FROM d.s
--> reads d.s(a); writes gs://b/out-*.csv

LOAD DATA OVERWRITE d.t (x INT64) PARTITION BY x FROM FILES (format = 'CSV', uris = ['gs://b/1.csv', 'gs://b/2.csv'])
--> reads gs://b/1.csv gs://b/2.csv; writes d.t

DECLARE since DATE DEFAULT (SELECT MAX(day) FROM d.marks);
DECLARE lo, hi INT64;
CREATE TEMP FUNCTION f(x INT64) RETURNS INT64 LANGUAGE js AS r"""return x; // it's""";
CREATE TEMP FUNCTION g(x ANY TYPE) AS (x + 1);
SET (lo, hi) = (SELECT AS STRUCT MIN(n), MAX(n) FROM d.bounds);
BEGIN
  BEGIN TRANSACTION;
  WHILE lo < hi DO
    INSERT d.t (x) SELECT a FROM d.s WHERE day > since AND b = lo;
    SET lo = lo + 1;
  END WHILE;
  FOR r IN (SELECT c FROM d.u) DO DELETE d.v WHERE x = r.c; END FOR;
  ASSERT (SELECT COUNT(*) FROM d.w) > 0 AS 'empty';
  COMMIT TRANSACTION;
EXCEPTION WHEN ERROR THEN
  SELECT @@error.message;
  RAISE USING MESSAGE = 'failed';
END;
--> reads d.bounds d.marks d.s(a b day) d.u d.v(x) d.w; writes d.t d.v

EXECUTE IMMEDIATE """INSERT d.t (x) SELECT a FROM d.s WHERE b = ?""" USING 1; EXECUTE IMMEDIATE FORMAT('DROP TABLE %s', 'x')
--> reads d.s(a b); writes d.t x

CREATE OR REPLACE PROCEDURE `my-proj.d.p`(since DATE, OUT n INT64) OPTIONS (strict_mode = false)
BEGIN INSERT d.t (x) SELECT a FROM d.s WHERE day > since; END;
CREATE TABLE FUNCTION d.f(n INT64) AS SELECT a FROM d.u; CALL my-proj.d.p(CURRENT_DATE(), NULL)
--> reads d.s(a day); writes d.t

CREATE MODEL d.m OPTIONS (model_type = 'linear_reg') AS SELECT a FROM d.s
--> reads d.s

SET @@dataset_id = 'd'; TRUNCATE TABLE t
--> writes d.t

INSERT INTO t (x) SELECT total_1 FROM (SELECT a, k FROM s) PIVOT (SUM(a) AS total FOR k IN (1, 2))
--> reads s(a k); writes t; needs its dialect
