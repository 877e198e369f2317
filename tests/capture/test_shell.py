"""From command lines to steps. Nothing here is run, and no database is asked."""

import os
import re
import sys
from types import SimpleNamespace

import pytest

from airflow_ol_ext.capture.shell import UNKNOWN, follow
from airflow_ol_ext.lineage.steps import Access, Copy, RunSql, Table, Unseen

PG = {"PGHOST": "db", "PGDATABASE": "shop", "PGUSER": "etl"}
ON_SHOP = "? postgres://db:5432/shop"


def where(endpoint):
    return endpoint.catalog().database.uri


def shown(step, folder):
    """SQL has a ``~`` in front if its outcome is not known."""

    def place(each):
        return each.name if isinstance(each, Table) else each.location

    if isinstance(step, RunSql):
        line = "~" * (step.sent.outcome != "committed") + " ".join(step.sql.split()).rstrip(";")
    elif isinstance(step, Copy):
        line = f"{place(step.source)} > {place(step.destination)}"
    elif isinstance(step, Access):
        line = f"{'writes' if step.writes else 'reads'} {place(step.place)}"
    else:
        line = f"? {where(step.connection)}" if step.connection else "?"
    return line.replace(f"file://{folder}/", "./").replace(f"{folder}/", "./")


@pytest.fixture
def steps(tmp_path):
    (tmp_path / "sql").mkdir()
    files = {"a.sql": "CALL a();", "sql/b.sql": "\\ir c.sql\n", "sql/c.sql": "CALL c();", "vars": "export T=v\n"}
    files |= {"run.sh": '#!/bin/bash -e\npsql -c "CALL $1()"\necho done\n', "run": "#!/usr/bin/env python\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def lines(command, exit_code=0, **options):
        return [shown(each, tmp_path) for each in follow(command, PG, str(tmp_path), **options).steps(exit_code)]

    return lines


def cases(text):
    """A command, with a line for each of its steps after ``=>``."""
    for case in text.strip().split("\n\n"):
        command, *expected = re.split(r"\s+=> ", case.removesuffix(" =>"))
        yield pytest.param(command, expected, id=command[:60])


OUTCOMES = r"""
psql -c A => A

psql -c A; psql -c B => ~A => B

set -e; psql -c A; psql -c B; set +e; psql -c C; true => A => B => ~C

cd sql && psql -c A && psql -c B => A => B

set -e; psql -c A && psql -c B; echo => ~A => ~B

psql -c A || true => ~A

psql -c A || { echo no; exit 1; }; echo => A

psql -c A || exit 0 => ~A

psql -c A | tee out.log => ~A

set -eo pipefail; psql -c A | tee out.log; echo => A

! psql -c A => ~A

psql -c A & => ~A

[ -f x ] && exit 0; psql -c A => ~A

[ -f x ] || exit 1; psql -c A => A

exit 0; psql -c A =>

if psql -c A; then psql -c B; elif true; then psql -c C; else psql -c D; fi => ~A => ~B => ~C => ~D

case $1 in a) psql -c A;; *) psql -c B;; esac => ~A => ~B

(set -e; psql -c A; true); echo => ~A

N=$(psql -c A); [ -n "$(psql -c B)" ] => ~A => ~B

psql -c A -c B => ~A => B

psql -f a.sql => ~CALL a()

psql -v ON_ERROR_STOP=1 -f a.sql => CALL a()

f() { psql -c "$1"; }; g() { psql -c B; }; f A => A
"""
WORDS = rf"""
T=t; U="$T"_2; psql -c "DROP TABLE $T ${{U}} ${{V:-v}} ${{V:-$T}} \$T"' $T' => DROP TABLE t t_2 v t $T $T

B=b; psql -c CALL\ ""$B.c\(\) => CALL b.c()

O="-c A"; psql $O => A

psql --command=\
A 2>/dev/null -c B => ~A => B

T=t; psql <<E | tee x.log
  $T "é" \$T '\"'
E
=> ~t "é" $T '\"'

psql <<-'E' && psql -c B
	SELECT '$T'
	E
=> ~SELECT '$T' => B

psql <<E; psql <<F
\copy t from a.csv csv
E
B
F
=> ~COPY t FROM './a.csv' csv => ~B

psql <<< A => ~A

cat a.sql sql/c.sql | psql => ~CALL a();CALL c()

{{ echo 'A;'; printf '%s;\n' B C; }} | psql => ~A; B; C

cd sql; psql < c.sql => ~CALL c()

(cd sql); psql < a.sql => ~CALL a()

echo A > a.sql; echo B >> a.sql; psql -f a.sql => ~A B

for t in a b; do psql -c "CALL $t()"; done => ~CALL a() => CALL b()

cd sql; for f in *.sql; do psql -f "$f"; done => ~CALL c() => ~CALL c()

. ./vars; time timeout -s KILL 5 env X=1 bash -c 'psql -c "CALL $T$X()"' => CALL v1()

T=t; bash -c 'psql -c "DROP TABLE $T"' => {ON_SHOP}

./run.sh x => CALL x()

bash run.sh x => ~CALL x()

source venv/bin/activate && psql -c A => A
"""
NEVER_A_NAME = rf"""
psql -c "DROP TABLE t_$(date +%F); DROP TABLE u" => {ON_SHOP} => DROP TABLE u

psql -c "DELETE FROM t WHERE d = '$(date)' AND n > $N" => DELETE FROM t WHERE d = '0' AND n > 0

psql -c "COPY t FROM '/in/$DAY.csv'" => {ON_SHOP}

psql -c "SET search_path = $S; DROP TABLE t" => {ON_SHOP}

psql -c "$(cat a.sql)" => {ON_SHOP}

psql -h $(cat host) -c A => ?

psql $OPTIONS -c A => ?

export $(cat .env); psql -c A => ?

if true; then T=a; else T=b; fi; psql -c "DROP TABLE $T" => {ON_SHOP}

T=a; test -f x && T=b; psql -c "DROP TABLE $T" => {ON_SHOP}

T=a; while true; do psql -c "DROP TABLE $T"; T=b; done => {ON_SHOP}

T=a; f() {{ local T=b; }}; f; psql -c "DROP TABLE $T" => DROP TABLE a

T=a; read T; psql -c "DROP TABLE $T" => {ON_SHOP}

cd "$(dirname "$0")"; psql -f a.sql => {ON_SHOP}

sed s/a/b/ a.sql | psql => {ON_SHOP}

python make.py > a.sql; psql -f a.sql => ? => {ON_SHOP}

psql -f missing.sql -c "DROP TABLE t" => {ON_SHOP}

ls | xargs -I% psql -c "DROP TABLE %" => {ON_SHOP}

psql postgresql://u:pa/ss@db/shop -c A => ?

aws s3 cp a.csv s3://$BUCKET/a.csv => ? => reads ./a.csv

aws s3 cp a.csv s3://lake/in/$(date +%F).csv => ? => ./a.csv > s3://lake/in/*

psql -c "unclosed => ?

f() {{ f; f; }}; f => ?
"""
CLIENTS = rf"""
psql -v t=orders -v d="o'clock" <<< "SELECT a::int, b[1:n], ':t' FROM :\"t\" WHERE d = :'d'"
=> ~SELECT a::int, b[1:n], ':t' FROM "orders" WHERE d = 'o''clock'

psql <<'E'
\set ON_ERROR_STOP on
\set t u
\timing \echo hello
DROP TABLE :t;
DROP TABLE :other;
COPY t FROM stdin;
Ada	it's
\.
\if :x
DROP TABLE w;
\endif
E
=> {ON_SHOP} => DROP TABLE u => COPY t FROM stdin => ~DROP TABLE w

psql -f sql/b.sql => ~CALL c()

psql -c "\copy (SELECT a FROM t) TO 'sql/o.csv' CSV" => COPY (SELECT a FROM t) TO './sql/o.csv' CSV

zcat a.gz | psql -c "COPY t (a) FROM STDIN" => COPY t (a) FROM './a.gz'

cut -f2 a.tsv | psql -c "\copy t from stdin" => reads ./a.tsv => COPY t FROM STDIN

psql -c "SELECT a FROM t" | gzip | aws s3 cp - s3://lake/t.gz => ~SELECT a FROM t => writes s3://lake/t.gz

psql -c "DROP TABLE t" > out.txt => DROP TABLE t

psql -c "BEGIN; DROP TABLE t" => BEGIN; DROP TABLE t ; ROLLBACK

pg_dump -t t | gzip > t.gz => {ON_SHOP} => writes ./t.gz

mysql -pX shop -e "LOAD DATA LOCAL INFILE 'a.csv' INTO TABLE t" => LOAD DATA LOCAL INFILE './a.csv' INTO TABLE t

mariadb -f <<E
use shop
source a.sql;
SELECT '
source x';
E
=> ~USE shop => ~CALL a() => ~SELECT ' source x'

sqlite3 -csv x.db ".import --skip 1 a.csv t" ".read a.sql" ".once o.csv" "SELECT 1" "SELECT 2"
=> ./a.csv > t => CALL a() => SELECT 1 => writes ./o.csv => SELECT 2

duckdb -c "COPY (FROM read_csv(['a.csv', 's3://b/c'], sep='x')) TO 'o.parquet'"
=> COPY (FROM read_csv(['./a.csv', 's3://b/c'], sep='x')) TO './o.parquet'

snowsql -a x -o variable_substitution=true -o exit_on_error=true -D T=t -q '!source a.sql
DROP TABLE &t'
=> CALL a() => DROP TABLE t

bq query --replace --destination_table p:d.t 'SELECT 1' => CREATE OR REPLACE TABLE `p.d.t` AS SELECT 1

bq query --dry_run 'SELECT 1'; bq show d.t =>

bq --project_id=p query 'SELECT a FROM [p:d.t]' => ? bigquery://p

bq load --source_format CSV p:d.t gs://b/a,gs://b/c a:STRING; bq extract d.t gs://b/o; bq cp -f d.t d.u
=> gs://b/a > p.d.t => gs://b/c > p.d.t => d.t > gs://b/o => d.t > d.u
"""
FILES = """
aws --profile p s3 cp s3://b/k/a.csv . --only-show-errors => s3://b/k/a.csv > ./a.csv

aws s3 mv a.csv s3://b; aws s3 sync sql s3://b/k/ --exclude '*.x' => ./a.csv > s3://b/a.csv => ./sql > s3://b/k/

aws s3 cp a s3://b/a --dryrun; aws s3 ls; aws sts get-caller-identity =>

gsutil -m -h X:y cp -r a b gs://b/k; gsutil rsync -r gs://b gs://c => ./a > gs://b/k/a => ./b > gs://b/k/b
=> gs://b > gs://c

gcloud storage cp gs://b/*.csv sql => gs://b/*.csv > ./sql/*.csv

mkdir d; cp a d; mv d/a b; gzip b; gunzip -c b.gz > c => ./a > ./d/a => ./d/a > ./b => ./b > ./b.gz => ./b.gz > ./c

tar xzf a.tgz -C sql; zip -r a.zip sql => ./a.tgz > ./sql => ./sql > ./a.zip

curl -fsS -u me:pw 'https://x.test/a.json?key=k' | jq --arg a b .x > a.json => https://x.test/a.json > ./a.json

wget -P sql https://x.test/a.csv => https://x.test/a.csv > ./sql/a.csv

curl -d hello https://x.test/hook/token > answer.json =>

curl -T a.csv https://x.test/token => reads ./a.csv => ?

echo "$(date)" > stamp; sleep 1; ls | wc -l; test -f a && rm a; git pull; head a.csv; python --version =>

python -m pip install x; uv venv; gcloud auth print-access-token; dbt deps =>

./run; python job.py; find . -exec java {} ';' => ? => ? => ?
"""


@pytest.mark.parametrize(
    ("command", "expected"), [case for text in (OUTCOMES, WORDS, NEVER_A_NAME, CLIENTS, FILES) for case in cases(text)]
)
def test_commands(steps, command, expected):
    assert steps(command) == expected


@pytest.mark.parametrize("exit_code", [1, None])
def test_nothing_is_sure_without_a_success(steps, exit_code):
    assert steps(["psql", "-c", "A"], exit_code) == ["~A"]


def test_a_command_that_has_not_run_may_have_holes_and_inherit_more(steps):
    assert steps(f"psql -c 'DROP TABLE {UNKNOWN}'") == [ON_SHOP]
    assert steps("psql -c A", inherits_more=True) == ["?"]


@pytest.mark.parametrize(
    ("command", "uri"),
    [
        ("psql -c A", "postgres://db:5432/shop"),
        ("PGPORT=1 psql -hOther -c A crm", "postgres://other:1/crm"),
        ("env -i psql -U ada -c A", "postgres://localhost:5432/ada"),
        ("psql -h x 'postgresql://u:p%40@h:2/d?sslmode=require' -c A", "postgres://h:2/d"),
        ("psql -d \"host=h dbname='my db'\" -c A", "postgres://h:5432/my db"),
        ("printf '[s]\\nhost=h' > f; PGSERVICEFILE=f psql service=s -c A", "postgres://h:5432/shop"),
        ("psql -c '\\c crm' -c A", "postgres://db:5432/crm"),
        ("MYSQL_TCP_PORT=2 mysql -h h -p shop -e A", "mysql://h:2/shop"),
        ("printf '[client]\\nhost=h' > f; mysql --defaults-file=f -D d -e A", "mysql://h:3306/d"),
        ("cd /data; sqlite3 x.db A", "sqlite:///data/x.db"),
        ("duckdb 'md:shop?motherduck_token=x' -c A", "duckdb://md:shop"),
        pytest.param("snowsql -a org-acct -d shop -q A", "snowflake://org-acct/SHOP", marks=pytest.mark.server),
        ("bq --project_id p query A", "bigquery://p"),
    ],
)
def test_databases(command, uri, tmp_path, monkeypatch):
    monkeypatch.setenv("PGHOST", "the-tasks-own")
    [step] = follow(command, PG, str(tmp_path)).steps()
    assert where(step.connection) == uri


def test_each_start_is_a_session():
    steps = follow("psql -c A -c B; psql -c C", PG, None).steps(0, iter([7, 8]))
    assert [step.sent.session for step in steps] == [7, 7, 8]


def test_we_log_in_only_as_the_command_surely_did(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", SimpleNamespace(connect=dict))
    command = "PGPASSWORD=pw psql -c A; [ -f x ] && psql -h prod -c A; PGPASSWORD=$(date) psql -h x -c A"
    sure, conditional, unknown = (step.connection for step in follow(command, PG, None).steps())
    assert sure.connect().items() >= {"host": "db", "user": "etl", "password": "pw", "dbname": "shop"}.items()
    assert (conditional.connect, unknown.connect) == (None, None)


def test_a_message_names_only_the_program():
    [step] = follow("/opt/load --password hunter2", {}, None).steps()
    assert step == Unseen("it ran load, which cannot be followed", "program")
    assert "dbt-ol" in follow("dbt run", {}, None).steps()[0].message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(steps, tmp_path, encoding):
    (tmp_path / "a.sql").write_bytes("\\set t café\r\nDROP TABLE :t;\r\n".encode(encoding))
    assert steps("psql -f a.sql") == ["~DROP TABLE café"]


def test_large_files_and_named_pipes_are_not_read(steps, tmp_path):
    (tmp_path / "a.sql").write_text("SELECT 1;" * 200_000)
    os.mkfifo(tmp_path / "pipe")
    assert steps("psql -f a.sql") == steps("psql -f pipe") == [ON_SHOP]


def test_plain_commands_need_no_parser(steps, monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    assert [steps("echo 'a b'"), steps('psql -c "A"'), steps("echo a | wc")] == [[], ["A"], ["?"]]
