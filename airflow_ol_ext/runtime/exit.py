"""The one exit for all that is said of a task: drop, rewrite, scrub, trim.

An extractor's answer passes it, since anyone may call an extractor. The whole event passes it again as it is sent, with
what the provider has added by then, and so does each child event. A fault in here is raised: `entry` then sends less.
"""

import re
from typing import Any
from urllib.parse import quote, unquote

from airflow.providers.openlineage.extractors.base import OperatorLineage

from airflow_ol_ext import settings
from airflow_ol_ext._producer import PRODUCER, UNKNOWN_TYPE
from airflow_ol_ext.compat import hook_lineage, masking
from airflow_ol_ext.compat.task_events import Lineage
from airflow_ol_ext.databases.names import has_missing_part
from airflow_ol_ext.operators.registry import is_dry_run
from airflow_ol_ext.protocol.typed import typed_event
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.runtime.trimming import datasets_of, trim
from airflow_ol_ext.secrets.event import EventScrubber, Policy
from airflow_ol_ext.secrets.known_values import bound_values

_FACET_MAPS = ("facets", "inputFacets", "outputFacets")
_CHECKING_COPY = re.compile(r"(?i)\s*COPY\s(?=[^;]*(?:VALIDATION_MODE\s*=|FILEFORMAT\s*=\s*\w+\s+VALIDATE))[^;]*[;\s]*")

_SOURCE = re.compile(r"([^:/]*):?/{0,2}(\[[\da-f:.]+])?([^/]*?)(:\d+)?(/.*)?", re.DOTALL)


class Exit:
    def __init__(self, operator: Any) -> None:
        self.operator = operator
        self.datasets: list[tuple[str, str]] = []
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
        policy = Policy(self._policy.mask_literals, longest_sql=self._most_bytes if only else None)
        return self._scrubber(plain, policy).scrubbed(only)

    def _read_settings(self) -> None:
        self._rules = settings.drop_datasets(), settings.rewrite_namespaces(), settings.rewrite_names()
        self._disabled = settings.disabled_facets()
        self._most_bytes = settings.max_event_bytes()
        self._policy = Policy(settings.mask_literals(), hide_sql="sql" in self._disabled, longest_sql=self._most_bytes)

    def _passed(self, event: dict[str, Any], new_names: set[tuple[str, str]], parameters: object = None) -> Any:
        names = ((each.get("namespace", ""), each.get("name", "")) for each in datasets_of(event))
        if any(self._rules) or any(has_missing_part(*name) for name in names):
            from airflow_ol_ext.runtime.renaming import NameRules

            event = NameRules(*self._rules, given=new_names, known=self.datasets, unknown=set()).apply(event)
        event = self._scrubber(event, self._policy, parameters).scrubbed()
        for dataset in datasets_of(event):
            repair_facets(dataset.get("facets", {}))
        for owner in (event["job"], *datasets_of(event)) if self._disabled else ():
            for key in owner.keys() & _FACET_MAPS:
                owner[key] = {name: facet for name, facet in owner[key].items() if name not in self._disabled}
        trim(event, self._most_bytes)
        return event

    def _scrubber(self, plain: dict[str, Any], policy: Policy, parameters: object = None) -> EventScrubber:
        policy = policy._replace(masked=masking.masked_values(), is_sensitive=masking.is_sensitive)
        bound = wire_form([vars(self.operator).get("parameters"), parameters])
        scrubber = self._last = EventScrubber(plain, policy, [*self._secrets, *bound_values(bound)], self._last)
        self._secrets |= scrubber.found
        return scrubber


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
