SET SERVEROUTPUT ON
WHENEVER SQLERROR EXIT FAILURE
PROMPT it's loading
ALTER SESSION SET CURRENT_SCHEMA = mart;
INSERT /*+ APPEND */ INTO t d (x) SELECT a FROM raw.s AS OF SCN 5 WHERE b = :b AND c = &c AND d = q'[it's]' LOG ERRORS INTO err ('x') REJECT LIMIT UNLIMITED
/
EXIT
--> reads raw.s(a b c d); writes mart.t; needs its dialect

CREATE TABLE t NOLOGGING PARALLEL 4 COMPRESS FOR QUERY HIGH TABLESPACE x PARTITION BY RANGE (a) (PARTITION p VALUES LESS THAN (1)) AS SELECT a FROM s
--> reads s(a); writes t

CREATE MATERIALIZED VIEW v BUILD IMMEDIATE REFRESH FAST START WITH SYSDATE NEXT SYSDATE + 1 WITH PRIMARY KEY ENABLE QUERY REWRITE AS SELECT a FROM s
--> reads s(a); writes v

CREATE OR REPLACE FORCE EDITIONABLE VIEW v AS SELECT UNIQUE a FROM s PARTITION (p1) WITH READ ONLY
--> reads s(a); writes v

SELECT s.a, u.b# FROM s, u WHERE s.k = u.k(+) AND s.c ^= 1 START WITH s.p IS NULL CONNECT BY NOCYCLE PRIOR s.k = s.p ORDER SIBLINGS BY s.a
--> reads s(a k c p) u(b# k); needs its dialect

SELECT MAX(a) KEEP (DENSE_RANK LAST ORDER BY b), TO_NUMBER(c DEFAULT 0 ON CONVERSION ERROR), JSON_VALUE(d, '$.k' RETURNING NUMBER NULL ON ERROR),
  (e - f) DAY(3) TO SECOND, TRANSLATE(g USING NCHAR_CS), LISTAGG(h, ',' ON OVERFLOW ERROR) WITHIN GROUP (ORDER BY h) FROM s SAMPLE BLOCK (5) SEED (1)
--> reads s(a b c d e f g h)

INSERT ALL INTO t (x) VALUES (a) INTO u (x) VALUES (b) SELECT a, b FROM s
--> reads s(a b); writes t u

MERGE INTO t USING s ON (t.id = s.id) WHEN MATCHED THEN UPDATE SET t.x = s.a WHERE s.b > 0 DELETE WHERE s.gone = 1
WHEN NOT MATCHED THEN INSERT (x) VALUES (s.a) WHERE s.c > 0
--> reads s(a b c gone id) t(id); writes t

ALTER TABLE t EXCHANGE PARTITION FOR (DATE '2024-01-01') WITH TABLE s INCLUDING INDEXES; RENAME a TO b; TRUNCATE TABLE u DROP STORAGE; DROP TABLE v PURGE
--> reads a s; writes b t u v

DECLARE
  since s.day%TYPE := SYSDATE;
  TYPE numbers IS TABLE OF NUMBER INDEX BY PLS_INTEGER;
  ids numbers;
  CURSOR c (lo NUMBER) IS SELECT b FROM u WHERE n > lo FOR UPDATE;
  PRAGMA AUTONOMOUS_TRANSACTION;
  PROCEDURE note (what VARCHAR2) IS BEGIN INSERT INTO log (x) VALUES (what); END note;
BEGIN
  SELECT id BULK COLLECT INTO ids FROM v;
  FORALL i IN 1 .. ids.COUNT SAVE EXCEPTIONS DELETE FROM w WHERE id = ids(i);
  FOR r IN c(1) LOOP INSERT INTO t (x) SELECT a FROM s WHERE day > since AND k = r.b; END LOOP;
  note('done');
  DBMS_OUTPUT.PUT_LINE(SQL%ROWCOUNT);
  EXECUTE IMMEDIATE 'TRUNCATE TABLE z';
  other.run;
EXCEPTION WHEN OTHERS THEN ROLLBACK; RAISE;
END;
/
--> reads s(a day k) u v w(id); writes log t w z; unresolved 1

CREATE OR REPLACE PACKAGE k AS PROCEDURE p (n NUMBER); FUNCTION f RETURN NUMBER; END k;
/
CREATE OR REPLACE PACKAGE BODY k AS
  cutoff CONSTANT NUMBER := 1;
  FUNCTION f RETURN NUMBER IS BEGIN RETURN 1; END;
  PROCEDURE p (n IN NUMBER) IS BEGIN INSERT INTO t SELECT a FROM s WHERE b > n + cutoff; END p;
END k;
/
CREATE TRIGGER g BEFORE INSERT ON t REFERENCING NEW AS n FOR EACH ROW DECLARE x NUMBER; BEGIN :n.id := 1; DELETE FROM hidden; END;
/
EXEC k.p(1)
TRUNCATE TABLE u;
--> reads s(a b); writes hidden t u

SELECT a
/
b FROM s
--> reads s(a b)

UPDATE (SELECT t.x, s.a FROM t JOIN s ON s.id = t.id) v SET v.x = v.a
--> reads s(a id) t(id); writes t

INSERT INTO t (x, y) SELECT XMLCAST(XMLQUERY('/a' PASSING a, b AS "b" RETURNING CONTENT) AS NUMBER),
  JSON_OBJECT(KEY 'c' IS c FORMAT JSON) FROM s WHERE d IS OF (ONLY point) AND e > = 1
--> reads s(a b c d e); writes t; needs its dialect

HOST sqlldr -
  control=a.ctl
TRUNCATE TABLE t;
.
--> writes t; unresolved 1; needs its dialect

DECLARE rows_ lines; v NUMBER; BEGIN SELECT a INTO v FROM s; rows_.extend; rows_(1).x := v; rows_(2).x := (SELECT b FROM s);
INSERT INTO t (x, y) VALUES (rows_(1).x, rows_(1)(2)); END;
--> reads s(a b); writes t; needs its dialect

BEGIN refresh(1); load.run; orders(1).save(2); COMMIT; END;
--> unresolved 3; needs its dialect

DECLARE v NUMBER; $IF old $THEN w NUMBER; $END BEGIN
$IF old $THEN SELECT a INTO v FROM s; $ELSIF older $THEN $ERROR 'no' $END $ELSE SELECT b INTO v FROM s; $END
INSERT INTO t (x) VALUES (v); END;
--> reads s(a b); writes t; needs its dialect

CREATE TRIGGER g FOR INSERT ON t COMPOUND TRIGGER n NUMBER;
BEFORE EACH ROW IS k NUMBER; BEGIN :new.y := :new.x; END BEFORE EACH ROW;
AFTER STATEMENT IS BEGIN INSERT INTO u (z) SELECT c FROM w; END AFTER STATEMENT; END g;
/
INSERT INTO t (x) SELECT a FROM s
--> reads s(a) t(x) w(c); writes t u; needs its dialect

CREATE TYPE BODY point AS CONSTRUCTOR FUNCTION point RETURN SELF AS RESULT IS BEGIN RETURN; END;
OVERRIDING MAP MEMBER FUNCTION size_ RETURN NUMBER IS n NUMBER; BEGIN RETURN n; END; END;
/
TRUNCATE TABLE t
--> writes t; needs its dialect

INSERT INTO t (x) SELECT a
/
b FROM s
/
-- Tidy up
COL name CLEAR
DELETE FROM u
/
BREAK ON name SKIP 1
--> reads s(a b); writes t u; needs its dialect

INSERT INTO t (x) SELECT a FROM s
#pause
WHERE b = 1

pause
spool out.txt
/
sho err
pro =====
INSERT INTO t (x) SELECT

prompt FROM u;
--> reads s(a b) u(prompt); writes t; needs its dialect
