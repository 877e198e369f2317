"""The provider's datasets, laid over ours."""

import pytest
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import column_lineage_dataset

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.lineage.graph import TaskGraph
from airflow_ol_ext.lineage.merge import adopt

ORDERS = DatasetName("postgres://db:5432", "shop.public.orders")


def test_a_dataset_with_no_namespace_gives_way_to_ours_for_that_end_only():
    graph = TaskGraph()
    graph.writes(ORDERS)
    adopt(graph, [Dataset("", "source")], [Dataset("", "orders")])
    assert (list(graph.inputs), list(graph.outputs)) == ([("", "source")], [ORDERS])


@pytest.mark.parametrize("has_run", [True, False, None])
def test_the_providers_lifecycle_change_stands_only_after_a_success(has_run):
    graph = TaskGraph(has_run=has_run)
    adopt(graph, [], [Dataset(*ORDERS, facets={"lifecycleStateChange": "OVERWRITE"})])
    assert bool(graph.outputs[ORDERS].facets) is bool(has_run)


@pytest.mark.parametrize("is_declared", [True, False])
def test_untyped_edges_on_one_of_several_outputs_stay_only_if_a_person_declared_them(is_declared):
    graph = TaskGraph()
    graph.writes(ORDERS)
    facets = {"columnLineage": column_lineage_dataset.ColumnLineageDatasetFacet(fields={})}
    adopt(graph, [], [Dataset(*ORDERS, facets=facets), Dataset("s3://lake", "a")], is_declared=is_declared)
    assert ("columnLineage" in graph.outputs[ORDERS].facets) is is_declared
