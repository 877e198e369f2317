"""Random pipelines, and random edits to them. Every column is an integer, and every table has an `id` to join on."""

import copy
import random
import re
from dataclasses import dataclass, field

from tests.scan.diff.pipelines import Pipeline

NAMES = ("a", "b", "c", "d", "e", "f", "g", "h")
KINDS = ("table", "table", "view", "listed", "positional", "temporary", "union", "update", "upsert", "check")
FORMS = ("{}", "{}", "{} * 2", "{} + 1", "coalesce({}, 0)", "CASE WHEN {} > 20 THEN 1 ELSE 0 END")
FORMS += ("sum({}) OVER (ORDER BY {id} RANGE 1 PRECEDING)",)


@dataclass
class Task:
    name: str
    kind: str
    sources: list
    items: list
    """Each is its name, a form, and the source's number and the column that go into that. None for `*`."""
    target: str
    where: tuple | None = None
    join: str = "JOIN"
    groups: bool = False
    distinct: bool = False
    width: int = 0
    """Of a UNION's second query."""
    wording: dict = field(default_factory=dict)


@dataclass
class Model:
    tables: dict
    """Those that no task makes, with their columns."""
    tasks: list

    def columns_of(self, table):
        maker = next((task for task in self.tasks if task.target == table and table not in self.tables), None)
        return self.outputs(maker) if maker else self.tables.get(table, [])

    def outputs(self, task):
        return ["id", *(item[0] for item in task.items)] if task.items else self.columns_of(task.sources[0])

    def pipeline(self):
        ddl = (f"CREATE TABLE {name} ({', '.join(f'{each} int' for each in its)})" for name, its in self.tables.items())
        keyed = (each.replace("id int", "id int UNIQUE") if "upsert" in each else each for each in ddl)
        return Pipeline({task.name: _sql(task) for task in self.tasks}, ";\n".join(keyed))


def generate(rng):
    model = Model({f"source{number}": ["id", *rng.sample(NAMES, 3)] for number in range(3)}, [])
    readable = list(model.tables)
    for number in range(7):
        kind = rng.choice(KINDS)
        sources = rng.sample(readable[-4:], 1 if kind in ("update", "upsert") else rng.choice([1, 1, 2]))
        task = Task(f"{kind}{number}", kind, sources, [], f"{kind}_{number}")
        if sources[1:] or kind in ("listed", "update", "upsert", "temporary") or rng.random() < 0.6:
            task.items = [_item(name, task, model, rng) for name in rng.sample(NAMES, rng.randint(1, 3))]
            task.groups = kind in ("update", "upsert") or rng.random() < 0.3
        task.where = _filter(task, model, rng) if rng.random() < 0.4 else None
        if kind in ("listed", "positional", "update", "upsert"):
            model.tables[task.target] = list(model.outputs(task))
        task.width = len(model.outputs(task))
        model.tasks.append(task)
        readable += [task.target] * (kind != "check")
    return model


def _reference(task, model, rng):
    """A column that only one source has may go without its table's name."""
    at = rng.randrange(len(task.sources))
    column = rng.choice(model.columns_of(task.sources[at]) or ["id"])
    is_shared = sum(column in model.columns_of(each) for each in task.sources) > 1
    return at if is_shared or rng.random() < 0.5 else None, column


def _item(name, task, model, rng):
    return name, rng.choice(FORMS), *_reference(task, model, rng)


def _filter(task, model, rng):
    return *_reference(task, model, rng), rng.randint(5, 25)


def _sql(task):
    words = task.wording
    aliases = words.get("aliases", "lr")

    def column(at, name):
        return name if at is None else f"{aliases[at]}.{name}"

    key = column(0, "id")
    forms = [
        (name, form.format(f"max({column(*of)})" if task.groups else column(*of), id=key))
        for name, form, *of in task.items
    ]
    items = [key, *(f"{value} AS {name}" for name, value in forms)] if forms else ["*"]
    names = ["id", *(name for name, _ in forms)]
    if words.get("reversed") and task.kind == "listed":
        items, names = items[::-1], names[::-1]
    query = f"SELECT {'DISTINCT ' * task.distinct}{', '.join(items)} FROM {task.sources[0]} {aliases[0]}"
    if task.sources[1:]:
        query += f" {task.join} {task.sources[1]} {aliases[1]} ON {key} = {column(1, 'id')}"
    if task.where:
        terms = [f"{column(*task.where[:2])} > {task.where[2]}", f"{key} < 99"]
        query += " WHERE " + " AND ".join(terms[:: -1 if words.get("reversed") else 1])
    query += f" GROUP BY {items.index(key) + 1 if words.get('reversed') else key}" if task.groups else ""
    if words.get("cte") and task.kind != "union":
        query = f"WITH rows_ AS ({query}) SELECT * FROM rows_"
    sql = _statement(task, query, names)
    return re.sub(r" (FROM|WHERE)", r" -- why\n\1", sql).lower() if words.get("lower") else sql


def _statement(task, query, names):
    target, listed = task.target, ", ".join(names)
    last = names[-1]
    return {
        "table": f"CREATE TABLE {target} AS {query}",
        "view": f"CREATE VIEW {target} AS {query}",
        "listed": f"DELETE FROM {target}; INSERT INTO {target} ({listed}) {query}",
        "positional": f"TRUNCATE {target}; INSERT INTO {target} {query}",
        "temporary": f"CREATE TEMP TABLE w AS {query}; CREATE TABLE {target} AS SELECT {listed} FROM w; DROP TABLE w",
        "union": f"CREATE TABLE {target} AS {query} UNION ALL SELECT {', '.join('1' * task.width)}",
        "update": f"UPDATE {target} t SET {last} = q.{last} FROM ({query}) q WHERE q.id = t.id",
        "upsert": f"INSERT INTO {target} ({listed}) {query} ON CONFLICT (id) DO UPDATE SET {last} = excluded.{last}",
        "check": query,
    }[task.kind]


def mutate(model, rng):
    """The mutant, and the names of its edits."""
    mutant = copy.deepcopy(model)
    edits = [rng.choice(EDITS) for _ in range(rng.choice([1, 1, 2]))]
    for edit in edits:
        edit(rng.choice(mutant.tasks), mutant, rng)
    return mutant, [edit.__name__ for edit in edits]


def reword(task, model, rng):
    for each in model.tasks:
        each.wording = {"aliases": rng.choice(["lr", "rl", "xy"])}
        each.wording |= {way: rng.random() < 0.5 for way in ("reversed", "cte", "lower")}
    task.name += "_renamed"


def change_expression(task, model, rng):
    if task.items:
        at = rng.randrange(len(task.items))
        name, _, *source = task.items[at]
        task.items[at] = rng.choice([(name, rng.choice(FORMS), *source), _item(name, task, model, rng)])


def rename_column(task, model, rng):
    if task.items:
        task.items[0] = (_unused(model.outputs(task), rng), *task.items[0][1:])


def drop_column(task, model, rng):
    task.items = task.items[1:] or task.items


def add_column(task, model, rng):
    if task.items:
        task.items.insert(rng.randint(0, len(task.items)), _item(_unused(model.outputs(task), rng), task, model, rng))


def swap_columns(task, model, rng):
    task.items.reverse()


def change_filter(task, model, rng):
    task.where = rng.choice([None, _filter(task, model, rng)])


def change_rows(task, model, rng):
    task.join, task.distinct = rng.choice([("LEFT JOIN", False), ("JOIN", True)])


def change_source(task, model, rng):
    task.sources[0] = rng.choice(
        [name for name in model.tables if "source" in name and name not in task.sources] or ["source0"]
    )


def remove_task(task, model, rng):
    model.tasks.remove(task)


def rename_table(task, model, rng):
    task.target += "" if task.target in model.tables else "_new"


def change_schema(task, model, rng):
    columns = rng.choice(list(model.tables.values()))
    at, new = rng.randint(1, len(columns)), _unused(columns, rng)
    columns[at : at + rng.choice([0, 1])] = rng.choice([[], [new]])


def _unused(names, rng):
    return rng.choice([name for name in NAMES if name not in names])


EDITS = (reword, reword, change_expression, change_expression, rename_column, drop_column, add_column, swap_columns)
EDITS += (change_filter, change_rows, change_source, remove_task, rename_table, change_schema, change_schema)


def family(seed, count):
    """A pipeline, and so many mutants of it."""
    rng = random.Random(seed)
    model = generate(rng)
    return model, [mutate(model, rng) for _ in range(count)]
