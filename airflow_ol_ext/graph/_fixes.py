"""The smallest change that would make a task's lineage known, for each reason why it is not."""

import re

from airflow_ol_ext.graph._model import NARROW, Hidden

UNREAD = ("catalog", "triggers")
"""Those that end when the database's definitions have been read."""
UNSEEN = ("program", "container", "process", "driver", "limit", "code", "value", "import", *UNREAD, *NARROW)
"""The causes that `olExtTask.unseen` gives."""

_DECLARE = "declare its inlets and outlets, or mark it with touches_no_data()"
_COPIES = "declare which columns it copies, with lineage.copies()"

FIXES = {
    "program": _DECLARE,
    "container": _DECLARE,
    "process": "give it Python 3.10 or later, or declare its inlets and outlets",
    "driver": _DECLARE,
    "file": _DECLARE,
    "http": _DECLARE,
    "limit": "bind values as parameters, so that its statements repeat, or split the task",
    "code": f"give the scan --history, or {_DECLARE}",
    "value": "give the scan --variables, --connections or --history",
    "connection": "give the scan --connections, or their one server's URI as --default-connection-type",
    "import": "mend the file, or give the scan --stub-missing or --variables",
    "catalog": "let its database user read the definitions, give [ol_ext] deadline more time, or run catalog",
    "triggers": "GRANT TRIGGER on its tables to the user itself, not to a role, or run catalog as a user who has it",
    "extraction_error": "mend what the error names",
    "idle_job": "run it once",
    "no_events": "turn OpenLineage on for it",
    "no_success": "let one run succeed",
    "producer": "have the program that it runs report column lineage",
    "stock": "list AutoExtractor in [openlineage] extractors",
    "not_watched": "turn on [ol_ext] capture, in a release that has it",
    "python": _COPIES,
    "xcom": _COPIES,
    "no_inputs": "declare where its values come from, with lineage.copies()",
    "no_outputs": "declare which columns it reads, with lineage.reads()",
    "no_column_lineage": _COPIES,
    "unmapped_input": _COPIES,
    "untyped": _COPIES,
}

_BY_PROGRAM = (
    (r"\bran dbt-ol\b", "have dbt-ol send its events to where Airflow's go"),
    (r"\bdbt\b", "run dbt-ol in place of dbt"),
    (r"(?i)\b(?:py)?spark", "add OpenLineage's listener to spark.extraListeners"),
)


def fix_of(part: Hidden) -> str:
    known = _BY_PROGRAM if part.cause in ("program", "container") else ()
    return next((fix for name, fix in known if re.search(name, part.message)), FIXES.get(part.cause, _DECLARE))
