"""Long made-up histories, in which most runs repeat and now and then something else happens."""

import random

from tests.graph.making import NAMESPACE, child_of, dataset, event, hour
from tests.graph.watched import QUERY, fetches, inserts, names, unseen

TABLES = [*(f"dw.t{number}" for number in range(9)), "old.dw.t1"]
KINDS = ["append"] * 4 + ["replace"] * 4 + ["update", "empty", "check", "fetch", "constant", "view", "dated"]
KINDS += ["export", "import", "stock", "stock", "program", "dynamic", "query", "relay", "relay", "relay"]
VIEW = {"datasetType": {"datasetType": "VIEW"}}


def history(seed, days=14):
    chance = random.Random(seed)
    return [each for dag in "abc" for each in _dag(dag, chance, days)]


def _dag(dag, chance, days):
    tasks = {f"task{number}": _recipe(chance) for number in range(chance.randint(2, 4))}
    begins, every, noise = chance.random() * 20, chance.choice([1, 1, 1, 3]), chance.choice([0, 0.03, 0.1])
    never = ["never"] * (chance.random() < 0.15)
    for day in range(chance.choice([0, 0, 4]), days - chance.choice([0, 0, 0, 5]), every):
        name = chance.choice(sorted(tasks))
        if chance.random() < noise * 2:
            tasks[name] = _recipe(chance)
        elif chance.random() < noise and len(tasks) > 1:
            del tasks[name]
        at, ids = day * 24 + begins, [*sorted(tasks), *never]
        listed = {
            task: {"emits_ol_events": True, "downstream_task_ids": ids[n + 1 :][:1]} for n, task in enumerate(ids)
        }
        start = event(dag, at=at, run=f"{day}", state="START", job_facets={"airflow": {"tasks": listed}})
        yield from [start] if chance.random() > noise else []
        states = {}
        for task, recipe in tasks.items():
            states[task] = "skipped" if chance.random() < noise else "success"
            for instance in range(recipe["instances"]):
                at += chance.random()
                again = chance.random() < noise  # It is cleared some days later.
                for attempt, time in enumerate([at, at + 24 * chance.randint(1, 9)][: 1 + again]):
                    run = (day, instance, attempt)
                    yield from _run(dag, task, recipe, start, run, time, chance, noise)
        yield event(dag, at=at + 1, run=f"{day}", airflowState={"tasksState": states})


def _recipe(chance):
    at = chance.randrange(len(TABLES) - 1)
    target = TABLES[min(at + chance.randint(0, 2), len(TABLES) - 1)]
    return {
        "kind": chance.choice(KINDS),
        "source": TABLES[at],
        "other": chance.choice(TABLES[: at + 1]),
        "target": target,
        "column": chance.choice("xxy"),
        "instances": chance.choice([1] * 7 + [3]),
        "hours": chance.choice([0.1] * 5 + [5, 30]),
    }


def _run(dag, task, recipe, dag_run, run, at, chance, noise):
    day, instance, attempt = run
    kind, (edges, parts, own) = recipe["kind"], _work(day=day, fails=chance.random() < 2 * noise, **recipe)
    airflow = {
        "dag": {"dag_id": dag},
        "dagRun": {"run_id": f"day_{day}", "logical_date": hour(24 * day).isoformat()},
        "task": {"operator_class": "PythonOperator" if kind in ("fetch", "constant", "relay") else "SQLOperator"},
        "taskInstance": {"try_number": attempt + 1, "map_index": instance if recipe["instances"] > 1 else -1},
    }
    facets = {"airflow": airflow, "parent": child_of(dag_run)}
    if kind not in ("stock", "query"):
        facets["olExtTask"] = {"code": repr(recipe), "watched": True, "steps": 1, **own}
    is_python, is_killed = kind in ("fetch", "constant", "relay"), chance.random() < 2 * noise
    ending = chance.choices(["COMPLETE", "FAIL", None], [1, noise, noise / 2])[0]
    ended = at + recipe["hours"] * (0.5 + chance.random())
    for state, time in filter(all, (("START", at + 1e-3), (ending, ended))):
        made = event(f"{dag}.{task}", *edges, at=time, run=repr(run), state=state, rows=day, **parts, **facets)
        if is_python and (state == "START" or is_killed):
            made["run"]["facets"]["olExtTask"] = {"code": repr(recipe), "provisional": state == "START"}
            yield from [made | {"inputs": [], "outputs": []}] if state == "START" or day % 2 else []
            continue
        yield made | {"inputs": [], "outputs": []} if kind in ("program", "query") else made
    if kind in ("program", "query") and chance.random() > noise:
        name, about = (f"{dag}.{task}.query.1", QUERY) if kind == "query" else (f"model.{recipe['target']}", {})
        yield event(name, *edges, at=ended, run=repr((dag, task, run)), job_facets=about, parent=child_of(made))


def _work(kind, source, other, target, column, day, fails, **_):
    if kind == "check":
        verdict = {"dataQualityAssertions": {"assertions": [{"assertion": "not_null", "success": not fails}]}}
        return [], {"reads": [names(source, column) | {"facets": verdict}]}, {}
    if kind in ("fetch", "constant", "empty"):
        write = inserts(target, does="truncate", clears="rows") if kind == "empty" else inserts(target, "x")
        return [], {"reads": [fetches(source, column)]} if kind == "fetch" else {"writes": [write]}, {}
    if kind == "relay":
        xcoms = {"steps": 2, "pushed": day != 5, "pulled": ["task0", "task1"] if column == "x" else []}
        return [], {"reads": [fetches(source, column)], "writes": [inserts(target, "x", step=1)]}, xcoms
    if kind == "export":
        return [], {"reads": [names(source, column)], "writes": [dataset(f"out/{day % 2}.csv", "s3://lake")]}, {}
    if kind == "import":
        return [], {"reads": [dataset("out", "s3://lake")], "writes": [inserts(target, "x")]}, {}
    if kind == "dynamic":
        scope = {"scope": "statement", "sql": f"SELEC {source}"} if column == "x" else {}
        return [], {}, {"unseen": [unseen("", "cannot parse", namespace=NAMESPACE)[0] | scope]}
    target = f"dw.shard_202603{day + 1:02}" if kind == "dated" else target
    edges = [f"{target}.x <- {source}.{column} IDENTITY", f"{target}.y <- {other}.y AGGREGATION"]
    if kind in ("stock", "query"):
        return edges, {"sql": f"{'TRUNCATE ' + target + ';' if column == 'y' else ''} INSERT INTO {target} {day}"}, {}
    how = {"replace": {"clears": "rows"}, "update": {"does": "update", "clears": "columns"}}.get(kind, {})
    write = inserts(target, "x", "y", **{"does": "create", "clears": "rows"} if kind == "view" else how)
    write["facets"] |= VIEW if kind == "view" else {}
    reads = [names(source, column, "y"), names(other, "y")][: 1 + (other != source)]
    return edges, {"reads": reads, "writes": [write]}, {"unseen": unseen("program")} if kind == "program" else {}
