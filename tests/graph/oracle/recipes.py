"""The kinds of task. A recipe returns the tasks that belong together, and draws on the tables as they are now."""

import re
from dataclasses import replace

from tests.graph.oracle.model import KEYED, SOURCES, TABLES, TARGETS, WORK, Task

SITE, SHARD = "{{ params.site }}", "{{ params.shard }}"
VALUES = ("{}", "{}", "{}", "{}", "trim({})", "coalesce({}, '')", "md5({})", "'none'")
AGGREGATES = ("string_agg({0}, ',' ORDER BY {0})", "max({})", "json_agg({0} ORDER BY {0})::text", "count({})::text")


class Warehouse:
    def __init__(self, rng):
        self.rng = rng
        self.columns = {**TABLES, **dict.fromkeys((SITE, SHARD), SOURCES["north"])}
        self.targets = list(TARGETS)
        self.filled = []
        self._names = 0

    def name(self, stem):
        self._names += 1
        return f"{stem}_{self._names}"

    def column(self, table):
        return self.rng.choice(self.columns[table])

    def some_columns(self, table):
        return self.rng.sample(self.columns[table], self.rng.randint(1, len(self.columns[table])))

    def source(self, besides=None):
        filled = [table for table in self.filled if table != besides]
        return self.rng.choice(filled if filled and self.rng.random() < 0.6 else ["crm", "crm", "north", SITE])

    def target(self, besides=None):
        return self.fill(self.rng.choice([table for table in self.targets if table != besides]))

    def filled_target(self):
        return self.rng.choice([table for table in self.filled if table in self.targets] or self.targets)

    def fill(self, table):
        if table not in self.filled:
            self.filled.append(table)
        return table

    def select(self, source, columns, values=VALUES):
        items = ", ".join(f"{self.rng.choice(values).format(self.column(source))} AS {column}" for column in columns)
        return f"SELECT id, {items} FROM {source}"

    def insert(self, target=None, source=None, values=VALUES):
        target = target or self.target(besides=source)
        columns = self.some_columns(target)
        query = self.select(source or self.source(besides=target), columns, values)
        return f"INSERT INTO {target} (id, {', '.join(columns)}) {query}"

    def rebuild(self, table, source=None):
        query = self.select(source or self.source(besides=table), self.columns[table])
        return f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} AS {query}"

    def task(self, stem, *sql, **options):
        return Task(self.name(stem), sql, **options)


def load(w):
    return [w.task("load", w.insert(source=w.rng.choice(["crm", "north"]), values=["{}"]))]


def per_site(w):
    return [w.task("per_site", w.insert(source=SITE))]


def mapped(w):
    return [w.task("mapped", w.insert(source=SHARD), operator="mapped")]


def python(w):
    target = w.target()
    source = w.source(besides=target).replace(SITE, "south")
    emptying = w.rng.choice([[], [f"TRUNCATE {target}"]])
    return [w.task("python", *emptying, w.insert(target, source), operator="python")]


def plain_insert(w, target=None, values=VALUES):
    """With no template, which a function would not render."""
    target = target or w.target()
    return w.insert(target, w.source(besides=target).replace(SITE, "south"), values)


def transactions(w):
    """On a cursor, with some of the work undone. It is `rollback()` that goes back to the savepoint `whole`."""
    undone = [
        (
            f"SAVEPOINT {name}",
            *w.rng.choice([[], [f"TRUNCATE {w.filled_target()}"]]),
            plain_insert(w),
            f"ROLLBACK TO {name}",
        )
        for name in ("whole", "part")
    ]
    kept = w.rng.choice([(plain_insert(w),), ("SAVEPOINT kept", plain_insert(w), "RELEASE kept")])
    later = w.rng.choice([(*kept, *undone[1]), (*undone[1], *kept)])
    return [w.task("transactions", *undone[0], *later, operator="cursor")]


def fails_whole(w):
    sql = f"TRUNCATE {w.filled_target()}", w.insert(), "SELECT 1 / {{ params.divisor }}"
    return [w.task("fails_whole", *sql)]


def rows(w):
    return [w.task("rows", plain_insert(w), operator=w.rng.choice(["executemany", "copy", "literals"]))]


def xcom(w):
    """The source may be emptied before the values arrive."""
    head, query = plain_insert(w, values=["{}"]).split(" SELECT ")
    source = query.rpartition(" ")[2]
    between = [w.task("empty", f"TRUNCATE {source}")] if source in w.targets and w.rng.random() < 0.7 else []
    nulls = ", ".join(["NULL"] * (head.count(",") + 1))
    fetch = w.task("fetch", f"SELECT {query}", operator="fetch")
    return [fetch, *between, w.task("take", f"{head} VALUES ({nulls})", operator="take")]


def rebuild(w):
    return [w.task("rebuild", *w.rebuild(w.fill(w.filled_target())))]


def swap(w):
    target = w.target()
    build = f"CREATE TABLE {target}_next AS {w.select(w.source(), w.columns[target])}"
    return [w.task("swap", build, f"DROP TABLE {target}", f"ALTER TABLE {target}_next RENAME TO {target}")]


def reload(w):
    target = w.fill(w.filled_target())
    return [w.task("reload", f"{w.rng.choice(['TRUNCATE', 'DELETE FROM'])} {target}", w.insert(target))]


def delete(w):
    table = w.filled_target()
    where = w.rng.choice(["", " WHERE id = '1'", f" WHERE {w.column(table)} = 'gone'"])
    return [w.task("delete", f"DELETE FROM {table}{where}")]


def mask(w):
    table = w.filled_target()
    column, where = w.column(table), w.rng.choice(["", "", " WHERE id = '2'"])
    return [w.task("mask", f"UPDATE {table} SET {column} = md5({column}){where}")]


def update(w):
    table = w.filled_target()
    values = [w.column(table), f"{w.column(table)} WHERE id = '3'", f"c.{w.column('crm')} FROM crm c WHERE c.id = t.id"]
    return [w.task("update", f"UPDATE {table} t SET {w.column(table)} = {w.rng.choice(values)}")]


def upsert(w):
    query = w.select(w.source(besides=KEYED), w.columns[KEYED]).replace("SELECT", "SELECT DISTINCT ON (id)")
    action = w.rng.choice(["NOTHING", f"UPDATE SET {w.column(KEYED)} = EXCLUDED.{w.column(KEYED)}"])
    return [w.task("upsert", f"INSERT INTO {w.fill(KEYED)} {query} ORDER BY 1, 2, 3 ON CONFLICT (id) DO {action}")]


def star(w):
    source, copy = w.source(), w.name("copy")
    w.columns[copy] = w.columns[source]
    build = w.task("star", f"DROP TABLE IF EXISTS {copy}", f"CREATE TABLE {copy} AS SELECT * FROM {source}")
    return [build, w.task("from_star", w.insert(source=w.fill(copy)))]


def positional(w):
    target = w.target()
    fitting = [table for table in [*w.filled, *SOURCES] if len(w.columns[table]) <= len(w.columns[target])]
    source = w.rng.choice([table for table in fitting if table != target] or [target])
    return [w.task("positional", f"INSERT INTO {target} SELECT * FROM {source}")]


def unused_cte(w):
    other = w.source()
    return [w.task("unused_cte", f"WITH unused AS (SELECT {w.column(other)} FROM {other}) {w.insert()}")]


def join(w):
    target = w.target()
    source = w.source(besides=target)
    value = w.rng.choice([f"s.{w.column(source)}", f"c.{w.column('crm')}"])
    query = f"SELECT s.id, {value} FROM {source} s JOIN crm c ON c.id = s.id WHERE c.{w.column('crm')} <> ''"
    return [w.task("join", f"INSERT INTO {target} (id, {w.column(target)}) {query}")]


def aggregate(w):
    target = w.target()
    query = w.select(w.source(besides=target), w.columns[target], AGGREGATES)
    return [w.task("aggregate", f"INSERT INTO {target} {query} GROUP BY id")]


def whole_row(w):
    target = w.target()
    source = w.source(besides=target)
    query = f"SELECT id, (to_jsonb(t) - '{w.column(source)}')::text FROM {source} t"
    return [w.task("whole_row", f"INSERT INTO {target} (id, {w.column(target)}) {query}")]


def look(w):
    table = w.source()
    one, other = w.column(table), w.column(table)
    operator, query = w.rng.choice(
        [
            ("sql", f"SELECT {one} FROM {table} ORDER BY {other}"),
            ("check", f"SELECT count({one}) >= 0 FROM {table} WHERE {other} <> ''"),
            ("column_check", f"SELECT {one} FROM {table}"),
        ]
    )
    return [w.task("look", query, operator=operator)]


def temporary(w):
    """Sometimes a round trip: the table is emptied, and refilled with what it held."""
    target = w.target()
    source = w.rng.choice([target, w.source()])
    w.columns["held"] = w.columns[source]
    emptying = [f"TRUNCATE {target}"] if source == target else []
    keep = f"CREATE TEMP TABLE held AS SELECT * FROM {source}"
    return [w.task("temporary", keep, *emptying, w.insert(target, "held"))]


def work_table(w):
    def use():
        filling = w.rng.choice([w.rebuild(WORK), (f"TRUNCATE {WORK}", w.insert(WORK))])
        return *filling, w.insert(source=WORK)

    first, second = use(), use()
    return [w.task("work", *part) for part in w.rng.choice([[first, second], [first + second]])]


def daily(w):
    table = w.name("day") + "_{{ params.day }}"
    w.columns[table] = ("x", "y")
    return [w.task("daily", *w.rebuild(table, SITE)), w.task("from_daily", w.insert(source=table))]


def fails_late(w):
    sql = w.insert(), "SELECT 1 / {{ params.divisor }}", *w.rng.choice([[], w.rebuild(w.filled_target())])
    return [w.task("fails_late", *sql, autocommit=w.rng.random() < 0.8)]


def retried(w):
    return [w.task("retried", w.insert(), "SELECT 1 / ({{ ti.try_number }} - 1)", autocommit=True, retries=1)]


def opaque(w):
    """Between tables that other tasks name too: of any other, the graph could not even know."""
    source = w.filled_target()
    statement = w.insert(w.filled_target(), source)
    if w.rng.random() < 0.5:
        return [w.task("unparsable", f"{statement} WHERE xmlroot('<a/>', VERSION NO VALUE) IS DOCUMENT")]
    quoted = statement.removeprefix("INSERT").replace("'", "''")
    return [w.task("dynamic", f"DO $$ BEGIN EXECUTE reverse('TRESNI') || '{quoted}'; END $$")]


RECIPES = (
    *(rows, rebuild, aggregate, look),
    *(mapped, mask, unused_cte, swap),
    *(star, upsert, fails_late, update),
    *(transactions, delete, work_table, whole_row),
    *(reload, daily, join, temporary),
    *(xcom, retried, positional, opaque),
)
LOADING = (load, rows, transactions, xcom)
"""A history starts with one of these, so that some table has marks."""
VARIATIONS = (per_site, python, load, fails_whole)
"""These differ little from one of the others, so the first seeds need not hold them."""


def rename_column(w, table, groups):
    old, new = w.column(table), w.name("renamed")
    w.columns[table] = tuple(new if column == old else column for column in w.columns[table])
    _remove_users(groups, table, old)
    return w.task("rename_column", f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}"), table


def rename_table(w, table, groups):
    new = w.name("moved")
    w.columns[new] = w.columns.pop(table)
    for tables in (w.targets, w.filled):
        tables[:] = [new if each == table else each for each in tables]
    for group in groups:
        group[:] = [replace(task, sql=tuple(re.sub(rf"\b{table}\b", new, sql) for sql in task.sql)) for task in group]
    return w.task("rename_table", f"ALTER TABLE {table} RENAME TO {new}"), new


def drop_column(w, table, groups):
    if len(w.columns[table]) == 1:
        return rename_column(w, table, groups)
    gone = w.column(table)
    w.columns[table] = tuple(column for column in w.columns[table] if column != gone)
    _remove_users(groups, table, gone)
    return w.task("drop_column", f"ALTER TABLE {table} DROP COLUMN {gone}"), table


def _remove_users(groups, table, column):
    def may_break(task):
        return task.mentions(table) and (task.mentions(column) or "*" in "".join(task.sql))

    groups[:] = [group for group in groups if not any(map(may_break, group))]


MIGRATIONS = (rename_column, rename_table, drop_column)
"""Each edits or removes the tasks that it breaks. It returns a task that runs once, and the table's name after it."""
