SET NOCOUNT ON
DECLARE @since date = (SELECT MAX(day) FROM dbo.marks), @n int
IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w
SELECT a, CASE WHEN b > 0 THEN 1 ELSE 0 END AS flag INTO #w FROM [dbo].[s] WITH (NOLOCK) WHERE day > @since
INSERT dbo.t (x, y)
SELECT a, flag FROM #w
UNION ALL
SELECT 1, 2
SET @n = @@ROWCOUNT
UPDATE dbo.u
SET x = 1
PRINT 'done'
GO 2
TRUNCATE TABLE dbo.v
go
--> reads dbo.marks dbo.s(a b day); writes dbo.t dbo.u dbo.v

CREATE OR ALTER PROCEDURE dbo.p @since AS date = NULL, @n int OUTPUT WITH EXECUTE AS OWNER AS
BEGIN
  BEGIN TRY
    BEGIN TRAN
    IF EXISTS (SELECT 1 FROM flags) BEGIN DELETE t END
    ELSE IF @n = 0 INSERT INTO u SELECT a FROM s
    ELSE RETURN
    WHILE @n < 3 BEGIN SET @n += 1 IF @n = 2 BREAK END
    COMMIT TRAN
  END TRY
  BEGIN CATCH
    IF @@TRANCOUNT > 0 ROLLBACK;
    RAISERROR ('failed', 16, 1) WITH NOWAIT
    GOTO done;
    THROW
  END CATCH
  done:
  RETURN 0
END
GO
CREATE FUNCTION dbo.f (@a int) RETURNS @r TABLE (a int) AS BEGIN INSERT @r SELECT a FROM hidden RETURN END
GO
CREATE TRIGGER k ON t AFTER INSERT, UPDATE AS IF UPDATE(x) DELETE hidden
GO
--> reads flags s(a); writes t u

DECLARE @w TABLE (a int PRIMARY KEY) INSERT INTO @w SELECT a FROM s INSERT INTO t (x) SELECT w.a FROM @w AS w
--> reads s(a); writes t

DROP TABLE IF EXISTS t
;WITH w AS (SELECT a FROM s) INSERT INTO u SELECT a FROM w OPTION (MAXDOP 1, USE HINT ('x'))
ALTER TABLE v DROP COLUMN a
ALTER TABLE v WITH CHECK ADD CONSTRAINT k FOREIGN KEY (a) REFERENCES w (a) ON DELETE SET NULL ON UPDATE CASCADE
GRANT SELECT, UPDATE ON t TO r
UPDATE STATISTICS t
SELECT b FROM s ORDER BY b OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY
--> reads s(a b); writes t u v

MERGE TOP (10) t WITH (HOLDLOCK) AS d USING s ON d.id = s.id
WHEN MATCHED THEN UPDATE SET d.x += s.a
WHEN NOT MATCHED BY TARGET THEN INSERT (x) VALUES (s.a)
WHEN NOT MATCHED BY SOURCE THEN DELETE
OUTPUT $action, inserted.x INTO audit (what, x);
--> reads s(a id) t; writes audit t

DELETE TOP (5) FROM t OUTPUT deleted.x INTO archive (x) WHERE y = 1
--> reads t(x y); writes archive t

UPDATE d SET x = s.a FROM t d WITH (ROWLOCK) INNER MERGE JOIN s (NOLOCK) ON s.id = d.id
--> reads s(a id) t(id); writes t

INSERT INTO t WITH (TABLOCK) (x) SELECT TOP 5 PERCENT WITH TIES total = a FROM srv.d.dbo.s FOR SYSTEM_TIME ALL ORDER BY a
--> reads srv.d.dbo.s(a); writes t

SELECT CONVERT(varchar(10), a, 120), DATEADD(dd, 1, b), DATEPART(weekday, c), N'x', $5.00, d COLLATE Latin1_General_CI_AS, e.value('.', 'int'),
  TRY_PARSE(f AS date USING 'en-US'), NEXT VALUE FOR dbo.q, IIF(g !< 1, 1, 0) FROM s FOR XML PATH(''), TYPE
--> reads s(a b c d e f g); needs its dialect

SELECT @top = MAX(a) FROM s INSERT INTO t (x) VALUES (@top)
--> reads s(a); writes t; needs its dialect

DECLARE c CURSOR LOCAL FAST_FORWARD FOR SELECT a FROM s OPEN c FETCH NEXT FROM c INTO @a
WHILE @@FETCH_STATUS = 0 BEGIN INSERT t (x) VALUES (@a) FETCH NEXT FROM c INTO @a END CLOSE c DEALLOCATE c
--> reads s(a); writes t

EXEC sp_executesql N'INSERT t (x) SELECT a FROM s WHERE b = @b', N'@b int', @b = 1
EXEC ('TRUNCATE TABLE ' + 'u') EXEC (@sql) EXEC sys.sp_executesql @sql EXEC @status = dbo.p @a = 1
--> reads s(a b); writes t u; unresolved 3

INSERT INTO t (x) EXEC dbo.p 1
--> writes t; unresolved 1

EXEC sp_rename 'dbo.t_new', 't'; ALTER SCHEMA archive TRANSFER dbo.u; ALTER TABLE v SWITCH PARTITION 1 TO w PARTITION 1
--> reads dbo.t_new dbo.u v; writes archive.u dbo.t w

BULK INSERT dbo.t FROM 'C:\in\a.csv' WITH (FIRSTROW = 2)
--> reads C:\in\a.csv; writes dbo.t

CREATE TABLE t WITH (DISTRIBUTION = HASH(a), CLUSTERED COLUMNSTORE INDEX) AS SELECT a FROM s OPTION (LABEL = 'x')
--> reads s(a); writes t

CREATE VIEW v WITH SCHEMABINDING AS WITH w AS (SELECT a FROM s) SELECT a FROM w
GO
USE [shop]
ALTER VIEW dbo.w AS SELECT b FROM dbo.s
--> reads s(a) shop.dbo.s(b); writes shop.dbo.w v

DELETE FROM d FROM t d JOIN s ON s.id = d.id
--> reads s(id) t(id); writes t

WITH XMLNAMESPACES ('urn:x' AS n) SELECT IDENTITY(int, 1, 1) AS id, a INTO t FROM s
--> reads s(a); writes t

SELECT a INTO ##w FROM s; INSERT INTO t (x, y) SELECT ##w.a, w.b FROM ##w JOIN w ON 1 = 1
--> reads s(a) w(b); writes t

CREATE VIEW v WITH SCHEMABINDING AS (SELECT 'total' = a FROM s); SELECT total FROM v
--> reads s(a) v(total); writes v; needs its dialect

DELETE FROM t OUTPUT deleted.x INTO archive (x) FROM t JOIN s ON s.id = t.id
--> reads s(id) t(id x); writes archive t

sp_rename 't', 'u'
GO
CREATE ENDPOINT e AS TCP (LISTENER_PORT = 1)
--> reads t; writes u

INSERT INTO t (x) SELECT c.id FROM CHANGETABLE(CHANGES s, @version) AS c
--> reads s; writes t; unresolved 1

SET @rows = CURSOR LOCAL FOR SELECT a FROM s
FETCH NEXT FROM @rows INTO @a
INSERT INTO t (x) VALUES (CONVERT(vector(4, float32), @a))
--> reads s(a); writes t; needs its dialect

CREATE PROCEDURE p @ids AS dbo.ids READONLY, @n AS INT AS
INSERT INTO t (x) SELECT a FROM s ORDER BY a OFFSET @n ROWS FETCH NEXT @n + 1 ROWS ONLY
DISABLE TRIGGER g ON u
--> reads s(a); writes t; needs its dialect

CREATE PARTITION FUNCTION f (INT) AS RANGE LEFT FOR VALUES (1, 2)
GO
CREATE PROCEDURE p AS EXTERNAL NAME a.b.c
GO
EXEC p
--> unresolved 1

UPDATE t SET output = 1 OUTPUT ISNULL(deleted.a, inserted.b), 'x' INTO dbo.log (x, y)
--> reads t(a b); writes dbo.log t

DECLARE @v int DECLARE c CURSOR FOR WITH q AS (SELECT a FROM s) SELECT a FROM q
OPEN c FETCH NEXT FROM c INTO @v INSERT INTO t (x) VALUES (@v)
--> reads s(a); writes t

ALTER EVENT SESSION e ON DATABASE DROP TARGET package0.ring_buffer
DROP TABLE t
--> writes t; needs its dialect

CREATE PROCEDURE p AS BEGIN BEGIN DIALOG CONVERSATION @h FROM SERVICE a TO SERVICE 'b';
BEGIN CONVERSATION TIMER (@h) TIMEOUT = 5; END CONVERSATION @h; DELETE FROM t END
--> writes t; needs its dialect
