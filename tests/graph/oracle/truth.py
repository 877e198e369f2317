"""What the database says: where the marks are, and what dropping a column does. Nothing here reads an event."""

from contextlib import closing
from typing import NamedTuple

from jinja2 import Template

from tests.graph.oracle.model import MARK, SOURCES

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


class Drop(NamedTuple):
    failing: set
    """Tasks that fail, with values that they succeed with otherwise."""
    changes_values: bool
    undone: bool
    """A task built the table anew, so the drop shows little of who needs the column."""


class Truth(NamedTuple):
    marks: dict
    """For each marked column, the other places that hold its values."""
    drops: dict
    fail_anyway: set
    """Tasks that fail even without a drop, as a migration does the second time."""


def observe(database, history):
    """The database is left as it was."""
    with closing(database.connect()) as connection:
        connection.prepare_threshold = None
        return Truth(_marks(connection), *_drops(connection, history))


def _contents(connection):
    """The sorted values of each `(table, column)`."""
    found = {}
    for (table,) in connection.execute(TABLES).fetchall():
        cursor = connection.execute(f"SELECT * FROM {table}")
        rows = cursor.fetchall()
        for at, column in enumerate(cursor.description):
            found[table, column.name] = sorted(str(row[at]) for row in rows)
    return found


def _marks(connection):
    places = {(table, column): set() for table, columns in SOURCES.items() for column in columns}
    for place, values in _contents(connection).items():
        for source in set(MARK.findall(" ".join(values))) - {place}:
            places[source].add(place)
    return places


def _drops(connection, history):
    scripts = _current_scripts(history)
    with connection.transaction(force_rollback=True):
        fail_anyway, expected = _replay(connection, scripts), _contents(connection)
    found = {}
    for place in sorted(_contents(connection)):
        with connection.transaction(force_rollback=True):
            connection.execute("ALTER TABLE {} DROP COLUMN {} CASCADE".format(*place))
            failed, after = _replay(connection, scripts), _contents(connection)
        changed = any(after.get(other) != values for other, values in expected.items() if other != place)
        found[place] = Drop({name for name, _ in failed - fail_anyway}, changed, place in after)
    return found, {name for name, _ in fail_anyway}


def _current_scripts(history):
    """The last run's tasks, rendered for each run since they were last edited, less the planned failures."""
    scripts = []
    for number, run in enumerate(history.runs):
        for task in run.tasks:
            if all(task in later.tasks for later in history.runs[number:]):
                for shard in run.conf["shards"] if task.operator == "mapped" else [None]:
                    values = {"params": run.conf | {"shard": shard, "divisor": 1}, "ti": {"try_number": 2}}
                    scripts.append((task.name, Template(";".join(task.sql)).render(values)))
    return scripts


def _replay(connection, scripts):
    """A task that fails is rolled back whole, so that the next does not fail merely for want of its table."""
    failed = set()
    for name, script in scripts:
        try:
            connection.execute(f"SAVEPOINT task; {script}; DISCARD TEMP; RELEASE task")
        except connection.DatabaseError:
            connection.execute("ROLLBACK TO task; RELEASE task")
            failed.add((name, script))
    return failed
