"""Holds a store's answers against those from the same events in files."""

import random
from datetime import timedelta

from airflow_ol_ext.graph import Audit, ColumnNameError, Freshness, LineageGraph, Trail
from airflow_ol_ext.graph._rendering.audit_text import audit_lines
from airflow_ol_ext.graph._rendering.freshness_text import freshness_lines
from airflow_ol_ext.graph._rendering.trail_text import trail_lines
from airflow_ol_ext.graph._times import parse_time
from tests.graph.making import hour

TEXT = {Trail: trail_lines, Audit: audit_lines, Freshness: freshness_lines}


def answer(graph, question):
    name, arguments, options = question
    try:
        found = getattr(graph, name)(*arguments, **options)
    except ColumnNameError as error:
        return error.lines()
    return found.to_dict(), list(TEXT[type(found)](found)) if type(found) in TEXT else None


def questions(graph, chance, count):
    lineage = graph._lineage
    names = [str(column) for table in lineage.tables for column in (table.whole, *table.columns.values())]
    names += [f"job:{job.name}" for job in lineage.jobs[:3]] + ["nothing.known"]
    runs = [run for job in lineage.jobs for run in job.runs if run.run_id]
    for _ in range(count):
        kind = chance.choice(["trace", "impact", "freshness", "audit"])
        options = {"now": hour(9999), "max_age": timedelta(days=999)} if kind == "freshness" else {}
        if runs and chance.random() < 0.15:
            run = chance.choice(runs)
            by_date = run.logical_date and chance.random() < 0.5
            options |= {"logical_date": parse_time(run.logical_date).date()} if by_date else {}
            options |= {} if by_date else {"run": run.dag_run or run.run_id}
        yield kind, [chance.choice(names)], options
    yield "listing", [chance.choice(["tables", "columns", "jobs", "edges"])], {}
    yield "coverage", [], {}


def assert_answers_as_files_do(store, events, seed, count=12):
    """The store gets the events in another order, some of them twice, and in batches of any size."""
    chance = random.Random(seed)
    mixed = [*events, *chance.sample(events, len(events) // 5)]
    chance.shuffle(mixed)
    while mixed:
        size = chance.randint(1, len(mixed))
        store.add(mixed[:size])
        del mixed[:size]
    as_of = parse_time(chance.choice(events)["eventTime"])
    for options, share in (({}, count), ({"as_of": as_of}, count // 4)):
        files = LineageGraph.from_events(events, **options)
        for question in questions(files, chance, share):
            assert answer(store.graph(**options), question) == answer(files, question), (seed, question, options)


def what_holds(graph):
    """Every edge, and where each column's values came from, are now, and would go."""
    found = {("edge", *row.values()) for row in graph.listing("edges").rows}
    for column in (str(column) for table in graph._lineage.tables for column in table.every_column()):
        for kind in ("trace", "impact"):
            found |= {(kind, column, str(hop.column), hop.flow) for hop in getattr(graph, kind)(column).hops}
        found |= {("audit", column, str(each.column), each.exposure) for each in graph.audit(column).arrivals}
    return found
