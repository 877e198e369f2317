"""`--base` on a real repository, with many edits in one comparison."""

import json
import re
import subprocess

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.testing import assert_nothing_breaks

pytestmark = pytest.mark.server

DAG = """
import os
from pathlib import Path
from uuid import uuid4
from airflow import DAG
from airflow.decorators import task
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from include.rules import doubled
from shared import TABLE

ROOT, HOME = Path(__file__).parents[1], os.environ["AIRFLOW_HOME"]

with DAG("shop", schedule=None, template_searchpath=str(ROOT / "sql"), default_args={"conn_id": "db", "owner": "ana"}):
    Sql(task_id="stage", sql="stage.sql")
    Sql(task_id="mart", sql="mart.sql")
    Sql(task_id="bound", sql="DELETE FROM orders WHERE id = %(id)s", parameters={"id": 1})
    Sql(task_id="retried", sql="DELETE FROM orders WHERE id = 0", retries=1)
    Sql(task_id="fleeting", sql=f"COPY (SELECT '{uuid4()}') TO '{ROOT}/a.csv'; COPY (SELECT 1) TO '{HOME}/b.csv'")
    Sql(task_id="clock", sql="DELETE FROM orders WHERE id < '{{ macros.datetime.now() }}'", parameters=[HOME])
    Sql(task_id="imported", sql=f"CREATE TABLE {TABLE} AS SELECT 1 AS one")

    @task
    def edited():
        return doubled(__import__("requests").get("x"))

    @task
    def same(path=str(ROOT / "x")):
        return __import__("requests").get(path)  # as it is

    @task
    def hooked():
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        PostgresHook("db").run("UPDATE orders SET price = price + 1")

    edited(), same(), hooked()
"""
OTHER = """
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
with DAG("other", schedule=None):
    Sql(task_id="fill", conn_id="db", sql="CREATE TABLE filled AS SELECT id FROM orders")
"""
FILES = {
    "pyproject.toml": '[tool.airflow-ol-ext]\ndefault-connection-type = "postgres"\nschemas = ["ddl.sql"]',
    ".gitattributes": "sql export-ignore",
    "ddl.sql": "CREATE TABLE orders (id int, price int, email text)",
    "by_hand.sql": "DELETE FROM orders WHERE id = 1",
    "dags/shop.py": DAG,
    "dags/other.py": OTHER,
    "include/rules.py": "def doubled(x):\n    return x * 2",
    "lib/shared.py": "TABLE = 'first'",
    "sql/stage.sql": "CREATE TABLE stage AS SELECT id, price * 2 AS total FROM orders",
    "sql/mart.sql": "-- email\nCREATE TABLE mart AS\nSELECT total,\n  email\nFROM stage JOIN orders USING (id)",
}
EDITS = [
    ("dags/shop.py", "price = price + 1", "price = (price+1)"),
    ("dags/shop.py", "AS SELECT 1 AS one", "as select 1 one"),
    ("by_hand.sql", "1", "2"),
    ("ddl.sql", ", email text", ""),
    ("sql/stage.sql", "* 2", "* 3"),
    ("include/rules.py", "* 2", "* 3"),
    ("lib/shared.py", "first", "second"),
    ("dags/other.py", "with DAG", "wiht DAG"),
    ("dags/shop.py", '"id": 1', '"id": 2'),
    ("dags/shop.py", "retries=1", "retries=2"),
    ("dags/shop.py", "# as it is", "# reworded"),
]


def git(folder, *words):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "a repo"
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    for words in ("init -b main", "add .", "commit -m first", "checkout -b work", "commit --allow-empty -m second"):
        git(root, *words.split())
    return root


def test_uncommitted_edits_anywhere_in_the_repository_count(repository, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(repository / "lib"), prepend=":")
    for name, old, new in EDITS:
        (repository / name).write_text((repository / name).read_text().replace(old, new))
    before = git(repository, "status", "--porcelain", "--ignored"), git(repository, "diff")
    with pytest.raises(AssertionError) as failure:
        assert_nothing_breaks(repository / "dags", "main", waivers={"shop.imported": "nothing reads it"})
    report = str(failure.value)
    tasks = [line.split()[0] for line in report.splitlines() if "  owner " in line]
    assert tasks == ["other.fill", "shop.mart", "shop.stage", "shop.bound", "shop.edited", *["shop.imported"] * 2], (
        report
    )
    assert "shop.mart  owner ana  ../sql/mart.sql:4\n" in report
    assert re.findall(r"(\S+) changed, and the scan", report) == ["by_hand.sql", "ddl.sql"]
    assert "cannot be imported: other.py, line 4" in report
    assert (git(repository, "status", "--porcelain", "--ignored"), git(repository, "diff")) == before


def test_connections_that_all_lead_to_one_server_share_its_tables(repository, capsys):
    (repository / "dags/other.py").write_text(
        OTHER.replace('"db"', '"reader"').replace("id FROM orders", "id FROM mart")
    )
    words = ["scan", str(repository / "dags"), "--default-connection-type", "postgresql://me:hunter2@db/shop"]
    assert main([*words, "--stub-missing", "--events", "-"]) == 0
    events = capsys.readouterr().out
    datasets = (
        each for line in events.splitlines() for side in ("inputs", "outputs") for each in json.loads(line)[side]
    )
    marts = [(each["namespace"], each["name"]) for each in datasets if each["name"].endswith("mart")]
    assert marts == [("postgres://db:5432", "shop.public.mart")] * 2
    assert "hunter2" not in events


def test_a_shallow_clone_is_told_what_to_do(repository, tmp_path, capsys):
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", repository.as_uri(), "shallow")
    for base in ("origin/main", "HEAD~1"):
        assert main(["diff", "--base", base, str(tmp_path / "shallow/dags")]) == 2
        assert "fetch-depth: 0" in capsys.readouterr().err
