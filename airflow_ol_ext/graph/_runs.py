"""Finds the runs that a person means by a run's id or a logical date."""

from contextlib import suppress
from datetime import date, datetime, timezone
from functools import cache

from airflow_ol_ext.graph._model import Column, Job, Run
from airflow_ol_ext.graph._names import ColumnNameError
from airflow_ol_ext.graph._times import aware, parse_time


def chosen_runs(jobs: list[Job], columns: list[Column], run: str | None, logical_date: date | None) -> set[Run] | None:
    """None if neither is given. An id is Airflow's for a DAG run, or OpenLineage's for any run or its parent."""
    if run is None and logical_date is None:
        return None
    is_then = cache(lambda text: logical_date is None or _is_at(text, logical_date))
    found = {
        each
        for job in jobs
        for each in job.runs
        if (run is None or run in (each.run_id, each.dag_run, each.parent)) and is_then(each.logical_date)
    }
    tables = dict.fromkeys(column.table for column in columns)
    there = [each for table in tables for step in (*table.writers, *table.readers) for each in step.runs]
    if found.isdisjoint(there):
        there.sort(key=lambda each: -each.seconds)
        known = (f"{each.dag_run or each.run_id}  {each.logical_date}".strip() for each in there if each.run_id)
        wanted = " and ".join(
            filter(None, [run and f"the id {run}", f"the logical date {logical_date}" if logical_date else ""])
        )
        problem = f"no run with {wanted} read or wrote {columns[0].table.family}. These did:"
        raise ColumnNameError(problem, list(dict.fromkeys(known)), tables)
    return found


def _is_at(text: str, wanted: date) -> bool:
    """A day without a time stands for all of that day, in UTC."""
    with suppress(ValueError, OverflowError):
        time = parse_time(text)
        return time == aware(wanted) if isinstance(wanted, datetime) else time.astimezone(timezone.utc).date() == wanted
    return False
