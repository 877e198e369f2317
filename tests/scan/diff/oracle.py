"""Holds what `diff` says of random edits against what PostgreSQL does with them.

    python -m tests.scan.diff.oracle --seeds 0:40

Each side runs in an empty schema, with the same rows in its given tables. A task whose table was not made, because the
task before it failed, is not run, as in Airflow.
"""

import argparse
import tempfile
import zlib
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.scan.diff import compare
from devstack.servers.postgres import running_postgres
from tests.scan.diff.mutants import family
from tests.scan.diff.pipelines import scan_all

WRONG = ("failure missed", "false alarm", "change missed", "rewording rang")
_COLUMNS = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'"


def run(model, connection):
    """The tasks that failed, those that were not run, and each column's values."""
    pipeline, failed, skipped, lacking = model.pipeline(), set(), set(), set()
    with connection.transaction(force_rollback=True):
        connection.execute(pipeline.ddl)
        for table, columns in model.tables.items():
            values = (
                f"nullif((n * n * {zlib.crc32(f'{table}{each}'.encode()) % 97} + n) % 31, 7)" for each in columns[1:]
            )
            rows = f"generate_series(1, 12) n WHERE n <> {zlib.crc32(table.encode()) % 12}"
            connection.execute(f"INSERT INTO {table} SELECT {', '.join(['n', *values])} FROM {rows}")
        for task in model.tasks:
            if lacking.intersection(task.sources):
                skipped.add(task.name)
            elif not _succeeds(pipeline.tasks[task.name], connection):
                failed.add(task.name)
            lacking.update([task.target] if task.name in failed | skipped else [])
        tables = defaultdict(list)
        for table, column in connection.execute(_COLUMNS).fetchall():
            tables[table] += [column] * (table not in lacking)
        held = {}
        for table, columns in (each for each in tables.items() if each[1]):
            rows = connection.execute(f"SELECT id, {', '.join(columns)} FROM {table}").fetchall()
            held |= {(table, name): Counter((row[0], row[at]) for row in rows) for at, name in enumerate(columns, 1)}
    return failed, skipped, held


def _succeeds(sql, connection):
    try:
        with connection.transaction():
            connection.execute(sql)
    except connection.ProgrammingError:
        return False
    return True


def verdicts(diff, edits, before, after):
    """Each with what it is about."""
    failed, skipped, held = after
    breaking = defaultdict(list)
    for finding in diff.of("breaking"):
        breaking[finding.job.name.removeprefix("shop.")].append(finding.message)
    yield from (("failure named" if task in breaking else "failure missed", task) for task in failed)
    for task in breaking.keys() - failed - skipped:
        is_stale = all("no longer written" in message for message in breaking[task])
        yield "reads what is no longer written" if is_stale else "false alarm", task
    said = {
        (column.table.name.rpartition(".")[2], column.name)
        for finding in diff.of("changed")
        for column in (*finding.columns, *finding.reached)
    }
    for table, name in held.keys() & before[2].keys():
        is_said = not said.isdisjoint([(table, name), (table, None)])
        if held[table, name] != before[2][table, name]:
            yield "change named" if is_said else "change missed", f"{table}.{name}"
        else:
            yield "said to change, and same on these rows" if is_said else "unchanged, and not named", f"{table}.{name}"
    if set(edits) == {"reword"}:
        yield "rewording rang" if diff.findings else "rewording quiet", diff.summary()


def examine(seeds, mutants, server, folder):
    """How often each verdict was given, and the story of each wrong one."""
    families = {seed: family(seed, mutants) for seed in seeds}
    models = [each for model, its in families.values() for each in (model, *(mutant for mutant, _ in its))]
    graphs = map(LineageGraph.from_events, scan_all([each.pipeline() for each in models], folder))
    counts, stories = Counter(), []
    with closing(server.new_database().connect()) as connection:
        for seed, (model, its) in families.items():
            old, before = next(graphs), run(model, connection)
            assert not before[0], (seed, before[0], model.pipeline())
            for mutant, edits in its:
                diff = compare(old, next(graphs))
                found = list(verdicts(diff, edits, before, run(mutant, connection)))
                counts.update(["mutants", *(verdict for verdict, _ in found)])
                if wrong := [each for each in found if each[0] in WRONG]:
                    stories.append(_story(f"seed {seed}, {edits}: {wrong}", model.pipeline(), mutant.pipeline(), diff))
    return counts, stories


def _story(title, old, new, diff):
    was, now = ([*each.ddl.split(";\n"), *each.tasks.values()] for each in (old, new))
    lines = [f"- {line}" for line in was if line not in now] + [f"{' +'[line not in was]} {line}" for line in now]
    return "\n".join([title, *lines, *(f"> {each.kind} {each.job.name} {each.message}" for each in diff.findings)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", default="0:10", metavar="FIRST:END")
    parser.add_argument("--mutants", type=int, default=15, help="of each seed's pipeline")
    arguments = parser.parse_args()
    with running_postgres() as postgres, tempfile.TemporaryDirectory() as scratch:
        totals, wrongs = examine(
            range(*map(int, arguments.seeds.split(":"))), arguments.mutants, postgres, Path(scratch)
        )
    print(*wrongs, sep="\n\n")
    print(*(f"{count:6,} {verdict}" for verdict, count in sorted((dict.fromkeys(WRONG, 0) | totals).items())), sep="\n")
    raise SystemExit(bool(wrongs))
