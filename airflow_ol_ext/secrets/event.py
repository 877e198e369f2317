"""Which parts of an event are SQL, parameters, errors or names, and what is done to each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from airflow_ol_ext.secrets import MASK, scrub_sql, scrub_text, scrub_url, secrets_in_sql
from airflow_ol_ext.secrets.known_values import KnownValues, bound_values, masked_parameters
from airflow_ol_ext.secrets.lexer import syntax_for, tokens
from airflow_ol_ext.secrets.literals import quoted_spans
from airflow_ol_ext.secrets.names import Secrecy, could_be_secret, secrecy
from airflow_ol_ext.secrets.spans import Span, replace_spans

_SQL_KEYS = frozenset(
    ("query", "sql", "hql", "preoperator", "postoperator", "task", "check_statement", "partition_clause", "where")
)
_PARAMETER_KEYS = frozenset(("parameters", "query_params", "queryParameters", "rows"))
_ERROR_KEYS = frozenset(("message", "stackTrace", "errorMessage"))
# What holds the graph together. A parameter that happens to equal a table's name or the run's date must not erase it.
_AIRFLOW_NAME_KEYS = frozenset(("dag_id", "task_id", "run_id", "taskUuid", "uri", "_producer", "_schemaURL"))
_NAME_KEYS = _AIRFLOW_NAME_KEYS | {"namespace", "name", "field", "runId", "url"}
_FIXED_KEYS = frozenset(("producer", "schemaURL", "eventType", "type", "subtype", "lifecycleStateChange")) | frozenset(
    ("datasetType", "processingType", "integration", "jobType", "dialect", "programmingLanguage")
)
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.+Z-]*")
_DIALECTS = {"postgresql": "postgres", "mssql": "tsql"}


class EventScrubber:
    def __init__(self, event: dict[str, Any], mask_literals: bool) -> None:
        self._event = event
        self._mask_literals = mask_literals
        dialect = str(event.get("job", {}).get("facets", {}).get("sql", {}).get("dialect")).lower()
        self._dialect = _DIALECTS.get(dialect, dialect)
        self._known = KnownValues(self._secrets(event, "", in_airflow=False))

    def scrubbed(self) -> dict[str, Any]:
        event: dict[str, Any] = self._scrub(self._event, "", in_airflow=False)
        return event

    def _secrets(self, value: Any, key: str, in_airflow: bool) -> Iterator[str]:
        if in_airflow and key in _PARAMETER_KEYS:
            yield from bound_values(value)
        elif isinstance(value, dict):
            for name, item in value.items():
                yield from self._secrets(item, name, in_airflow or (key, name) == ("facets", "airflow"))
        elif isinstance(value, list):
            for item in value:
                yield from self._secrets(item, key, in_airflow)
        elif isinstance(value, str) and key in _SQL_KEYS:
            for secret in secrets_in_sql(value, dialect=self._dialect):
                yield from (secret, secret.replace("''", "'"))
                yield from re.findall(r"(?:^|;)\w+=([^;]+)", secret)  # The parts of Redshift's CREDENTIALS.
        elif _is_named_secret(key, value):
            yield value

    def _scrub(self, value: Any, key: str, in_airflow: bool) -> Any:
        if in_airflow and key in _PARAMETER_KEYS:
            return masked_parameters(value)
        if isinstance(value, list):
            return [self._scrub(item, key, in_airflow) for item in value]
        if isinstance(value, str):
            return self._scrub_string(value, key, in_airflow)
        if in_airflow and isinstance(value, (int, float)) and any(self._known.spans(str(value))):
            return MASK
        if not isinstance(value, dict):
            return value
        scrubbed = {
            name: self._scrub(item, name, in_airflow or (key, name) == ("facets", "airflow"))
            for name, item in value.items()
        }
        if key == "transformations" and isinstance(value.get("description"), str):
            scrubbed["description"] = self._scrub_sql(value["description"])
        if _is_named_secret(str(value.get("name") or value.get("key")), value.get("value")):
            scrubbed["value"] = MASK  # An environment variable, a tag or an execution parameter.
        return scrubbed

    def _scrub_string(self, text: str, key: str, in_airflow: bool) -> str:
        # The airflow facet holds users' own data, such as a run's conf, in which "name" is no dataset's.
        is_name = key in _AIRFLOW_NAME_KEYS if in_airflow else key in _NAME_KEYS or key in _FIXED_KEYS
        if is_name or _TIME.fullmatch(text):
            return scrub_url(text)
        if key in _SQL_KEYS:
            return self._scrub_sql(text)
        if _is_named_secret(key, text):
            return MASK
        text = scrub_text(self._known.hide(text))
        return replace_spans(text, quoted_spans(text)) if self._mask_literals and key in _ERROR_KEYS else text

    def _scrub_sql(self, sql: str) -> str:
        if sql.startswith(("['", '["')):  # The provider sends a list of statements as its repr.
            return MASK if self._mask_literals else scrub_text(self._known.hide(sql))
        if any(self._known.spans(sql)):
            sql = replace_spans(sql, self._known_in_literals(sql))
        return scrub_sql(sql, mask_literals=self._mask_literals, dialect=self._dialect)

    def _known_in_literals(self, sql: str) -> Iterator[Span]:
        """A value may have been written into the SQL too. A table or column of the same name is not that value."""
        for token in tokens(sql, syntax_for(sql, self._dialect)):
            if token.kind in ("string", "comment", "number"):
                mask = "0" if token.kind == "number" else MASK
                for start, end, _ in self._known.spans(token.text):
                    yield Span(token.start + start, token.start + end, mask)


def _is_named_secret(key: str, value: object) -> bool:
    if not isinstance(value, str) or not could_be_secret(value):
        return False
    return secrecy(key) is Secrecy.ALWAYS or key.lower().endswith(("token", "secret"))
