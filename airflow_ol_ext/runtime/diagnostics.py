"""What an extraction leaves beside its lineage: its problems, in the log and as a facet, and dumps of its SQL."""

import hashlib
import json
import logging
import os
from pathlib import Path
from typing import Any

from openlineage.client.facet_v2 import extraction_error_run

from airflow_ol_ext import settings
from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.lineage.graph import TaskGraph
from airflow_ol_ext.runtime.exit import Exit

log = logging.getLogger("airflow_ol_ext")

_MOST_IN_EVENT = 50
_MOST_IN_LOG = 5
_LONGEST_MESSAGE = 500


def announce_problems(graph: TaskGraph, way_out: Exit, earlier: Any) -> Any:
    """Log one warning, and return the facet. ``earlier`` is the provider's own, whose errors stay."""
    distinct = list(dict.fromkeys((problem.message, problem.statement) for problem in graph.problems))
    # Scrubbed before they are cut, or half a secret would no longer be recognised. The SQL shows which to look for.
    texts = {"message": [message for message, _ in distinct[:_MOST_IN_EVENT]], "sql": graph.sql}
    messages = [_on_one_line(message) for message in way_out.scrubbed(texts, only="message")]
    shown = messages[:_MOST_IN_LOG] + _rest(len(distinct) - _MOST_IN_LOG)
    log.warning("The lineage of task %s is incomplete: %s", way_out.operator.task_id, "; ".join(shown))
    pairs = zip(messages, distinct, strict=False)
    errors = [extraction_error_run.Error(message, taskNumber=statement) for message, (_, statement) in pairs]
    errors += map(extraction_error_run.Error, _rest(len(distinct) - _MOST_IN_EVENT))
    total = max(graph.statement_count, 1)
    failed = min(total, len({statement for _, statement in distinct}))
    return extraction_error_run.ExtractionErrorRunFacet(
        total, failed, errors + list(getattr(earlier, "errors", ())), producer=PRODUCER
    )


def save_dump(dump: dict[str, Any], way_out: Exit) -> None:
    content = json.dumps(way_out.scrubbed(dump), indent=1).encode()
    # Named for its content, so that a task which runs every minute leaves one file for each type of event.
    path = Path(settings.dump_folder()).expanduser() / f"sql-{hashlib.sha256(content).hexdigest()[:16]}.json"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    log.info("Replay this task's SQL with: airflow-ol-ext sql %s", path)


def _rest(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []


def _on_one_line(message: str) -> str:
    text = " ".join(message.split())
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."
