"""The shop's events, and beside them one of each thing that a page can get wrong."""

from tests.graph import shop, watched
from tests.graph.making import NAMESPACE, child_of, dataset, event, hour
from tests.graph.watched import empties, fetches, inserts, names, unseen

RUN = "manual__2026-03-02T00:00:00+00:00"
SECRET_SQL = "INSERT INTO bonuses SELECT total * 0.17 FROM revenue -- confidential"


def ran(job, *edges, at, owner="ana", map_index=-1, operator="SQLExecuteQueryOperator", own=(), **parts):
    dag = job.partition(".")[0]
    airflow = {
        "dag": {"dag_id": dag},
        "dagRun": {"run_id": RUN},
        "task": {"operator_class": operator, "owner": owner},
        "taskInstance": {"try_number": 1, "map_index": map_index},
    }
    parent = child_of(event(dag, run=RUN))
    made = event(job, *edges, at=at, run=(RUN, map_index), airflow=airflow, parent=parent, **parts)
    made["run"]["facets"]["olExtTask"] = {"code": "same", "watched": True, **watched._steps(made), **dict(own)}
    return made


def copy(job, source, target, column, **parts):
    edge = f"{target}.{column} <- {source}.{column} IDENTITY"
    return ran(job, edge, reads=[names(source, column)], writes=[inserts(target, column)], **parts)


def declared(table, column, source, field):
    origin = {"namespace": NAMESPACE, "name": source, "field": field}
    facet = {"fields": {column: {"inputFields": [origin]}}}
    return {"eventTime": hour(2).isoformat(), "producer": "urn:tests", "dataset": dataset(table, columnLineage=facet)}


EVENTS = [
    *shop.EVENTS,
    *(
        copy("shop.regions", region, "sales", "amount", at=26 + index, map_index=index, sql=f"FROM {region}")
        for index, region in enumerate(("north", "south"))
    ),
    ran("shop.prune", writes=[inserts("sales", does="delete")], at=29, sql="DELETE FROM sales WHERE amount < 0"),
    ran("shop.check", reads=[fetches("sales", "amount")], at=30, operator="SQLCheckOperator"),
    ran("shop.notify", at=31, operator="PythonOperator"),
    # One work table, emptied between its two uses: only a walk that joins by time keeps them apart.
    copy("work.fill_a", "a", "work", "x", at=1),
    copy("work.drain_a", "work", "out_a", "x", at=2),
    ran("work.empty", writes=[empties("work")], at=3),
    copy("work.fill_b", "b", "work", "x", at=4),
    copy("work.drain_b", "work", "out_b", "x", at=5),
    copy("payroll.pay", "revenue", "bonuses", "total", at=32, owner="hr_boss", sql=SECRET_SQL),
    ran(
        "payroll.export",
        at=33,
        owner="hr_boss",
        operator="BashOperator",
        reads=[dataset("ledger", "mysql://hr:3306", ["sum"])],
        own={"unseen": unseen("program", "it ran ./confidential.sh", namespace="mysql://hr:3306")},
    ),
    copy("shop.summary", "bonuses", "costs", "total", at=34),
    declared("forecast", "next", "sales", "amount"),
    copy("shop.archive", "archived_orders", "old.orders_backup", "price", at=6),
]
