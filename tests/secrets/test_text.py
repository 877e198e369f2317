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
    monkeypatch.setattr(scanning, "is_secret", None)
    assert scrub_sql("ALTER ROLE r PASSWORD 'p1'") == MASK


def test_only_the_standard_library_is_imported():
    code = "import sys, airflow_ol_ext.secrets; print({'sqlglot', 'airflow', 'openlineage'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
