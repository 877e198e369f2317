"""Which parts of an event are SQL, parameters, errors or names, and what is done to each."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from airflow_ol_ext._producer import READS_FACET, TASK_FACET, WRITES_FACET
from airflow_ol_ext.secrets import MASK, scrub_sql, scrub_text, scrub_url, secrets_in_sql
from airflow_ol_ext.secrets.known_values import KnownValues, bound_values, masked_parameters
from airflow_ol_ext.secrets.lexer import syntax_for, tokens
from airflow_ol_ext.secrets.literals import quoted_spans
from airflow_ol_ext.secrets.names import Secrecy, could_be_secret, secrecy
from airflow_ol_ext.secrets.spans import Span, replace_spans

CUT_MARK = "\n-- The rest is left out, to keep the event under [ol_ext] max_event_bytes."

_SQL_KEYS = frozenset(
    {"query", "sql", "hql", "preoperator", "postoperator", "task", "check_statement", "partition_clause", "where"}
    | {"min_threshold", "max_threshold"}
)
_PARAMETER_KEYS = frozenset(("parameters", "query_params", "queryParameters", "rows"))
_ERROR_KEYS = frozenset(("message", "stackTrace", "errorMessage"))
# These hold an operator's attributes and users' own data, such as a run's conf, in which "name" is no dataset's.
_OPERATOR_FACETS = frozenset(("airflow", "unknownSourceAttribute"))
# What holds the graph together. A parameter that happens to equal a table's name or the run's date must not erase it.
_OPERATOR_NAME_KEYS = frozenset(("dag_id", "task_id", "run_id", "taskUuid", "uri", "_producer", "_schemaURL"))
_NAME_KEYS = _OPERATOR_NAME_KEYS | {"namespace", "name", "runId", "url", "path", "database", "schemas", "producer"}
_NAME_KEYS |= {"schemaURL", "eventType", "type", "subtype", "lifecycleStateChange", "datasetType", "processingType"}
_NAME_KEYS |= {"integration", "jobType", "dialect", "programmingLanguage", "transformationType", "format"}
_NAME_KEYS |= {"subType", "parts", "kind"}
_STEP_FACETS = (READS_FACET, WRITES_FACET)
# In our own facets, these hold our own words.
_OWN_WORDS = frozenset(("_producer", "_schemaURL", "does", "clears", "code", "scope", "trimmed", "definition"))
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.+Z-]*")
_PLAIN_WORD = re.compile(r"[A-Za-z_-]{1,12}")
_DIALECTS = {"postgresql": "postgres", "mssql": "tsql"}


class Policy(NamedTuple):
    mask_literals: bool = False
    hide_sql: bool = False
    longest_sql: int | None = None
    """More is cut off unread."""
    masked: Collection[str] = ()
    """What Airflow hides in logs, wherever it stands."""
    is_sensitive: Callable[[str], bool] = lambda key: False
    """Whether Airflow hides all that is under a key."""


class EventScrubber:
    """Takes an event, or any other plain JSON with the same keys."""

    _known: KnownValues
    _scrub_string: Callable[[str, str, bool], str]
    _masked: Callable[[str], str]
    _masked_in_names: Callable[[str], str]

    def __init__(
        self, event: Any, policy: Policy, known: Iterable[str] = (), earlier: "EventScrubber | None" = None
    ) -> None:
        """``known`` are secrets that the event itself may not show to be so. `found` has those that it does.

        What ``earlier`` worked out is used again, unless there is more to hide by now.
        """
        self._event = event
        self._policy = policy
        sql_facet = event.get("job", {}).get("facets", {}).get("sql") or event
        dialect = str(sql_facet.get("dialect")).lower()
        self._dialect = _DIALECTS.get(dialect, dialect)
        self._is_sensitive = policy.is_sensitive
        self._result: dict[str, Any] = {}
        before = earlier._result if earlier else {}
        self._done = {side: before[side] for side in ("inputs", "outputs") if before.get(side, ()) == event.get(side)}
        self.found = set(self._secrets(self._rest(), "", in_operator=False))
        self._terms: tuple[Policy, str, set[str]] = policy, self._dialect, {*known, *self.found, *policy.masked}
        if earlier and earlier._terms == self._terms:
            self._known, self._scrub_string = earlier._known, earlier._scrub_string
            self._masked, self._masked_in_names = earlier._masked, earlier._masked_in_names
        else:
            self._done = {}
            self._known, self._scrub_string = KnownValues(self._terms[2]), cache(self._uncached_string)
            self._masked = _any_of(policy.masked)
            # Where the password is "postgres" or "airflow", a name that holds that word is not the password.
            self._masked_in_names = _any_of([value for value in policy.masked if not _PLAIN_WORD.fullmatch(value)])

    def scrubbed(self, only_key: str | None = None) -> Any:
        if only_key:
            return self._scrub(self._event[only_key], only_key, in_operator=False)
        self._result = self._scrub(self._rest(), "", in_operator=False) | self._done
        return self._result

    def _rest(self) -> dict[str, Any]:
        return {key: value for key, value in self._event.items() if key not in self._done}

    def _secrets(self, value: Any, key: str, in_operator: bool) -> Iterator[str]:
        if in_operator and key in _PARAMETER_KEYS:
            yield from bound_values(value)
        elif isinstance(value, dict) and key not in ("columnLineage", "schema", *_STEP_FACETS):
            for name, item in value.items():
                yield from self._secrets(item, name, in_operator or (key == "facets" and name in _OPERATOR_FACETS))
        elif isinstance(value, list):
            for item in value:
                yield from self._secrets(item, key, in_operator)
        elif isinstance(value, str) and key in _SQL_KEYS:
            for secret in secrets_in_sql(value[: self._policy.longest_sql], dialect=self._dialect):
                yield from (secret, secret.replace("''", "'"))
                yield from re.findall(r"(?:^|;)\w+=([^;]+)", secret)  # The parts of Redshift's CREDENTIALS.
        elif _is_named_secret(key, value):
            yield value

    def _scrub(self, value: Any, key: str, in_operator: bool) -> Any:
        if isinstance(value, str):
            return self._scrub_string(value, key, in_operator)
        if in_operator and key in _PARAMETER_KEYS:
            return masked_parameters(value)
        if self._is_sensitive(key) and not _is_facet(value):
            return _without_strings(value)
        if isinstance(value, list):
            if key == "fields" and not in_operator:
                return [self._scrub_column(item) for item in value]
            return [self._scrub(item, key, in_operator) for item in value]
        if isinstance(value, dict):
            return self._scrub_object(value, key, in_operator)
        return MASK if in_operator and isinstance(value, (int, float)) and any(self._known.spans(str(value))) else value

    def _scrub_object(self, value: dict[str, Any], key: str, in_operator: bool) -> Any:
        if key in (TASK_FACET, *_STEP_FACETS) and not in_operator:
            return self._scrub_own(value, "", of_columns=key != TASK_FACET)
        if key == "fields" and not in_operator:  # Of column lineage, where the keys are columns.
            return {
                self._scrub_string(name, "field", False): self._scrub(item, "", False) for name, item in value.items()
            }
        scrubbed = {
            name: self._scrub_string(item, name, in_operator)
            if type(item) is str
            else self._scrub(item, name, in_operator or (key == "facets" and name in _OPERATOR_FACETS))
            for name, item in value.items()
        }
        if key == "job" and not in_operator:
            scrubbed |= {name: scrub_url(value[name]) for name in ("namespace", "name") if name in value}
        elif key == "transformations" and isinstance(text := value.get("description"), str):
            scrubbed["description"] = self._scrub_string(text, "expression", False)
        elif value.get("contentType") == "sql" and isinstance(value.get("content"), str):  # A check's result.
            scrubbed["content"] = self._scrub_sql(value["content"])
        elif "value" in value and isinstance(name := value.get("name") or value.get("key"), str):
            is_secret = _is_named_secret(name, value["value"]) or (in_operator and self._is_sensitive(name))
            scrubbed["value"] = MASK if is_secret else scrubbed["value"]  # An environment variable, or a tag.
        return scrubbed

    def _scrub_own(self, value: Any, key: str, *, of_columns: bool) -> Any:
        if isinstance(value, dict):
            return {name: self._scrub_own(item, name, of_columns=of_columns) for name, item in value.items()}
        if isinstance(value, list):
            return [self._scrub_own(item, key, of_columns=of_columns) for item in value]
        if isinstance(value, str) and key not in _OWN_WORDS:
            return self._scrub_string(value, "field" if of_columns else key, False)
        return value

    def _scrub_column(self, column: Any) -> Any:
        scrubbed = self._scrub(column, "", False)
        if isinstance(column, dict) and isinstance(column.get("name"), str):
            scrubbed["name"] = self._scrub_string(column["name"], "field", False)
        return scrubbed

    def _uncached_string(self, text: str, key: str, in_operator: bool) -> str:
        if in_operator and key in _PARAMETER_KEYS:
            return str(masked_parameters(text))
        if self._is_sensitive(key):
            return MASK
        if key == "field" and not in_operator:  # MySQL and SQLite name a column after the literal that fills it.
            return MASK if text.strip("'\"") in self._policy.masked else scrub_text(self._masked_in_names(text))
        if key in (_OPERATOR_NAME_KEYS if in_operator else _NAME_KEYS) or _TIME.fullmatch(text):
            return scrub_url(self._masked_in_names(text))
        if key in _SQL_KEYS:
            return self._scrub_sql(text)
        if key == "expression":  # Spark describes an edge by its SQL; we do so in words, and by its line.
            sql, line, number = text.partition(" (line ")
            return self._scrub_sql(sql, is_text=False) + line + (number if re.fullmatch(r"[\w, ]*\)", number) else "")
        if _is_named_secret(key, text) or (key == "sourceCode" and self._policy.mask_literals):
            return MASK
        text = scrub_text(self._known.hide(self._masked(text)))
        return replace_spans(text, quoted_spans(text)) if self._policy.mask_literals and key in _ERROR_KEYS else text

    def _scrub_sql(self, sql: str, *, is_text: bool = True) -> str:
        policy = self._policy
        is_repr = sql.startswith(("['", '["'))  # The provider sends a list of statements as its repr.
        if (policy.hide_sql and is_text) or (policy.mask_literals and is_repr):
            return MASK
        sql = self._masked(sql)
        if is_repr:
            return scrub_text(self._known.hide(sql))
        if policy.longest_sql is not None and len(sql) > policy.longest_sql:
            return self._scrub_sql(cut(sql, policy.longest_sql).removesuffix(CUT_MARK)) + CUT_MARK
        if any(self._known.spans(sql)):
            sql = replace_spans(sql, self._known_in_literals(sql))
        mark = CUT_MARK if sql.endswith(CUT_MARK) else ""  # It may stand inside a string that was cut open.
        return scrub_sql(sql.removesuffix(mark), mask_literals=policy.mask_literals, dialect=self._dialect) + mark

    def _known_in_literals(self, sql: str) -> Iterator[Span]:
        """A value may have been written into the SQL too. A table or column of the same name is not that value."""
        for token in tokens(sql, syntax_for(sql, self._dialect)):
            if token.kind in ("string", "comment", "number"):
                mask = "0" if token.kind == "number" else MASK
                for start, end, _ in self._known.spans(token.text):
                    yield Span(token.start + start, token.start + end, mask)


def cut(sql: str, length: int) -> str:
    """Between two words, as the last one may be the start of a secret that is no longer recognisable."""
    start = sql.removesuffix(CUT_MARK)[:length]
    return start[: max(start.rfind(" "), start.rfind("\n"), 0)] + CUT_MARK


def _any_of(values: Collection[str]) -> Callable[[str], str]:
    if not values:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))))
    return lambda text: replace_spans(text, (Span(*found.span()) for found in pattern.finditer(text)))


def _is_facet(value: object) -> bool:
    return isinstance(value, dict) and "_schemaURL" in value


def _without_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_strings(item) for item in value]
    return MASK if isinstance(value, str) else value


def _is_named_secret(key: str, value: object) -> bool:
    return isinstance(value, str) and _names_a_secret(key) and could_be_secret(value)


@lru_cache(maxsize=4096)
def _names_a_secret(key: str) -> bool:
    return secrecy(key) is Secrecy.ALWAYS or key.lower().endswith(("token", "secret"))
