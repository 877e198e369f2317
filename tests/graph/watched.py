"""Events of watched tasks, with the steps that capture gives them. `test_real_events.py` has real ones."""

from tests.graph.making import NAMESPACE, child_of, dataset, event

QUERY = {"jobType": {"jobType": "QUERY", "integration": "AIRFLOW"}}


def fetches(table, *returned, step=0, filters=()):
    read = {"step": step, "named": [*returned, *filters], "returned": list(returned)}
    return dataset(table) | {"inputFacets": {"olExtReads": {"steps": [read]}}}


def names(table, *columns, step=0):
    return fetches(table, step=step, filters=columns)


def inserts(table, *columns, step=0, **more):
    write = {"step": step, "does": "insert", "columns": list(columns), **more}
    return dataset(table) | {"outputFacets": {"olExtWrites": {"steps": [write]}}}


def empties(table):
    return inserts(table, does="truncate", clears="rows")


def unseen(cause, message="it ran ./load.sh", **place):
    return [{"message": message, "cause": cause, "scope": "database" if place else "anywhere", **place}]


def undone(table, *named):
    return [{"namespace": NAMESPACE, "name": table, "named": list(named)}]


def ran(task, *edges, at=1, day=1, after=(), operator="PythonOperator", own=(), **parts):
    """The last event of a task of the DAG `shop`. ``own`` is added to `olExtTask`, which None leaves out."""
    about = {"operator_class": operator, "owner": "ana", "upstream_task_ids": str(list(after))}
    airflow = {"dag": {"dag_id": "shop"}, "dagRun": {"run_id": f"day_{day}"}, "task": about, "taskInstance": {}}
    parent = child_of(event("shop", run=day))
    made = event(f"shop.{task}", *edges, at=at, run=day, airflow=airflow, parent=parent, **parts)
    if own is not None:
        made["run"]["facets"]["olExtTask"] = {"code": "same", "watched": True, **_steps(made), **dict(own)}
    return made


def poked(task, *edges, at, day=1, **parts):
    made = event(f"shop.{task}", *edges, at=at, run=day, state="RUNNING", **parts)
    made["run"]["facets"]["olExtTask"] = {"code": "same", "watched": True, **_steps(made)}
    return made


def listed(at, day, **tasks):
    """The scheduler's event. Each task is given as what differs from one that sends events."""
    tasks = {name: {"operator": "PythonOperator", "emits_ol_events": True} | rest for name, rest in tasks.items()}
    return event("shop", at=at, run=day, state="START", job_facets={"airflow": {"tasks": tasks}})


def _steps(made):
    sides = (each.get("inputFacets") or each.get("outputFacets", {}) for each in made["inputs"] + made["outputs"])
    numbers = {step["step"] for side in sides for facet in side.values() for step in facet["steps"]}
    return {"steps": len(numbers)} if numbers else {}


EVENTS = [
    ran("totals", "t.x <- a.x IDENTITY", reads=[names("a", "x")], writes=[inserts("t", "x")], operator="SQLOperator"),
    ran("export", "u.x <- t.x IDENTITY", reads=[names("t", "x")], writes=[inserts("u", "x")]),
    ran("score", reads=[fetches("t", "x")], writes=[inserts("scores", "score", step=1)]),
    ran("train", operator="KubernetesPodOperator", own={"unseen": unseen("container", "it started a pod")}),
    ran("models", operator="BashOperator", own={"unseen": unseen("program", "it ran dbt")}),
    ran("notify"),
]
"""Those of the guide's example of `coverage`."""
