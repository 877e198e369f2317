"""dbt models, with a stand-in for Cosmos's operator that keeps and reports events as the real one does."""

from types import SimpleNamespace

from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import column_lineage_dataset as untyped
from openlineage.client.facet_v2 import schema_dataset, sql_job

from tests.python_tasks.running import direct_edges, last_event
from tests.support.events import dataset, errors, event_at, names, reads, sources, writes

NAMESPACE = "snowflake://acme"


def cosmos_task(sql, inputs=("db.raw.orders",), facets=None, file="models/m.sql"):
    from airflow.models import BaseOperator
    from airflow.providers.openlineage.extractors import OperatorLineage

    class DbtLocalBaseOperator(BaseOperator):
        def get_openlineage_facets_on_complete(self, task_instance):
            [built] = self.openlineage_events_completes
            return OperatorLineage(inputs=built.inputs, outputs=built.outputs, job_facets={"sql": text})

    text = sql_job.SQLJobFacet(query=sql)
    task = DbtLocalBaseOperator(task_id="model")
    task.openlineage_events_completes = [
        SimpleNamespace(
            job=SimpleNamespace(facets={"sql": text, "dbt_node": SimpleNamespace(original_file_path=file)}),
            inputs=[Dataset(NAMESPACE, name) for name in inputs],
            outputs=[Dataset(NAMESPACE, "db.mart.m", facets=facets or {})],
        )
    ]
    return task


def cosmoss_edge(column, source):
    fields = {column: untyped.Fields(inputFields=[untyped.InputField(NAMESPACE, source, column)])}
    return {"columnLineage": untyped.ColumnLineageDatasetFacet(fields=fields)}


def test_names_keep_cosmoss_letter_case_and_columns_that_of_its_schema():
    documented = {"schema": schema_dataset.SchemaDatasetFacet([schema_dataset.SchemaDatasetFacetFields("total")])}
    event = last_event(task=cosmos_task("select sum(price) as total from db.raw.orders", facets=documented))
    assert (names(event["inputs"]), names(event["outputs"])) == (["db.raw.orders"], ["db.mart.m"])
    assert sources(event["outputs"][0], "total") == {"orders.PRICE AGGREGATION"}


def test_a_table_that_cosmos_does_not_report_is_named_and_has_no_edges():
    event = last_event(task=cosmos_task("select o.id, x.note from db.raw.orders o, db.raw.extra x"))
    assert (direct_edges(event), names(event["inputs"])) == ({"m.ID <- orders.ID"}, ["db.raw.orders"])
    assert "reads DB.RAW.EXTRA, which Cosmos does not report" in errors(event)[0]


def test_a_seed_that_cosmos_names_only_in_its_edges_becomes_an_input():
    task = cosmos_task("select id from db.raw.seed", inputs=(), facets=cosmoss_edge("id", "db.raw.seed"))
    assert direct_edges(last_event(task=task)) == {"m.ID <- seed.ID"}


def test_cosmoss_edges_stay_where_ours_would_say_less():
    both = ("db.raw.orders", "db.raw.users")
    task = cosmos_task("select id from db.raw.orders, db.raw.users", both, cosmoss_edge("id", "db.raw.orders"))
    event = event_at("complete", task)
    assert list(dataset(event["outputs"], "m")["facets"]["columnLineage"]["fields"]) == ["id"]
    assert errors(event) == ["db.mart.m keeps Cosmos's own column lineage: the source of id is not certain"]


def test_sql_that_cannot_be_read_keeps_the_datasets():
    event = last_event(task=cosmos_task("select from from ("))
    assert (names(event["outputs"]), len(errors(event))) == (["db.mart.m"], 1)


def test_a_python_model_is_left_as_it_is():
    event = last_event(task=cosmos_task("def model(dbt, session): ...", file="models/m.py"))
    assert (names(event["outputs"]), errors(event)) == (["db.mart.m"], [])


def test_a_model_is_a_step_in_the_spelling_of_its_schema():
    documented = {"schema": schema_dataset.SchemaDatasetFacet([schema_dataset.SchemaDatasetFacetFields("total")])}
    event = last_event(task=cosmos_task("select sum(price) as total from db.raw.orders", facets=documented))
    assert reads(event, "orders") == [{"step": 0, "named": ["PRICE"]}]
    assert writes(event, "m") == [{"step": 0, "does": "insert", "columns": ["total"]}]
