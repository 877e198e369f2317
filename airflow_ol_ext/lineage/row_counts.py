"""Row counts, but only those that surely belong to one output."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from airflow_ol_ext.lineage.sql_text import keywords_in, likeness_of
from airflow_ol_ext.lineage.steps import Sent
from airflow_ol_ext.sql import Dataset, StatementLineage

# Elsewhere CREATE TABLE AS and COPY count something else: Snowflake's count is of the rows of its status report.
_COUNT_EVERY_LOAD = frozenset({"mysql", "oracle", "postgres", "presto", "trino"})
# MySQL counts a replaced row twice, and SQLite counts the rows of RETURNING only as they are fetched.
_MISCOUNTED = re.compile(r"^replace\b|\bduplicate key\b|\breturning\b", re.IGNORECASE)


def rows_written(
    statements: Sequence[StatementLineage], ran: Iterable[tuple[str, Sent]], dialect: str | None
) -> dict[Dataset, int]:
    """A driver's count is used only where the statement was sent alone: for several, drivers differ on whose it is."""
    counts: dict[str, list[Sent]] = defaultdict(list)
    for text, sent in ran:
        if sent.outcome in ("committed", "not known"):
            counts[likeness_of(text, dialect)].append(sent)
    if not counts:
        return {}

    writers: dict[Dataset, list[StatementLineage]] = defaultdict(list)
    for statement in (each for each in statements if not (each.within and each.kind == "update")):  # The same rows
        for output in statement.outputs:
            if output.lifecycle in {"DROP", "TRUNCATE", "OVERWRITE", "RENAME"}:
                writers[output.dataset].clear()
            if statement.kind in {"insert", "update", "merge", "copy"} or (statement.inputs and output.lifecycle):
                writers[output.dataset].append(statement)
    totals = {dataset: _total(found, counts, dialect) for dataset, found in writers.items() if found}
    return {dataset: total for dataset, total in totals.items() if total is not None}


def _total(writers: list[StatementLineage], counts: dict[str, list[Sent]], dialect: str | None) -> int | None:
    kinds = {"insert", "create", "copy"} if dialect in _COUNT_EVERY_LOAD else {"insert"}
    if len(writers) == 1:
        kinds.add("update")  # Beside another writer, it may count the same rows again.
    if any(writer.kind not in kinds or len(writer.outputs) != 1 or _makes_view(writer) for writer in writers):
        return None

    total = 0
    for text, times in Counter(likeness_of(writer.text, dialect) for writer in writers).items():
        runs = counts.get(text, [])
        if sum(sent.times for sent in runs) < times or any(sent.rows is None for sent in runs):
            return None
        total += sum(sent.rows or 0 for sent in runs)
    return None if any(_is_miscounted(writer.text, dialect) for writer in writers) else total


def _is_miscounted(text: str, dialect: str | None) -> bool:
    return bool(_MISCOUNTED.search(text) and _MISCOUNTED.search(keywords_in(text, dialect)))


def _makes_view(statement: StatementLineage) -> bool:
    return statement.outputs[0].dataset.kind == "view"
