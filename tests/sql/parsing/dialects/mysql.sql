REPLACE LOW_PRIORITY t (x) SELECT SQL_NO_CACHE a FROM `s` FORCE INDEX (i) WHERE b = "it's" # it's a comment
--> reads s(a b); writes t

INSERT DELAYED IGNORE INTO t PARTITION (p0) (x) SELECT a FROM s PARTITION (p1) LOCK IN SHARE MODE
--> reads s(a); writes t

INSERT INTO t SET x = (SELECT max(a) FROM s), y = 1
--> reads s(a); writes t

INSERT INTO t (x, y) VALUES (1, 2), (3, 4) AS new ON DUPLICATE KEY UPDATE y = new.y
--> writes t

INSERT t (x) VALUE (1)
--> writes t

INSERT INTO t VALUES ROW(1, 2), ROW(3, 4)
--> writes t

INSERT INTO t TABLE s
--> reads s; writes t; unresolved 1

UPDATE LOW_PRIORITY IGNORE t JOIN s USING (id) SET t.x = s.a ORDER BY t.id LIMIT 5
--> reads s(a id) t(id); writes t

DELETE QUICK FROM t.*, u.* USING t JOIN u ON t.id = u.id
--> reads t(id) u(id); writes t u

DELETE t.* FROM t STRAIGHT_JOIN s ON t.id = s.id
--> reads s(id) t(id); writes t

CREATE TABLE t (id INT UNSIGNED ZEROFILL AUTO_INCREMENT, `key` ENUM('a') CHARACTER SET utf8, KEY k (id), UNIQUE KEY (id),
  FULLTEXT f (id)) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 PARTITION BY HASH (id) PARTITIONS 4; SELECT * FROM t
--> reads t(id key); writes t

CREATE TABLE t ENGINE = MyISAM IGNORE SELECT a FROM s
--> reads s(a); writes t

CREATE OR REPLACE ALGORITHM = MERGE DEFINER = `etl`@`%` SQL SECURITY INVOKER VIEW v AS SELECT a FROM s WITH CHECK OPTION
--> reads s(a); writes v

/*!40101 SET NAMES utf8 */; /*!50001 CREATE DEFINER=root@localhost */ /*!50001 VIEW v AS SELECT a FROM s */;
--> reads s(a); writes v; needs its dialect

RENAME TABLE t TO t_old, t_new TO t
--> reads t t_new; writes t t_old

ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE s WITHOUT VALIDATION
--> reads s; writes t

CREATE TABLE t (a INT, b INT); ALTER TABLE t CHANGE a c BIGINT, MODIFY b TEXT, ADD INDEX (b), ADD (d INT), ALGORITHM=COPY; SELECT * FROM t
--> reads t(b c d); writes t

LOAD DATA LOCAL INFILE '/in.csv' REPLACE INTO TABLE t CHARACTER SET utf8 FIELDS TERMINATED BY ',' IGNORE 1 LINES (x, @y) SET z = @y
--> reads /in.csv; writes t

SELECT a INTO OUTFILE '/out.csv' FIELDS TERMINATED BY ',' FROM s
--> reads s(a); writes /out.csv

SELECT a FROM s INTO OUTFILE '/out.csv' LINES TERMINATED BY '\n'
--> reads s(a); writes /out.csv

SELECT max(a) INTO @top FROM s; SET @n := 0, @@session.sql_mode = ''; INSERT INTO t SELECT @n := @n + 1, b FROM u WHERE c > @top
--> reads s u(b c); writes t

SELECT 2fa, a--b, c DIV 2, d <=> e, _utf8'x', BINARY f, CONVERT(g USING utf8), MATCH (h) AGAINST ('x' IN BOOLEAN MODE), i ->> '$.k',
  GROUP_CONCAT(DISTINCT j ORDER BY j SEPARATOR ';'), TIMESTAMPDIFF(DAY, k, NOW()), l + INTERVAL 1 DAY_HOUR FROM s
--> reads s(2fa a b c d e f g h i j k l); needs its dialect

USE shop; LOCK TABLES t WRITE; TRUNCATE t; UNLOCK TABLES; OPTIMIZE TABLE t; FLUSH TABLES; START TRANSACTION; COMMIT
--> writes shop.t

DELIMITER $$
CREATE DEFINER = 'etl'@'%' PROCEDURE p(IN since DATE) MODIFIES SQL DATA COMMENT 'loads'
main: BEGIN
  DECLARE done, n INT DEFAULT 0;
  DECLARE c CURSOR FOR SELECT b FROM u;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLSTATE '23000' BEGIN ROLLBACK; RESIGNAL; END;
  OPEN c;
  reading: LOOP
    FETCH c INTO n;
    IF done THEN LEAVE reading; END IF;
    INSERT INTO t (x) SELECT a FROM s WHERE day > since;
  END LOOP reading;
  REPEAT SET n = n - 1; UNTIL n = 0 END REPEAT;
  CASE n WHEN 1 THEN DELETE FROM v; ELSE BEGIN END; END CASE;
END main$$
CREATE TRIGGER k AFTER INSERT ON t FOR EACH ROW BEGIN INSERT INTO audit VALUES (NEW.x); END$$
CREATE FUNCTION f(a INT) RETURNS INT DETERMINISTIC BEGIN DELETE FROM audit; RETURN a; END $$
DELIMITER ;
TRUNCATE w;
--> reads s(a day) u; writes t v w

CREATE EVENT e ON SCHEDULE EVERY 1 DAY ON COMPLETION PRESERVE DO DELETE FROM t
--> writes t

SET @q = 'TRUNCATE t'; PREPARE a FROM @q; EXECUTE a; PREPARE b FROM 'TRUNCATE u'; EXECUTE b; DROP PREPARE b
--> writes t u

SET STATEMENT max_statement_time = 9 FOR INSERT INTO t SELECT `s`.a FROM {OJ s LEFT JOIN u ON s.k = u.k} WHERE s.b = "x"
--> reads s(a b k) u(k); writes t

CREATE TEMPORARY TABLE w AS SELECT a, b, c FROM s; ALTER TABLE w DROP b, DROP COLUMN c; INSERT INTO t (x) SELECT * FROM w
--> reads s(a); writes t

CREATE DEFINER=root@127.0.0.1 VIEW t AS SELECT a FROM s GROUP BY a DESC, b ASC WITH ROLLUP
--> reads s(a b); writes t

INSERT INTO t (x, y, z) SELECT GROUP_CONCAT(a ORDER BY b SEPARATOR ',' LIMIT 3), CAST(c AS CHAR(3) BINARY), MATCH d AGAINST ('x') FROM s
--> reads s(a b c d); writes t

UPDATE (t JOIN s ON t.id = s.id) SET t.x = s.a, t.y := s.b
--> reads s(a b id) t(id); writes t; needs its dialect

SELECT a FROM s\G SELECT b FROM u\G
--> reads s u

STOP SLAVE; CHANGE MASTER TO MASTER_LOG_POS = 4; UNINSTALL PLUGIN p;
DELIMITER //
TRUNCATE t//
DELIMITER;
TRUNCATE u;
--> writes t u

INSERT INTO t (x, y) SELECT notnull, NTH_VALUE(a, 2) FROM FIRST OVER () AS full FROM s; DROP TABLES u, v
--> reads s(a notnull); writes t u v; needs its dialect

use shop
TRUNCATE t
--> writes shop.t; needs its dialect

CREATE PROCEDURE p(a INT) BEGIN IF a OR TRUNCATE(a, 1) THEN DELETE FROM t; END IF; END
--> writes t; needs its dialect

CREATE PROCEDURE p(full INT) BEGIN SET @t = ''; IF full THEN SET @t = 't'; END IF;
SET @q = CONCAT('TRUNCATE ', @t); PREPARE q FROM @q; EXECUTE q; END
--> writes t; unresolved 1; needs its dialect
