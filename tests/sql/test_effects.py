"""What a statement clears, defines, renames, keeps and hides."""

import pytest

from airflow_ol_ext.sql import analyze
from tests.sql.cases import schema_of


def cases(text):
    """Lines of `dialect: SQL`."""
    return pytest.mark.parametrize(("dialect", "sql"), [line.split(": ", 1) for line in text.strip().splitlines()])


def outputs(sql, dialect, schema=""):
    lineage = analyze(sql, dialect, schema_of(schema))
    assert not lineage.errors
    return [output for statement in lineage.statements for output in statement.outputs]


@cases("""
postgres: TRUNCATE t
postgres: DELETE FROM t
postgres: DROP TABLE IF EXISTS t
postgres: CREATE TABLE t (a int)
postgres: CREATE OR REPLACE VIEW t AS SELECT 1
postgres: SELECT a INTO t FROM u
postgres: ALTER TABLE u RENAME TO t
postgres: ROLLBACK; BEGIN; TRUNCATE t; COMMIT
postgres: DO $$ BEGIN TRUNCATE t; END $$
postgres: DO $$ BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END $$; TRUNCATE t
bigquery: DELETE FROM t WHERE TRUE
bigquery: DELETE FROM t WHERE 1 = 1
bigquery: LOAD DATA OVERWRITE t FROM FILES (uris = ['gs://b/a'])
snowflake: INSERT OVERWRITE INTO t SELECT a FROM u
snowflake: ALTER TABLE t SWAP WITH u
spark: CREATE TABLE t (a int); INSERT OVERWRITE t SELECT a FROM u
spark: INSERT OVERWRITE DIRECTORY '/out' SELECT a FROM u
""")
def test_clears_rows(dialect, sql):
    assert {output.clears for output in outputs(sql, dialect)} == {"rows"}


@cases("""
postgres: UPDATE t SET a = 1
postgres: UPDATE t SET a = (SELECT max(b) OVER (PARTITION BY c) FROM u WHERE d LIMIT 1)
""")
def test_clears_columns(dialect, sql):
    assert [output.clears for output in outputs(sql, dialect)] == ["columns"]


@cases("""
postgres: INSERT INTO t SELECT a FROM u
postgres: DELETE FROM t WHERE a
postgres: DELETE FROM t WHERE 1 = 0
postgres: DELETE FROM t USING u
postgres: DELETE FROM ONLY t
postgres: DELETE FROM t WHERE CURRENT OF c
postgres: TRUNCATE ONLY t
postgres: TRUNCATE "u", ONLY t
postgres: UPDATE t SET a = b FROM u
postgres: UPDATE t SET a[1] = 0
postgres: CREATE TABLE IF NOT EXISTS t AS SELECT 1
postgres: CREATE FOREIGN TABLE t (a int) SERVER s
postgres: ALTER TABLE IF EXISTS u RENAME TO t
postgres: REFRESH MATERIALIZED VIEW t
postgres: CREATE VIEW t AS SELECT a FROM u WHERE b; DELETE FROM t
postgres: BEGIN; TRUNCATE t; ROLLBACK
postgres: SAVEPOINT s; DROP TABLE t; ROLLBACK TO s
postgres: DO $$ BEGIN IF f() THEN TRUNCATE t; END IF; END $$
postgres: DO $$ BEGIN IF f() THEN RETURN; END IF; TRUNCATE t; END $$
postgres: DO $$ BEGIN TRUNCATE t; EXCEPTION WHEN OTHERS THEN NULL; END $$
tsql: DELETE TOP (5) FROM t
tsql: UPDATE TOP (5) t SET a = 1
tsql: DELETE t FROM t JOIN u ON t.a = u.a
tsql: WITH c AS (SELECT * FROM t WHERE a = 1) DELETE FROM c
tsql: WITH c AS (SELECT TOP 5 * FROM t) UPDATE c SET a = 1
tsql: SET ROWCOUNT 5; DELETE FROM t
tsql: IF @a = 1 DROP TABLE t
tsql: BEGIN TRY DELETE FROM t END TRY BEGIN CATCH PRINT 'no' END CATCH
tsql: TRUNCATE TABLE t WITH (PARTITIONS (1))
mysql: DELETE FROM t LIMIT 5
mysql: DELETE FROM t PARTITION (p1)
mysql: UPDATE IGNORE t SET a = 1
sqlite: UPDATE OR IGNORE t SET a = 1
oracle: UPDATE t PARTITION (p1) SET a = 1
oracle: DECLARE PROCEDURE p IS BEGIN DELETE FROM t; END; BEGIN IF x THEN p; END IF; END;
snowflake: CREATE OR ALTER TABLE t (a int)
snowflake: DROP TABLE t; UNDROP TABLE t
bigquery: LOAD DATA OVERWRITE t PARTITIONS (d = 1) FROM FILES (uris = ['gs://b/a'])
hive: INSERT OVERWRITE TABLE t SELECT a FROM u
hive: LOAD DATA INPATH '/in' OVERWRITE INTO TABLE t PARTITION (d = 1)
hive: TRUNCATE TABLE t PARTITION (d = 1)
spark: INSERT OVERWRITE t PARTITION (d) SELECT a, d FROM u
spark: CREATE TABLE t (a int, d int) PARTITIONED BY (d); INSERT OVERWRITE t SELECT a, d FROM u
databricks: INSERT INTO t REPLACE WHERE d = 1 SELECT a FROM u
databricks: RESTORE TABLE t TO VERSION AS OF 3
""")
def test_may_leave_something(dialect, sql):
    *earlier, last = outputs(sql, dialect)
    assert last.clears is None
    assert all(output.clears is None or output.lifecycle == "CREATE" for output in earlier)


def test_an_external_table_keeps_its_files():
    sql = "DROP TABLE t; DROP TABLE u; CREATE EXTERNAL TABLE t (a int) LOCATION '/t'"
    assert [output.clears for output in outputs(sql, "hive")] == [None, "rows", None]


@pytest.mark.parametrize(
    ("sql", "has_rows"),
    [
        ("CREATE TABLE t (a int)", False),
        ("CREATE TABLE t (LIKE u)", False),
        ("CREATE TABLE t AS SELECT a FROM u WITH NO DATA", False),
        ("CREATE TABLE t AS SELECT a FROM u WITH DATA", True),
        ("CREATE MATERIALIZED VIEW t AS SELECT a FROM u WITH NO DATA", True),
        ("CREATE TABLE t CLONE u", True),
    ],
)
def test_has_rows(sql, has_rows):
    assert outputs(sql, "postgres")[0].has_rows is has_rows


@cases("""
postgres: INSERT INTO t VALUES (1)
postgres: INSERT INTO t SELECT a FROM u
postgres: COPY t FROM STDIN
postgres: MERGE INTO t USING u ON t.a = u.a WHEN NOT MATCHED THEN INSERT VALUES (1)
postgres: CREATE TABLE x AS SELECT * FROM t
postgres: ALTER TABLE t RENAME TO x
mysql: UPDATE t JOIN u ON t.a = u.a SET b = 1
""")
def test_columns_that_only_a_schema_shows(dialect, sql):
    assert outputs(sql, dialect)[0].unknown_columns
    assert not outputs(sql, dialect, "t(a, b) u(a)")[0].unknown_columns


@pytest.mark.parametrize("schema", ["", "t(a, b)", "t(z)"], ids=["no catalog", "before", "after"])
@cases("""
postgres: ALTER TABLE t RENAME COLUMN A TO Z; ALTER TABLE t DROP COLUMN IF EXISTS B
mysql: ALTER TABLE t CHANGE a z int, CHANGE b b int, DROP b
tsql: EXEC sp_rename 't.a', 'z', 'COLUMN'; ALTER TABLE t DROP COLUMN b
""")
def test_renamed_and_dropped_columns(dialect, sql, schema):
    found = outputs(sql, dialect, schema)
    assert [pair for output in found for pair in output.renamed_columns] == [("a", "z")]
    assert [name for output in found for name in output.dropped_columns] == ["b"]


@pytest.mark.parametrize(
    ("sql", "since"),
    [
        ("CREATE TEMP TABLE w AS SELECT a FROM t; TRUNCATE t; INSERT INTO t SELECT a FROM w, u", 0),
        ("CREATE TEMP TABLE w AS SELECT a FROM t; CREATE TEMP TABLE v AS TABLE w; SELECT a FROM v", 0),
        ("CREATE TEMP TABLE w (LIKE t); INSERT INTO w TABLE t; INSERT INTO w TABLE t; TABLE w", 1),
        ("CREATE TEMP TABLE w AS TABLE t; TRUNCATE w; INSERT INTO w TABLE t; TABLE w", 2),
        ("ALTER TABLE t RENAME TO old; CREATE TABLE t (a int); INSERT INTO t TABLE old; DROP TABLE old", 0),
        ("CREATE TABLE w AS TABLE t; DROP TABLE t; ALTER TABLE w RENAME TO t", 0),
        ("DO $$ DECLARE n int; m int; BEGIN SELECT a INTO n FROM t; m := n; INSERT INTO x (a) VALUES (m); END $$", 2),
        ("CREATE TEMP TABLE w AS TABLE t; CREATE TEMP VIEW v AS TABLE w; TABLE v", 0),
        ("CREATE TEMP VIEW v AS TABLE t; TRUNCATE t; TABLE v", None),
    ],
)
def test_when_rows_were_set_aside(sql, since):
    statements = analyze(sql, "postgres", {"t": ["a"]}).statements
    last = [statement for statement in statements if statement.inputs][-1]
    assert [(table.name, number) for table, number in last.read_since] == ([] if since is None else [("t", since)])


@pytest.mark.parametrize(
    ("expressions", "keeps"),
    [
        ("max(a); string_agg(a, ','); json_agg(a); any_value(a); mode() WITHIN GROUP (ORDER BY a)", True),
        ("min(a) OVER (); mine(a) OVER (); upper(max(a)); max(a) + sum(a)", True),
        ("sum(a); avg(a); stddev(a); var_samp(a); corr(a, a); bool_or(a); bit_and(a); every(a)", False),
        ("sum(a) OVER (); max(sum(a)) OVER (); sum(max(a)) OVER (); count(a); max(md5(a))", False),
    ],
)
def test_values_that_survive_an_aggregate(expressions, keeps):
    for expression in expressions.split("; "):
        sql = f"CREATE TEMP TABLE w AS SELECT {expression} AS b FROM t; SELECT b FROM w"
        edges = analyze(sql, "postgres").edges
        assert [(edge.subtype, edge.keeps_values) for edge in edges] == [("AGGREGATION", keeps)], expression


@pytest.mark.parametrize(
    ("sql", "hides"),
    [
        ("CALL p()", True),
        ("EXECUTE IMMEDIATE :text", True),
        ("INSERT INTO IDENTIFIER(:name) SELECT 1", True),
        ("SELECT 1 FROM IDENTIFIER(:name)", True),
        ("SELECT 1 FROM TABLE(mine(1))", True),
        ("SELECT * FROM t", False),
        ("SELECT a FROM t, u", False),
        ("SELECT IDENTIFIER(:name) FROM t", False),
    ],
)
def test_doubts_that_hide_tables(sql, hides):
    assert {entry.hides_tables for entry in analyze(sql, "snowflake").unresolved} == {hides}


@pytest.mark.parametrize(
    ("sql", "is_dynamic"),
    [
        ("SELEC a FROM t", False),
        ("INSERT INTO t (a) SELECT FROM WHERE b = :b ON CONFLICT DO NOTHING", False),
        ("SELECT a FROM {% if full %} s {% endif %}", True),
        ("SELECT a FROM IDENTIFIER(:name) WHERE (", True),
        ("SELECT a FROM %s WHERE (", True),
        ("CALL", True),
        ("refresh_all(1)", True),
        ([None], True),
    ],
)
def test_errors_that_may_hide_more_than_their_text(sql, is_dynamic):
    assert [error.is_dynamic for error in analyze(sql, "postgres").errors] == [is_dynamic]


@cases("""
postgres: CREATE TEMP VIEW v AS SELECT a FROM t; DELETE FROM v
postgres: CREATE TEMP VIEW v AS SELECT a FROM t; UPDATE v SET a = 1
postgres: DO $$ BEGIN IF f() THEN ALTER TABLE t RENAME TO old; END IF; END $$; DROP TABLE old
""")
def test_a_hidden_write_is_reported_and_clears_nothing(dialect, sql):
    assert [(output.dataset.name, output.clears) for output in outputs(sql, dialect)] == [("t", None)]


def test_a_table_that_is_renamed_and_dropped_is_gone_from_the_rename_on():
    rename, drop = analyze("ALTER TABLE t RENAME TO old; DROP TABLE old", "postgres").statements
    assert [(output.dataset.name, output.lifecycle, output.clears) for output in rename.outputs] == [
        ("t", "DROP", "rows")
    ]
    assert drop.outputs == ()


def test_a_write_through_a_view_names_the_column_behind_it():
    update = analyze("CREATE TEMP VIEW v AS SELECT a AS b FROM t; UPDATE v SET b = 1", "postgres").statements[1]
    assert [(dataset.name, column) for dataset, column in update.named] == [("t", "a")]


@pytest.mark.parametrize("word", ["data", "period", "system", "search", "branch", "feature", "part", "partition"])
def test_a_column_may_be_called_like_another_object(word):
    added, dropped = outputs(f"ALTER TABLE t ADD {word} text; ALTER TABLE t DROP {word}", "postgres")
    assert added.columns == dropped.dropped_columns == (word,)


def test_a_value_that_takes_too_many_turns_is_reported():
    steps = " ".join(f"SET @v{number} = @v{number + 1};" for number in range(20))
    loop = f"WHILE 1 = 1 BEGIN INSERT x (p) VALUES (@v0); {steps} SET @v20 = (SELECT max(a) FROM t) END"
    assert [entry.reference for entry in analyze(loop, "tsql").unresolved] == ["LOOP"]
