"""Holds `catalog` against PostgreSQL's own record of the columns that each view uses.

python -m tests.catalog.pg_depend SCHEMA.sql
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from airflow_ol_ext.cli.main import main
from devstack.servers.postgres import running_postgres
from tests.catalog.conftest import edges_in, kind_of

USED = """
    SELECT DISTINCT view.oid::regclass::text, source.oid::regclass::text, attname
    FROM pg_depend
    JOIN pg_rewrite rule ON classid = 'pg_rewrite'::regclass AND rule.oid = objid AND rulename = '_RETURN'
    JOIN pg_class view ON view.oid = ev_class JOIN pg_class source ON source.oid = refobjid AND source.oid <> view.oid
    JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid AND refclassid = 'pg_class'::regclass"""


class Result(NamedTuple):
    views: int
    agreed: int
    missed: set
    invented: set
    events: list


def last(name):
    return name.rpartition(".")[2].strip('"')


def events_of(folder, *words):
    assert main(["catalog", *words, "--events", str(folder / "events.jsonl")]) in (0, 1)
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def compared(server, schemas, folder):
    """PostgreSQL records no use of its own tables, so only the relations that it has some record of count."""
    events = events_of(folder, server.uri, *(f"--schema={name}" for name in schemas))
    views = [each for each in events if kind_of(each) in ("view", "materialized view")]
    names = {last(each["job"]["name"]) for each in views}
    theirs = {(last(view), last(table), column) for view, table, column in server.run(USED) if last(view) in names}
    recorded = {table for _, table, _ in theirs}
    ours = {
        (last(view["job"]["name"]), last(table["name"]), column)
        for view in views
        for table in view["inputs"]
        for step in table["inputFacets"]["olExtReads"]["steps"]
        for column in (*step.get("named", ()), *step.get("unnamed", ()))
        if last(table["name"]) in recorded
    }
    return Result(len(views), len(ours & theirs), theirs - ours, ours - theirs, events)


if __name__ == "__main__":
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as temporary:
        for path in sys.argv[1:]:
            database, dump = postgres.new_database(), Path(temporary) / "dump.sql"
            subprocess.run(["psql", "-q", database.uri, "-f", path], capture_output=True, check=True)
            result = compared(database, (), Path(temporary))
            print(path, *result[:4], sep="\n")
            subprocess.run(["pg_dump", "--schema-only", database.uri, "-f", dump], check=True)
            live, dumped = edges_in(result.events), edges_in(events_of(dump.parent, database.uri, "--ddl", str(dump)))
            print(f"{len(live)} edges. Only live: {sorted(live - dumped)}. Only from pg_dump: {sorted(dumped - live)}")
