"""The one exit for all that is said of a task: drop, rewrite, scrub, trim.

An extractor's answer passes it, since anyone may call an extractor. The whole event passes it again as it is sent, with
what the provider has added by then, and so does each child event. A fault in here is raised: `entry` then sends less.
"""

import re
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import quote, unquote

import attrs
from airflow.providers.openlineage.extractors.base import OperatorLineage
from openlineage.client.facet_v2 import RunFacet

from airflow_ol_ext import settings
from airflow_ol_ext._producer import PRODUCER, READS_FACET, TASK_FACET, UNKNOWN_TYPE, WRITES_FACET, own_facet
from airflow_ol_ext.capture import journal, xcoms
from airflow_ol_ext.compat import hook_lineage, masking
from airflow_ol_ext.compat.task_events import Lineage
from airflow_ol_ext.databases.names import has_missing_part
from airflow_ol_ext.operators.registry import is_dry_run
from airflow_ol_ext.protocol.typed import facet_map, typed_event
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.runtime.code_hash import code_hash
from airflow_ol_ext.runtime.trimming import (
    add_unseen,
    datasets_of,
    leave_out_sql,
    shed_steps,
    steps_facet,
    task_facet,
    trim,
    unseen_in,
)
from airflow_ol_ext.secrets import MASK
from airflow_ol_ext.secrets.event import CUT_MARK, EventScrubber, Policy
from airflow_ol_ext.secrets.known_values import bound_values

_LONGEST_HASHED = 200_000
_FACET_MAPS = ("facets", "inputFacets", "outputFacets")
_CHECKING_COPY = re.compile(r"(?i)\s*COPY\s(?=[^;]*(?:VALIDATION_MODE\s*=|FILEFORMAT\s*=\s*\w+\s+VALIDATE))[^;]*[;\s]*")

_SOURCE = re.compile(r"([^:/]*):?/{0,2}(\[[\da-f:.]+])?([^/]*?)(:\d+)?(/.*)?", re.DOTALL)


class Exit:
    def __init__(self, operator: Any) -> None:
        self.operator = operator
        self.datasets: list[tuple[str, str]] = []
        self.is_provisional = False
        """Whether only the task's last event will say all that it does."""
        self.afterwards: Callable[[], None] | None = None
        """Sends what follows the task's own event."""
        self._secrets: set[str] = set()
        """Those that were taken out so far. An error message may still repeat one."""
        self._new_names: set[tuple[str, str]] = set()
        """Those that the rules gave in this event's answer, and that they must not be applied to again."""
        self._last: EventScrubber | None = None
        self._read_settings()

    def answer(self, lineage: Lineage) -> Lineage:
        self._read_settings()
        parts = {"inputs": lineage.inputs, "outputs": lineage.outputs}
        given = wire_form(parts | {"run": {"facets": lineage.run_facets}, "job": {"facets": lineage.job_facets}})
        if (safe := self._passed(given, self._new_names)) == given:
            return lineage
        event = typed_event(safe)
        return OperatorLineage(event.inputs, event.outputs, event.run.facets, event.job.facets)

    def event(self, event: Any) -> Any:
        if getattr((event.job.facets or {}).get("jobType"), "jobType", None) == "TASK":
            event = self._with_code(event)
        given = wire_form(event)
        if given["job"].get("facets", {}).get("jobType", {}).get("jobType") == "QUERY":
            # A warehouse reports a query with its values filled in.
            query_id = given["run"].get("facets", {}).get("externalQuery", {}).get("externalQueryId")
            sql = given["job"]["facets"].get("sql", {}).get("query", "")
            honest = given | {"outputs": []} if is_dry_run(self.operator) or _CHECKING_COPY.fullmatch(sql) else given
            safe = self._passed(honest, set(), query_id and hook_lineage.parameters_of(query_id))
        else:
            safe, self._new_names = self._passed(given, self._new_names), set()
        return event if safe == given else typed_event(safe)

    def scrubbed(self, plain: dict[str, Any], *, only: str | None = None) -> Any:
        """For what goes to a file or the log: all of it, or what is under one key. Keys say what each text is."""
        policy = Policy(self._policy.mask_literals, longest_sql=self.most_bytes if only else None)
        return self._scrubber(plain, policy).scrubbed(only)

    def passed(self, event: dict[str, Any]) -> dict[str, Any]:
        """For an event that is put together from answers, which have been renamed already."""
        names = (*datasets_of(event), *unseen_in(event), *task_facet(event).get("undone", ()))
        given = {(each.get("namespace", ""), each.get("name", "")) for each in names}
        return dict(self._passed(event, {name for name in given if not has_missing_part(*name)}))

    def first_pass(self, event: dict[str, Any]) -> dict[str, Any]:
        """For an event whose names are still those of the database."""
        return dict(self._passed(event, set()))

    def name_of(self, namespace: str, name: str) -> tuple[str, str] | None:
        """As a dataset's would leave. None if it would not."""
        passed = self._passed({"inputs": [{"namespace": namespace, "name": name}], "run": {}, "job": {}}, set())
        return next(((each["namespace"], each["name"]) for each in passed["inputs"]), None)

    def code(self, steady: Callable[[str], str] = str) -> str | None:
        # No value of this run's is hidden, or the next run would have another hash.
        policy = Policy(self._policy.mask_literals, longest_sql=_LONGEST_HASHED, is_sensitive=masking.is_sensitive)
        secrets = masking.masked_values()
        return code_hash(self.operator, lambda plain: EventScrubber(plain, policy).scrubbed(), secrets, steady)

    def _with_code(self, event: Any) -> Any:
        notes = journal.of(self.operator)
        said: dict[str, object] = {
            "code": self.code(),
            "provisional": self.is_provisional and wire_form(event.eventType) == "START",
        }
        said |= {"pushed": notes.has_pushed, "pulled": xcoms.pulled_by(notes)} if notes else {}
        known = {key: value for key, value in said.items() if value}
        known |= {"watched": notes.is_reported_whole} if notes and notes.libraries else {}
        if not known:
            return event
        facets = event.run.facets or {}
        ours = own_facet(TASK_FACET) | (wire_form(facets.get(TASK_FACET)) or {}) | known
        run = attrs.evolve(event.run, facets=facets | facet_map(RunFacet, {TASK_FACET: ours}))
        return attrs.evolve(event, run=run)

    def _read_settings(self) -> None:
        self._rules = settings.drop_datasets(), settings.rewrite_namespaces(), settings.rewrite_names()
        self._disabled = settings.disabled_facets()
        self.most_bytes = settings.max_event_bytes()
        self._policy = Policy(settings.mask_literals(), hide_sql="sql" in self._disabled, longest_sql=self.most_bytes)

    def _passed(self, event: dict[str, Any], new_names: set[tuple[str, str]], parameters: object = None) -> Any:
        names = ((each.get("namespace", ""), each.get("name", "")) for each in datasets_of(event))
        if any(self._rules) or any(has_missing_part(*name) for name in names):
            from airflow_ol_ext.runtime.renaming import NameRules

            event = NameRules(*self._rules, given=new_names, known=self.datasets, unknown=set()).apply(event)
        event = self._scrubber(event, self._policy, parameters).scrubbed()
        for dataset in datasets_of(event):
            repair_facets(dataset.get("facets", {}))
        for entry in unseen_in(event):
            # A mask that is not a whole literal may stand for a table's name.
            if MASK in entry.get("sql", "").replace(f"'{MASK}'", "") or entry.get("sql", "").endswith(CUT_MARK):
                leave_out_sql(entry)
        if self._disabled:
            _leave_out(self._disabled, event)
        trim(event, self.most_bytes)
        return event

    def _scrubber(self, plain: dict[str, Any], policy: Policy, parameters: object = None) -> EventScrubber:
        policy = policy._replace(masked=masking.masked_values(), is_sensitive=masking.is_sensitive)
        bound = wire_form([vars(self.operator).get("parameters"), parameters])
        scrubber = self._last = EventScrubber(plain, policy, [*self._secrets, *bound_values(bound)], self._last)
        self._secrets |= scrubber.found
        return scrubber


def _leave_out(disabled: Collection[str], event: dict[str, Any]) -> None:
    """What is left must not claim to be the whole."""
    if not {READS_FACET, WRITES_FACET}.isdisjoint(disabled):
        shed_steps(event)
    if "columnLineage" in disabled and any("columnLineage" in each.get("facets", ()) for each in datasets_of(event)):
        add_unseen(event, "[ol_ext] disabled_facets has columnLineage", scope="datasets")
    for dataset in datasets_of(event) if "schema" in disabled else ():
        steps_facet(dataset).pop("allColumns", None)
    for owner in (event["job"], *datasets_of(event)):
        for key in owner.keys() & _FACET_MAPS:
            owner[key] = {name: facet for name, facet in owner[key].items() if name not in disabled}


def repair_facets(facets: dict[str, Any]) -> None:
    """Mends what a backend would refuse or mishandle in a dataset's facets."""
    _give_types(facets.get("schema", {}))
    source = facets.get("dataSource", {})
    if source.get("_producer") == PRODUCER and (found := _SOURCE.fullmatch(unquote(source.get("uri", "")))):
        scheme, address, host, port, path = found.groups("")
        scheme = re.sub(r"[^a-zA-Z\d+.]", "-", scheme)
        source["uri"] = f"{scheme}://{address}{quote(host)}{port}{quote(path, safe='/:@*')}"


def _give_types(owner: dict[str, Any]) -> None:
    """Marquez keys a field by its name and type, and adds a row on every event for one with no type."""
    for field in (each for each in owner.get("fields", ()) if isinstance(each, dict)):
        field["type"] = field.get("type") or UNKNOWN_TYPE
        _give_types(field)
