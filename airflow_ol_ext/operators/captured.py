"""From a task's journal to steps. What its description has already counts once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.lineage.sql_text import likeness_of
from airflow_ol_ext.lineage.steps import Access, Copy, Problem, Query, Receipt, RunSql, Step, written_by
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.declarations import without_answered
from airflow_ol_ext.operators.description import recorded_steps
from airflow_ol_ext.operators.housekeeping import is_housekeeping
from airflow_ol_ext.operators.selection import are_connections_selected


def with_captured(operator: Any, described: Sequence[Step]) -> list[Step]:
    """``described`` must have been checked."""
    notes = journal.of(operator)
    if notes is None:
        return list(described)
    declared = [text for step in described for text in _texts_of(step)]
    says_nothing = not any(isinstance(step, RunSql | Copy | Access | Problem) for step in described)
    is_believed = not (says_nothing and registry.nearest(operator, registry.SQL))
    found = [*captured(notes, declared, is_believed=is_believed), *notes.known_ahead]
    if not (declared or any(map(written_by, described))):
        found = _without_receipts(found)
    kept = without_answered(operator, [*described, *notes.known_ahead], found)
    notes.is_declared = len(kept) < len(found)
    return [*described, *kept]


def captured_so_far(operator: Any) -> list[Step]:
    """For a task that goes on later."""
    notes = journal.of(operator)
    if notes is None:
        return []
    return without_answered(
        operator, [*recorded_steps(operator), *notes.known_ahead], _without_receipts(captured(notes))
    )


def _without_receipts(steps: Iterable[Step]) -> list[Step]:
    return [step for step in steps if not isinstance(step, Receipt)]


def captured(notes: journal.Journal, declared: Sequence[str] = (), *, is_believed: bool = True) -> Iterator[Step]:
    """``is_believed`` says that the description has all that the provider's own operator does."""
    likenesses: dict[str | None, str] = {}
    for step, is_described in notes.steps():
        is_described = is_described and is_believed
        if not all(are_connections_selected(_conn_id(each, notes)) for each in _endpoints_of(step)):
            notes.is_reported_whole = False
            continue
        if not (isinstance(step, RunSql) and step.sent):
            yield from () if is_described else [step]
            continue
        text, dialect = str(step.sql), getattr(step.connection, "dialect", None)
        if dialect not in likenesses:
            likenesses[dialect] = ";" + ";".join(likeness_of(each, dialect) for each in declared) + ";"
        if is_described or (declared and f";{likeness_of(text, dialect)};" in likenesses[dialect]):
            yield Receipt(step.connection, text, step.sent)
        elif step.sent.outcome != "failed" and text.strip() and not is_housekeeping(text, dialect):
            yield step._replace(sql=(text,))


def without_captured_files(operator: Any, datasets: Sequence[Any], *, writes: bool) -> list[Any]:
    """Hooks record each object and scratch file, which would undo what capture has made of them."""
    notes = journal.of(operator)
    if not (notes and datasets):
        return list(datasets)
    from airflow_ol_ext.capture.clients.moves import Moves

    seen = [entry for entry, _ in notes.entries if isinstance(entry, Moves)]
    return [each for each in datasets if not any(moves.has(each.namespace, each.name, writes) for moves in seen)]


def _conn_id(endpoint: Endpoint, notes: journal.Journal) -> str:
    """A plain ``connect()`` is judged by the Airflow connection that the task fetched for the same place."""
    if endpoint.conn_id:
        return endpoint.conn_id
    host, schema = (str(endpoint.fields[field] or "") for field in ("host", "schema"))
    same_host = [each for each in notes.fetched.values() if each.host and host in (each.host, each.host.lower())]
    fitting = [each for each in same_host if each.schema == schema] or same_host
    return next((str(each.conn_id) for each in fitting), "")


def _endpoints_of(step: Step) -> list[Endpoint]:
    places = [step, *(getattr(step, name, None) for name in ("place", "source", "destination"))]
    return [each for place in places if isinstance(each := getattr(place, "connection", None), Endpoint)]


def _texts_of(step: Step) -> Sequence[str]:
    holder = step if isinstance(step, RunSql) else getattr(step, "source", getattr(step, "place", None))
    return holder.sql if isinstance(holder, RunSql | Query) else ()
