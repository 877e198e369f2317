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
    # Settings, in each syntax.
    ("duckdb", "SET s3_secret_access_key TO '⟦k1⟧'; SET GLOBAL s3_session_token TO \"⟦t1⟧\"; SET s3_region TO 'eu'"),
    ("duckdb", "SET VARIABLE api_token = '⟦t1⟧'; PRAGMA s3_access_key_id='⟦a1⟧'"),
    ("postgres", "ALTER DATABASE d SET app.jwt_secret TO $k$⟦s1⟧$k$; SELECT set_config('app.api_key', '⟦k1⟧', false)"),
    ("postgres", "\\set db_password ⟦p1⟧\n\\set token '⟦t 1⟧'\nSELECT 1"),
    ("databricks", "SET fs.azure.account.key.my-lake01.dfs.core.windows.net = ⟦/ab+c//d==⟧;\nSELECT 'a'"),
    ("databricks", "SET spark.hadoop.fs.azure.account.oauth2.client.secret.a.dfs.core.windows.net=⟦a~b.c⟧"),
    ("databricks", "SET `fs.azure.account.key.h.blob.core.windows.net` = '⟦k1⟧'; SET hivevar:password=⟦p 1⟧"),
    ("spark", "SET 'fs.s3a.secret.key' = '⟦k1⟧'"),
    ("trino", "SET SESSION hive.s3_secret_key = '⟦k1⟧'"),
    ("snowflake", "SET (name, token) = ('a', '⟦t1⟧')"),
    # Variables.
    ("tsql", "SELECT 1\nDECLARE @a INT = 1, @password NVARCHAR(50) = N'⟦p1⟧', @b CHAR(1) = 'x'"),
    ("tsql", "DECLARE @SasToken AS VARCHAR(MAX) = '⟦t1⟧' + '⟦t2⟧'\nSELECT @pass = '⟦p1⟧', @b = 'x'"),
    ("tsql", "SET @pwd2 = CASE WHEN @env = 'prod' THEN '⟦p1⟧' ELSE CONCAT('⟦p2⟧', '⟦p3⟧') END"),
    ("tsql", ":setvar Password \"⟦p1⟧\"\nCREATE PROCEDURE p @secret VARCHAR(9) = '⟦s1⟧' AS SELECT 'a'"),
    ("mysql", "SET @api_key := '⟦k1⟧' '⟦k2⟧', @n = 'x'; SELECT '⟦p1⟧' INTO @password"),
    ("bigquery", "DECLARE password_prod STRING DEFAULT '⟦p1⟧'; DECLARE day STRING DEFAULT 'x'"),
    ("postgres", "DO $$ DECLARE a text := 'x'; v_token CONSTANT varchar(9) = '⟦t1⟧'; BEGIN pw := '⟦p1⟧'; END $$"),
    ("oracle", "DECLARE l_password VARCHAR2(30 CHAR) := q'[⟦it's⟧]'; BEGIN NULL; END;"),
    # Values that are put together.
    ("postgres", "SELECT dblink_connect('host=h password=' || '⟦p1⟧' || ' user=u')"),
    ("postgres", "DO $$ BEGIN EXECUTE format('ALTER ROLE r PASSWORD %L', '⟦p1⟧'); END $$"),
    ("tsql", "EXEC('CREATE LOGIN l WITH PASSWORD = ''' + '⟦p1⟧' + '''')"),
    ("postgres", "UPDATE users SET password = crypt('⟦p1⟧', gen_salt('md5')), api_key = md5('⟦k1⟧' || '⟦k2⟧')"),
    ("clickhouse", "SELECT * FROM s3(concat('https://b/', 'k'), '⟦a1⟧', concat('⟦b1⟧', '⟦b2⟧'), 'CSV')"),
    ("clickhouse", "SELECT * FROM s3({url:String}, '⟦a1⟧', '⟦b1⟧' || '⟦b2⟧'), gcs(c, url = 'u', token = '⟦t1⟧')"),
    ("clickhouse", "SELECT * FROM postgresql(concat('h', ':1'), 'd', 't', 'u', base64Decode('⟦cDE=⟧'))"),
    ("clickhouse", "SELECT * FROM remote('h', numbers(9), 'u', '⟦p1⟧'), redis('h', 'k', 'k String', 0, '⟦p2⟧')"),
    ("clickhouse", "SELECT * FROM icebergAzure('https://a', 'c', 'p', 'account', '⟦k1⟧', 'Parquet')"),
    ("clickhouse", "SELECT * FROM url('https://h', 'CSV', headers('X-Own' = '⟦h1⟧', 'Content-Type' = 'text/csv'))"),
    ("clickhouse", "CREATE TABLE t (k String) ENGINE = Redis('h:6379', 0, '⟦p1⟧') PRIMARY KEY k"),
    ("clickhouse", "CREATE DICTIONARY d (a UInt8) SOURCE(MYSQL(host 'h' user 'u' password '⟦p1⟧' db 'd'))"),
    ("tsql", "SELECT * FROM OPENROWSET('SQLOLEDB', 'server'; 'sa'; '⟦p1⟧', 'SELECT 1')"),
    ("oracle", "BEGIN DBMS_CLOUD.CREATE_CREDENTIAL('c', 'u', '⟦p1⟧'); END;"),
    # Where credentials are set up, only what is known to be harmless stays.
    ("duckdb", 'CREATE OR REPLACE SECRET "s" (TYPE s3, KEY_ID "⟦a1⟧", SECRET "⟦b1⟧", REGION "eu", NEW_KIND \'⟦c1⟧\')'),
    ("duckdb", "ATTACH 'a.db' AS a (ENCRYPTION_KEY '⟦k1⟧', OTHER '⟦k2⟧', TYPE 'sqlite'); SELECT f('a')"),
    ("snowflake", "CREATE STAGE s URL='s3://b' CREDENTIALS=(X='⟦a1⟧') FILE_FORMAT=(NULL_IF=('a', 'b')) COMMENT='c'"),
    ("snowflake", "COPY INTO t FROM @s CREDENTIALS=(X='⟦a1⟧') ENCRYPTION=(TYPE='AES' Y='⟦k1⟧') PATTERN='a.*'"),
    ("snowflake", "ALTER API INTEGRATION i SET API_AWS_ROLE_ARN='arn:1' API_ALLOWED_PREFIXES=('a', 'b') X='⟦k1⟧'"),
    ("postgres", "CREATE SERVER s FOREIGN DATA WRAPPER w OPTIONS (host 'h', port '1', dbname 'd', sf_pin '⟦p1⟧')"),
    ("postgres", "ALTER USER MAPPING FOR \"u\" SERVER \"s\" OPTIONS (SET user 'u', ADD key '⟦k1⟧')"),
    ("clickhouse", "CREATE NAMED COLLECTION c AS url = 'https://h', a = '⟦k1⟧' OVERRIDABLE, format = 'CSV'"),
    ("databricks", "CREATE CONNECTION c TYPE x OPTIONS (host 'h', pat '⟦t1⟧', password secret('scope', 'key'))"),
    ("starrocks", 'CREATE EXTERNAL CATALOG c PROPERTIES ("type" = "hive", "aws.s3.ak" = "⟦a1⟧")'),
    ("trino", "CREATE CATALOG c USING mysql WITH (\"connection-user\" = 'u', \"connection-password\" = '⟦p1⟧')"),
    ("tsql", "CREATE SYMMETRIC KEY k WITH KEY_SOURCE = '⟦s1⟧', IDENTITY_VALUE = '⟦i1⟧'\nSELECT 'a'"),
    ("tsql", "EXEC sp_addlogin '⟦ada⟧', '⟦p1⟧'"),
    ("starrocks", 'INSERT INTO t SELECT * FROM FILES("path" = "s3://b", "aws.s3.access_key" = "⟦a1⟧")'),
    ("postgres", "CREATE SECRET s WITH (type = 'meta') AS '⟦s1⟧'; INSERT INTO settings VALUES ('api_key', '⟦k1⟧')"),
    ("oracle", "DEFINE password = ⟦p1⟧\nSELECT 1 FROM dual"),
    ("spark", "SET fs.azure.account.key.${account}.dfs.core.windows.net =\n  ⟦k1==⟧;"),
    ("redshift", "COPY t FROM 's3://b' SECRET_ACCESS_KEY AS '⟦aes1⟧'"),
    ("clickhouse", "SELECT * FROM mysql('h', 'd', 't', 'u', (SELECT '⟦p1⟧'))"),
    ("tsql", "EXEC sp_set_session_context 'password', '⟦p1⟧'"),
    ("teradata", "SELECT * FROM READ_NOS(USING LOCATION('/s3/b') ACCESS_ID('⟦a1⟧') ACCESS_KEY('⟦k1⟧')) d"),
    ("teradata", ".LOGON host/etl,⟦p1⟧;\nSELECT 1"),
    ("oracle", "CONNECT scott/⟦tiger⟧@db\nSELECT 1 FROM dual"),
    # Passwords and signatures with an & or a space in them.
    ("duckdb", "ATTACH 'host=h password=⟦a&b=c⟧ user=u' AS a; ATTACH 'host=h password=⟦a b;c⟧' AS b"),
    ("duckdb", "ATTACH 'postgresql://u:⟦a b&c⟧@h/d' AS a; ATTACH 'postgresql://h/d?password=⟦a&b c⟧&user=u' AS b"),
    ("duckdb", "FROM 'https://a.net/c/my file.csv?sv=1&sig=⟦a b=⟧', 'https://b/my k?X-Amz-Signature=⟦b1⟧&a=b'"),
    ("tsql", "SELECT * FROM OPENDATASOURCE('x', 'Password=⟦a & b⟧;UID=u'), OPENDATASOURCE('x', 'UID=u;PWD=⟦a b⟧')"),
    ("postgres", "COPY t FROM PROGRAM 'curl -u etl:⟦p1⟧ https://h/a.csv'"),
]

ORDINARY = [
    "CREATE TABLE stage (server TEXT DEFAULT 'a', connection TEXT COMMENT 'b'); CREATE SCHEMA stage COMMENT = 'c'",
    "CREATE VIEW v AS SELECT 'a' AS secret_santa, pass FROM t WHERE pass = 'yes please' AND auth = 'saml'",
    "SET search_path TO 'a'; SET hive.exec.mode=nonstrict; SET TIME ZONE 'UTC'; DECLARE @day DATE = '2026-01-01'",
    "COPY t FROM 's3://b/k' IAM_ROLE 'arn:aws:iam::1:role/r' DELIMITER 'x' NULL AS 'nil' REGION 'eu-west-1'",
    "UPDATE t SET api_key = CASE WHEN state = 'gone' THEN NULL ELSE split_part(raw, 'x', 2) END WHERE a = 'b'",
    "UPDATE t SET password = (SELECT p FROM s WHERE name = 'ada'), api_key = payload ->> 'key', b = 'c'",
    'ALTER TABLE t RENAME COLUMN password TO "old"; DROP SECRET "s"; ALTER TABLE t ADD token "char"',
    "ALTER TABLE t ATTACH PARTITION p FOR VALUES IN ('a'); ATTACH 'a.db' AS a; SELECT upper('b')",
    "SELECT password FROM t WHERE a = 'b' START WITH a = 'c' CONNECT BY PRIOR a = b",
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
