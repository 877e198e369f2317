"""A seed's history: three runs of one DAG, which is edited between them."""

import random
from dataclasses import replace

from tests.graph.oracle.model import SITES, History, Run
from tests.graph.oracle.recipes import LOADING, MIGRATIONS, RECIPES, VARIATIONS, Warehouse, load

RUNS = 3
DEALT = 4
SEEDS_FOR_ALL_RECIPES = len(RECIPES) // DEALT


def generate(seed):
    rng = random.Random(seed)
    warehouse = Warehouse(rng)
    recipes, migrations = _deal(seed, rng)
    groups = [recipe(warehouse) for recipe in (recipes if recipes[0] in LOADING else (load, *recipes))]
    sites, days = rng.sample(SITES, RUNS), rng.sample(range(20260301, 20260310), RUNS)
    runs = []
    for site, day, migration in zip(sites, days, migrations, strict=True):
        once = [_migrate(migration, groups, warehouse)] if migration else []
        for edit in rng.sample([_change_sql, _rename, _remove, _add], rng.randint(0, len(runs))):
            edit(groups, warehouse)
        tasks = (*once, *(task for group in groups for task in group))
        ran_before = [task for task in tasks if runs and task in runs[-1].tasks]
        conf = {
            "site": site,
            "shards": rng.sample(SITES, 1 if runs else 2),
            "day": day,
            "divisor": rng.choice([0, 1]) if runs else 0,
            "skip": [task.name for task in ran_before if task.is_skippable and rng.random() < 0.2],
        }
        runs.append(Run(tasks, conf))
    return History(seed, tuple(runs))


def _deal(seed, rng):
    """The first recipes, and each run's migration. The first seeds get them in turn, so that a few hold them all."""
    if seed < SEEDS_FOR_ALL_RECIPES:
        return RECIPES[seed * DEALT : (seed + 1) * DEALT], [None, None, MIGRATIONS[seed % len(MIGRATIONS)]]
    return rng.sample(RECIPES + VARIATIONS, DEALT), [None, *rng.choices([*MIGRATIONS, None], [1, 1, 1, 5], k=RUNS - 1)]


def _migrate(migration, groups, warehouse):
    task, table = migration(warehouse, warehouse.filled_target(), groups)
    groups.append([warehouse.task("from_migrated", warehouse.insert(source=table))])
    return task


def _change_sql(groups, warehouse):
    """The task moves to the end, since its new SQL may read a table that is first made in this run."""
    old = groups.pop(warehouse.rng.randrange(len(groups)))[0]
    first, *rest = warehouse.rng.choice(RECIPES)(warehouse)
    groups.append([first if first.is_opaque or old.is_opaque else replace(first, name=old.name), *rest])


def _rename(groups, warehouse):
    group = warehouse.rng.choice(groups)
    group[0] = replace(group[0], name=warehouse.name(group[0].name))


def _remove(groups, warehouse):
    if len(groups) > 1:
        groups.pop(warehouse.rng.randrange(len(groups) - 1))


def _add(groups, warehouse):
    groups.append(warehouse.rng.choice(RECIPES)(warehouse))
