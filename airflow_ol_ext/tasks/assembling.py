"""A finished flow as the provider's ``OperatorLineage``, under the platform team's settings."""

from __future__ import annotations

from typing import Any

import attrs
from airflow.providers.openlineage.extractors.base import OperatorLineage
from openlineage.client.facet_v2 import extraction_error_run

from airflow_ol_ext import settings
from airflow_ol_ext.compat.moments import Lineage
from airflow_ol_ext.datasets.facets import DatasetBuilder
from airflow_ol_ext.datasets.flow import Flow
from airflow_ol_ext.datasets.renaming import NameRules
from airflow_ol_ext.tasks import problems, sql_text
from airflow_ol_ext.tasks.size_budget import copies_fit, room_for_sql

_LONGEST_QUOTED_SQL = 10_000


def assemble(flow: Flow) -> Lineage:
    flow = _name_rules().apply(flow)
    disabled = settings.disabled_facets()
    builder = DatasetBuilder(disabled, with_copies=settings.copy_dataset_edges() and copies_fit(flow))
    dialect = _only_dialect(flow)

    job_facets = dict(flow.job_facets)
    given_sql = job_facets.pop("sql", None)
    texts = flow.sql or ([given_sql.query] if given_sql else [])
    if texts and "sql" not in disabled:
        job_facets["sql"] = sql_text.sql_facet(texts, dialect, room_for_sql(flow))

    return OperatorLineage(
        inputs=[builder.input(node) for node in flow.inputs.values()],
        outputs=[builder.output(node) for node in flow.outputs.values()],
        run_facets=_with_scrubbed_errors(flow.run_facets, dialect),
        job_facets=job_facets,
    )


def keeps_datasets(flow: Flow) -> bool:
    rules = _name_rules()
    return any(rules.new_name(node.name) for node in flow.nodes())


def scrub_checks(lineage: Lineage, flow: Flow) -> None:
    """The provider's check results quote their SQL."""
    checks = list(getattr(lineage.run_facets.get("test"), "tests", ()))
    for dataset in (*lineage.inputs, *lineage.outputs):
        checks += getattr((dataset.facets or {}).get("dataQualityAssertions"), "assertions", ())
    for check in checks:
        if getattr(check, "contentType", None) == "sql" and check.content:
            check.content = sql_text.shown(check.content, _only_dialect(flow))


def _only_dialect(flow: Flow) -> str | None:
    return next(iter(flow.dialects)) if len(flow.dialects) == 1 else None


def _name_rules() -> NameRules:
    return NameRules(settings.drop_datasets(), settings.rewrite_namespaces(), settings.rewrite_names())


def _with_scrubbed_errors(run_facets: dict[str, Any], dialect: str | None) -> dict[str, Any]:
    """The provider's parser quotes the statement that it could not read."""
    facet = run_facets.get(problems.FACET_NAME)
    if not isinstance(facet, extraction_error_run.ExtractionErrorRunFacet):
        return dict(run_facets)
    errors = [
        attrs.evolve(
            error,
            errorMessage=sql_text.shown(error.errorMessage, dialect),
            task=error.task and sql_text.shown(error.task[:_LONGEST_QUOTED_SQL], dialect),
        )
        for error in facet.errors
    ]
    return run_facets | {problems.FACET_NAME: attrs.evolve(facet, errors=errors)}
