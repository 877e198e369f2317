"""In each case, the secret is written ⟦so⟧: the marks are dropped for the input, and become the mask in the output."""

import re

import pytest
import sqlglot

from airflow_ol_ext.secrets import scrub_sql, secrets_in_sql

WITH_SECRETS = [
    ("redshift", "COPY t FROM 's3://b/k' CREDENTIALS '⟦aws_access_key_id=AB;aws_secret_access_key=c/d+e⟧' CSV"),
    ("redshift", "copy t from 's3://b/k' with credentials as '⟦aws_access_key_id=AB;token=x⟧'"),
    ("redshift", "COPY t FROM 's3://b/k' ACCESS_KEY_ID '⟦AB⟧' SECRET_ACCESS_KEY '⟦cd⟧' SESSION_TOKEN '⟦ef⟧'"),
    ("redshift", "COPY t FROM 's3://b/k' IAM_ROLE 'arn:aws:iam::1:role/r' MASTER_SYMMETRIC_KEY '⟦k1⟧' ENCRYPTED"),
    ("redshift", "UNLOAD ('SELECT a FROM t WHERE b = ''x'' AND password = ''⟦p1⟧''') TO 's3://b' CREDENTIALS '⟦c1⟧'"),
    ("redshift", r"UNLOAD ('SELECT a FROM t WHERE b = \'it\'') TO 's3://b' ACCESS_KEY_ID '⟦c1⟧'"),
    ("snowflake", "COPY INTO t FROM 's3://b' CREDENTIALS=(AWS_KEY_ID='⟦a1⟧' AWS_SECRET_KEY='⟦b1⟧' AWS_TOKEN='⟦c1⟧')"),
    ("snowflake", "COPY INTO 's3://b' FROM (SELECT a FROM t WHERE token = 'x') ENCRYPTION=(MASTER_KEY='⟦k1⟧')"),
    ("snowflake", "CREATE STAGE s URL='azure://a.net/c' CREDENTIALS=(AZURE_SAS_TOKEN='⟦?sv=1&sig=abc⟧')"),
    ("snowflake", "CREATE SECRET s TYPE=GENERIC_STRING SECRET_STRING=$$⟦it's⟧$$"),
    ("snowflake", "// don't\nALTER USER u SET PASSWORD = '⟦a\\'b⟧'"),
    ("databricks", "COPY INTO t FROM (SELECT * FROM 's3://b' WITH (CREDENTIAL (AWS_ACCESS_KEY = '⟦a1⟧')))"),
    ("databricks", "CREATE TABLE t USING JDBC OPTIONS (url 'jdbc:mysql://h/d?password=⟦p1⟧&a=b', password \"⟦p2⟧\")"),
    ("databricks", "CREATE TABLE t (a INT) TBLPROPERTIES ('fs.s3a.secret.key' = '⟦k1⟧', 'owner' = 'me')"),
    ("hive", "SET fs.s3a.secret.key=⟦ab/c+d⟧;\nSELECT 1"),
    ("spark", "SET fs.azure.account.key.acme.dfs.core.windows.net = ⟦abc==⟧"),
    ("duckdb", "CREATE SECRET (TYPE s3, KEY_ID '⟦a1⟧', SECRET '⟦b1⟧', REGION 'eu-west-1')"),
    ("duckdb", "CREATE SECRET (TYPE azure, CONNECTION_STRING 'AccountName=a;AccountKey=⟦k/1==⟧;Suffix=x')"),
    ("duckdb", "CREATE SECRET (TYPE http, EXTRA_HTTP_HEADERS MAP {'Authorization': '⟦Basic abc⟧'})"),
    ("duckdb", "SET s3_secret_access_key='⟦k1⟧'; ATTACH 'host=h password=⟦p1⟧ user=u' AS pg (TYPE postgres)"),
    ("duckdb", "ATTACH 'md:db?motherduck_token=⟦t1⟧'"),
    ("duckdb", "SELECT * FROM read_csv('https://a.net/c/f.csv?sv=2020&sig=⟦a%2Fb⟧&sp=r')"),
    ("duckdb", "SELECT * FROM 'https://b.s3.aws/k?X-Amz-Credential=⟦a1⟧&X-Amz-Signature=⟦b1⟧'"),
    ("postgres", "CREATE ROLE r LOGIN ENCRYPTED PASSWORD '⟦it''s⟧' VALID UNTIL '2030-01-01'"),
    ("postgres", "ALTER ROLE r PASSWORD /* new */ E'⟦a\\'b⟧'"),
    ("postgres", "CREATE USER MAPPING FOR u SERVER s OPTIONS (user 'u', password '⟦p1⟧')"),
    ("postgres", "SELECT * FROM dblink('host=h password=⟦p1⟧', 'SELECT password FROM t') AS t(a text)"),
    ("postgres", "SELECT dblink_connect('host=h password=''⟦two words⟧'' user=u')"),
    ("postgres", "CREATE SUBSCRIPTION s CONNECTION 'postgresql://u:⟦p/s@s⟧@h:5432/d' PUBLICATION p"),
    ("postgres", "DO $$ BEGIN EXECUTE 'ALTER ROLE r PASSWORD ''⟦p1⟧'''; END $$"),
    ("postgres", "SELECT pgp_sym_decrypt(f(a, 'x'), '⟦k1⟧') FROM t"),
    ("postgres", "UPDATE users SET password = '⟦p1⟧', name = 'x' WHERE api_key = '⟦k1⟧'"),
    ("postgres", "INSERT INTO users (name, password) VALUES ('a', '⟦p1⟧'), (f('b', 'c'), '⟦p2⟧')"),
    ("postgres", "SELECT 1 -- was: PASSWORD '⟦p1⟧'\n/* password: ⟦p2⟧ */"),
    ("postgres", """SELECT http_post('u', '{"client_secret": "⟦s1⟧", "id": "x"}')"""),
    ("mysql", "CREATE USER 'u'@'%' IDENTIFIED BY '⟦p1⟧', v IDENTIFIED WITH sha256_password BY \"⟦p2⟧\""),
    ("mysql", "ALTER USER u IDENTIFIED BY '⟦p1⟧' REPLACE '⟦p2⟧'"),
    ("mysql", "GRANT SELECT ON d.* TO u IDENTIFIED BY PASSWORD '⟦*AB12⟧'"),
    ("mysql", "SET PASSWORD FOR 'u'@'h' = '⟦p1⟧'; SET PASSWORD = PASSWORD('⟦p2⟧')"),
    ("mysql", "# it's\nCHANGE MASTER TO MASTER_USER='u', MASTER_PASSWORD='⟦p1⟧'"),
    ("mysql", "SELECT AES_DECRYPT(a, '⟦k1⟧') FROM t"),
    ("oracle", "CREATE DATABASE LINK l CONNECT TO u IDENTIFIED BY \"⟦p1⟧\" USING 'tns'"),
    ("tsql", "SELECT 1\nCREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'SAS', SECRET = N'⟦sv=1⟧'"),
    ("tsql", "SELECT * FROM OPENROWSET('MSOLEDBSQL', 'Server=s;PWD={⟦a;b⟧};UID=u', 'SELECT 1')"),
    ("tsql", "SELECT * FROM OPENDATASOURCE('x', 'Server=s;Password=⟦two words⟧;UID=u').d.dbo.t"),
    ("tsql", "EXEC sp_addlinkedsrvlogin @rmtuser = 'u', @rmtpassword = '⟦p1⟧'"),
    ("tsql", "SELECT [it's] FROM t; OPEN MASTER KEY DECRYPTION BY PASSWORD = '⟦p1⟧'"),
    ("clickhouse", "SELECT * FROM s3('https://b/k.csv', '⟦a1⟧', '⟦b1⟧', 'CSVWithNames', 'a UInt8')"),
    ("clickhouse", "SELECT * FROM s3Cluster('c', 'https://b/k', '⟦a1⟧', '⟦b1⟧', '⟦t1⟧', 'Parquet')"),
    ("clickhouse", "SELECT * FROM mysql('h:3306', 'd', 't', 'u', '⟦p1⟧')"),
    ("clickhouse", "SELECT * FROM remote('h', d.t, 'u', '⟦p1⟧'), remote('h', 'd', 't', 'u', '⟦p2⟧')"),
    ("clickhouse", "CREATE DATABASE d ENGINE = PostgreSQL('h:5432', 'd', 'u', '⟦p1⟧', 'public')"),
    ("sqlite", "PRAGMA key = '⟦k1⟧'"),
    ("bigquery", "SELECT '''it's''', f(api_key => \"⟦k1⟧\")"),
    (None, r"SELECT 'it\'s'; ALTER ROLE r PASSWORD '⟦p1⟧'"),
    (None, r"SELECT 'C:\'; ALTER ROLE r PASSWORD '⟦p1⟧'"),
    (None, 'CREATE TABLE t USING jdbc OPTIONS (password "⟦p1⟧")'),
    (None, "ALTER ROLE r PASSWORD '⟦never closed⟧"),
    (None, "SELECT '⟦AKIAIOSFODNN7EXAMPLE⟧', 'Bearer ⟦abc123def456⟧'"),
]

ORDINARY = [
    "SELECT password, token_count, secret, t.token AS credentials FROM t WHERE token_count = '3' ORDER BY password",
    "SELECT * FROM words WHERE token = 'the' AND account_key = 'A1' AND secret = 'maybe' AND signature = 'f(x)'",
    "SELECT password 'Password', token \"Token\" FROM t",
    "UPDATE t SET password = \"old_password\", has_password = 'maybe' WHERE password = '' OR password = %(p)s",
    "UPDATE t SET t.password = s.password FROM s",
    "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.token = s.token",
    "CREATE TABLE t (password \"char\", token TEXT DEFAULT 'none' COMMENT 'password: as the user typed it')",
    "COMMENT ON COLUMN users.password IS 'Hashed with bcrypt'",
    "SELECT regexp_extract(url, 'token=([^&]+)'), 'password=' || p FROM t WHERE url LIKE '%token=%'",
    "SELECT * FROM read_parquet('s3://b/account_key=7/token=a/*.parquet')",
    "SELECT 'https://example.com:8080/a?mail=a@b.c', 'abfss://a-very-long-container-name@acme.dfs.core.windows.net/x'",
    "UNLOAD ('SELECT a FROM t JOIN u ON t.password=u.pass WHERE token=5') TO 's3://b' IAM_ROLE 'arn:aws:iam::1:role/r'",
    "SELECT * FROM s3('https://b/k.csv', 'CSV', 'a UInt8', 'gzip')",
    "ALTER TABLE t ADD PARTITION (account_key = '7')",
    "INSERT INTO t (a, password) VALUES ('x', NULL) ON CONFLICT (a) DO UPDATE SET b = f('c', 'd')",
    "SELECT payload ->> 'password', secret('scope', 'key'), 'ASIA' FROM t -- rows are identified by their token",
    "SELECT CASE kind WHEN 'password' THEN 'a' WHEN 'token' THEN 'b' END FROM t WHERE kind IN ('password', 'token')",
    "SELECT * FROM t WHERE api_key = '{{ params.key }}'",
]


def unmarked(case):
    return case.replace("⟦", "").replace("⟧", "")


def masked(case):
    return re.sub("⟦.*?⟧", "***", case)


def parses(sql, dialect):
    try:
        sqlglot.parse(sql, dialect=dialect)
    except sqlglot.errors.SqlglotError:
        return False
    return True


@pytest.mark.parametrize(("dialect", "case"), WITH_SECRETS)
def test_only_the_secret_goes(dialect, case):
    scrubbed = scrub_sql(unmarked(case), dialect=dialect)
    assert scrubbed == masked(case)
    assert scrub_sql(scrubbed, dialect=dialect) == scrubbed
    assert parses(scrubbed, dialect) or not parses(unmarked(case), dialect)


@pytest.mark.parametrize("case", [case for _, case in WITH_SECRETS if not re.search(r"(//|#) .*'|\[it|'''it", case)])
def test_no_dialect_is_needed(case):
    assert scrub_sql(unmarked(case)) == masked(case)


@pytest.mark.parametrize("dialect", [None, "postgres", "snowflake", "tsql"])
@pytest.mark.parametrize("sql", ORDINARY)
def test_ordinary_sql_is_untouched(sql, dialect):
    assert scrub_sql(sql, dialect=dialect) == sql


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("ALTER USER u IDENTIFIED BY tiger REPLACE lion", "ALTER USER u IDENTIFIED BY redacted REPLACE redacted"),
        ("CREATE LOGIN l WITH PASSWORD = 0x01AB HASHED", "CREATE LOGIN l WITH PASSWORD = 0 HASHED"),
        ("SELECT aes_decrypt(a, X'AB12')", "SELECT aes_decrypt(a, X'00')"),
        ("COPY t FROM 'f' CREDENTIALS 'a=1;\r\nb=2\n'\nCSV", "COPY t FROM 'f' CREDENTIALS '***\r\n\n'\nCSV"),
    ],
)
def test_masks_keep_the_form_and_the_lines(sql, expected):
    assert scrub_sql(sql) == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 'a', -1.5e3, .5, x1, $1, :2, t.3", "SELECT '***', -0, .0, x1, $1, :2, t.3"),
        ("SELECT a, 7 FROM t GROUP BY 1, 2 HAVING f(3, 4) > 5", "SELECT a, 0 FROM t GROUP BY 1, 2 HAVING f(0, 0) > 0"),
        ("SELECT a FROM t ORDER BY 1 DESC, 9 * b LIMIT 5, 6", "SELECT a FROM t ORDER BY 1 DESC, 0 * b LIMIT 0, 0"),
        (
            "SELECT CAST(8 AS DECIMAL(10, 2)) GROUP BY ROLLUP (1)",
            "SELECT CAST(0 AS DECIMAL(10, 2)) GROUP BY ROLLUP (1)",
        ),
        ("UNLOAD ('SELECT a FROM t WHERE b = ''x''') TO 'p'", "UNLOAD ('SELECT a FROM t WHERE b = ''***''') TO '***'"),
        ("DO $$ BEGIN DELETE FROM t WHERE a = 4; END $$", "DO $$ BEGIN DELETE FROM t WHERE a = 0; END $$"),
        ("SELECT $$Ada$$ -- don't keep 'Bob'", "SELECT $$***$$ -- don't keep '***'"),
        ("SELECT a-42 FROM my-project-42.d.t", "SELECT a-0 FROM my-project-42.d.t"),
    ],
)
def test_every_literal_can_be_masked(sql, expected):
    assert scrub_sql(sql, mask_literals=True) == expected


def test_double_quotes_hold_a_literal_only_where_the_dialect_says_so():
    assert scrub_sql('SELECT "a"', mask_literals=True, dialect="mysql") == 'SELECT "***"'
    assert scrub_sql('SELECT "a"', mask_literals=True, dialect="postgres") == 'SELECT "a"'


def test_the_secrets_themselves_can_be_listed():
    assert secrets_in_sql("COPY t FROM 's3://u:one@b' SECRET_ACCESS_KEY 'two' PASSWORD '***'") == {"one", "two"}
