USE CATALOG main; USE SCHEMA mart; CREATE OR REPLACE TABLE t SHALLOW CLONE raw.s VERSION AS OF 1; OPTIMIZE t ZORDER BY (a); VACUUM t RETAIN 1 HOURS
--> reads main.raw.s; writes main.mart.t

COPY INTO t FROM (SELECT a::int AS x FROM 's3://b/in') FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')
--> reads s3://b/in(a); writes t

COPY INTO t FROM '/in' FILEFORMAT = JSON
--> reads /in; writes t

INSERT INTO t REPLACE WHERE day = 1 SELECT a FROM s@v3
--> reads s(a) t(day); writes t

INSERT INTO t REPLACE USING (day) SELECT a FROM s
--> reads s(a); writes t

MERGE WITH SCHEMA EVOLUTION INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.x = s.a
--> reads s(a id) t(id); writes t

CREATE OR REFRESH STREAMING TABLE t (CONSTRAINT ok EXPECT (a > 0) ON VIOLATION DROP ROW) AS SELECT a FROM STREAM(s)
--> reads s(a); writes t

CREATE MATERIALIZED VIEW v SCHEDULE EVERY 1 DAY AS SELECT raw:owner.name, b FROM STREAM s WITH (skipChangeCommits = true)
--> reads s(raw b); writes v; needs its dialect

RESTORE TABLE t TO VERSION AS OF 1; CONVERT TO DELTA u; DESCRIBE HISTORY t
--> writes t

APPLY CHANGES INTO t FROM STREAM(s) KEYS (id) SEQUENCE BY ts STORED AS SCD TYPE 1
--> reads s; writes t; unresolved 1

%sql
CREATE OR REFRESH STREAMING TABLE t AS SELECT w.a FROM STREAM(s) WATERMARK at DELAY OF INTERVAL 10 SECONDS w
--> reads s(a); writes t; needs its dialect

WITH h AS (DESCRIBE HISTORY s) INSERT INTO t (x) SELECT MAX(version) FROM h
--> writes t; unresolved 1; needs its dialect

-- Databricks notebook source
%md It's for $day
-- COMMAND ----------
 %py
 print('a')
-- COMMAND ----------
 %sql
 INSERT INTO t (x) SELECT a FROM s WHERE b = $day
--> reads s(a b); writes t; unresolved 1; needs its dialect

INSERT INTO t (x) SELECT a FROM shop.s_$day
--> writes t; unresolved 1; needs its dialect

BEGIN DECLARE EXIT HANDLER FOR DIVIDE_BY_ZERO, INVALID_FORMAT.EMPTY DELETE FROM u; DELETE FROM t; END
--> writes t u; needs its dialect
