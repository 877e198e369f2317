import random
import re
import subprocess
import sys

import pytest

from airflow_ol_ext.secrets import MASK, scanning, scrub_sql, scrub_text, scrub_url
from tests.secrets.test_sql import ORDINARY, WITH_SECRETS, masked, unmarked


@pytest.mark.parametrize(
    "case",
    [
        "can't connect to postgresql://etl:⟦hunter2⟧@db:5432/shop: timeout",
        "syntax error at or near \"CSV\"\nLINE 1: ...⟦ket/key' CREDENTIALS 'x⟧\nCOPY t FROM 'f' ACCESS_KEY_ID '⟦a1⟧'",
        "Couldn't run [SQL: CREATE USER u IDENTIFIED BY '⟦p1⟧']",
        "KeyError in {'user': 'u', 'password': '⟦p 1⟧', 'token': \"⟦t1⟧\"}",
        'body: "{\\"api_key\\": \\"⟦k1⟧\\"}"',
        "Authorization: Basic ⟦dTpw⟧ was refused",
        "X-Api-Key: ⟦k-123⟧",
        "cmd = \"ALTER ROLE r PASSWORD '⟦p1⟧'\"",
        "'ALTER ROLE r PASSWORD \\'⟦p1⟧\\''",
        "ran: mysql --password=⟦p1⟧ -h db",
        "token ⟦eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln⟧ expired",
        "-----BEGIN RSA PRIVATE KEY-----⟦MIIEow+/=⟧-----END RSA PRIVATE KEY-----",
        'password authentication failed for user "etl"',
        "Access denied for user 'etl'@'db' (using password: YES)",
        "Unexpected token 'FROM'; invalid token: SELECT; column \"password\" does not exist",
        "    connect(password=conn.password, token=get_token())",
        "[SQL: SELECT 1]\n[parameters: ⟦('ada', [3])⟧]",
        "syntax error at or near \"'⟦p1⟧'\"\nLINE 1: ...⟦WORD 'p1' LOGIN⟧\n   ^",
        "the right syntax to use near '⟦'p1' LOGIN' at line 1⟧",
        "near \"'⟦it''s⟧'\": syntax error",
        "syntax error line 1 at position 9 unexpected ''⟦p1⟧''.",
        "the right syntax to use near 'FORM t' at line 1\nLINE 2: ...a, b FORM t",
        "Bearer authentication is not set up",
    ],
)
def test_messages(case):
    assert scrub_text(unmarked(case)) == masked(case)


@pytest.mark.parametrize(
    "case",
    [
        "PGHOST=h PGPASSWORD=⟦a&b⟧ psql -v a=b -p 5432 -c 'SELECT 1'",
        "export DB_PASS='⟦a b⟧' GITHUB_TOKEN=⟦t1⟧; export MYSQL_PWD=\"⟦p1⟧\"",
        "mysql -h db -P3306 -uetl -p⟦p1⟧ shop && mkdir -p out",
        "mysqldump \\\n  -p'⟦a b⟧' shop | gzip",
        'tool --password ⟦p1⟧ --api-key "⟦k 1⟧" --token=⟦t1⟧ --user etl',
        "curl -sSu etl:⟦p1⟧ https://h; curl --user 'etl:⟦a b⟧' -H 'X-Auth-Token: ⟦abcdef⟧' https://h",
        "sshpass -p ⟦p1⟧ ssh -p 22 h",
        "sqlcmd -S h -U sa -P ⟦p1⟧ -Q 'SELECT 1'; redis-cli -a ⟦p2⟧ ping; docker login -u u -p ⟦p3⟧",
        "sqlplus -s scott/⟦tiger⟧@db @load.sql",
        "aws configure set aws_secret_access_key ⟦k/1⟧",
        'subprocess.run(["mysql", "-p⟦p1⟧"]); run(["tool", "--password", "⟦p2⟧"]); run(["curl", "-u", "a:⟦p3⟧"])',
        'os.system("PGPASSWORD=⟦p1⟧ psql -h db")',
        'connect(host="h", password="⟦p1⟧", port=1)\nAPI_KEY = r"⟦k1⟧"\ntoken: str = \'⟦t1⟧\'',
        'os.environ["PGPASSWORD"] = "⟦p1⟧"; os.getenv("DB_PASSWORD", "⟦p2⟧"); df.option("password", "⟦p3⟧")',
        'secret = (\n    "⟦s1⟧"\n    "⟦s2⟧"\n)\nname = "ada"',
        'get(url, auth=("⟦etl⟧", "⟦p1⟧")); ftp.login("etl", "⟦p2⟧"); HTTPBasicAuth("etl", "⟦p3⟧")',
        'def load():\n    # don\'t log\n    hook.run("""\n        CREATE SECRET (TYPE s3, SECRET \'⟦s1⟧\')\n    """)',
        'def f():\n    password = getenv("P") or "⟦p1⟧"\n    token = "⟦t1⟧" if prod else "⟦t2⟧"\n    if "a" in b: pass',
        "db:\n  password: ⟦two words⟧\n  token: ⟦abc⟧\n  host: h",
        "GET https://h/a?token=⟦t1⟧ failed with 'timeout'",
        'psql -p 5432 --no-password shop; mysql -p shop; PGPASSWORD="$DB_PASSWORD" psql; mysql -p$PASS; PWD=/tmp',
        "tool --password-file /run/p --token {{ var.value.token }} --password ${PASS}; docker run -u 1:1 -p 80:80 i",
        'def f(token, password: str):\n    key = Variable.get("api_key")\n    connect(password=key, token=token)',
        '@task\ndef f():\n    token = self.call("a")\n    url = f"db://{u}:{password}@h"  # it\'s password=⟦p1⟧',
        'def f():\n    os.environ["PGPASSWORD"] = "⟦p1⟧"\n    token: str = "⟦t1⟧"\n    run("psql password=⟦p2⟧")',
        'password = conn.extra["password"]\ntoken = get_secret("crm")\nsecret = f"{prefix}"\nsecret_name = "crm"',
    ],
)
def test_programs_and_commands(case):
    assert scrub_text(unmarked(case)) == masked(case)


@pytest.mark.parametrize(
    "case",
    [
        "postgresql://etl:⟦a b&c⟧@db/shop",
        "https://h/my file?sig=⟦a b⟧",
        "host=h password=⟦a b⟧",
        "redis://:⟦p1⟧@cache:6379/0",
        "mysql://etl:⟦1234⟧@db/shop",
        "mssql://ada@corp.com:⟦p#1⟧@db/shop",
        "https://⟦0123456789abcdef0123456789⟧@git.example.com/r.git",
        "https://h/p?api_key=⟦k1⟧&page=2&key=⟦k2⟧#top",
        "jdbc:sqlserver://h:1433;user=a@b;password=⟦p1⟧;encrypt=true",
        "jdbc:oracle:thin:scott/⟦tiger⟧@h:1521/x",
        "http://[::1]:80/a@b",
        "s3://bucket/a:b@c/token=1/x",
        "sftp://etl@files/in",
    ],
)
def test_urls(case):
    assert scrub_url(unmarked(case)) == masked(case)


def test_mangled_sql_keeps_its_lines_and_trips_no_rule():
    chance = random.Random(1)
    pieces = re.findall(r"\w+|\W", " ".join([*ORDINARY, *(unmarked(case) for _, case in WITH_SECRETS)]))
    pieces += ["\x00", "\ud800", "İ", "\r\n", "$$", "/*", "\\"] * 10
    for _ in range(600):
        cuts = [chance.randrange(len(pieces)) for _ in range(4)]
        text = "x " + "".join("".join(pieces[cut : cut + chance.randrange(25)]) for cut in cuts)
        dialect = chance.choice([None, "mysql", "tsql", "snowflake"])
        for scrubbed in scrub_sql(text, dialect=dialect), scrub_sql(text, mask_literals=True), scrub_text(text):
            assert scrubbed != MASK
            assert scrubbed.count("\n") == text.count("\n")


def test_a_rule_that_fails_withholds_the_text(monkeypatch):
    monkeypatch.setattr(scanning, "Statements", None)
    assert scrub_sql("ALTER ROLE r PASSWORD 'p1'") == MASK


def test_only_the_standard_library_is_imported():
    code = "import sys, airflow_ol_ext.secrets; print({'sqlglot', 'airflow', 'openlineage'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
