"""The provider's datasets, laid over ours."""

import pytest
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import column_lineage_dataset

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Database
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


def test_a_name_with_none_in_it_gives_way_to_ours():
    graph = TaskGraph()
    graph.writes(ORDERS)
    adopt(graph, [], [Dataset(ORDERS.namespace, "shop.None.orders")])
    assert list(graph.outputs) == [ORDERS]


@pytest.mark.parametrize(
    ("ours", "theirs", "is_one"),
    [
        ([ORDERS], (ORDERS.namespace, "public.ORDERS"), True),
        ([ORDERS], (ORDERS.namespace, "public.old_orders"), False),
        ([("file", "/data/a.csv")], ("file://10.0.0.1:22", "./a.csv"), True),
        ([("s3://b", "raw")], ("s3://b", "raw/"), True),
        ([("s3://b", "raw/a.csv")], ("s3://b", "raw"), False),
        ([("s3://b", "raw/data.csv")], ("s3://b", "a.csv"), False),
        ([("s3://b", "x/a.csv"), ("s3://b", "y/a.csv")], ("s3://b", "a.csv"), False),
    ],
)
@pytest.mark.parametrize("is_copy", [True, False])
def test_an_end_of_a_transfer_has_one_name(ours, theirs, is_one, is_copy):
    graph = TaskGraph()
    for name in ours:
        graph.writes(DatasetName(*name)).database = Database(name[0]) if name == ORDERS else None
    adopt(graph, [], [Dataset(*theirs, facets={"theirs": 1})], is_copy=is_copy)
    assert list(graph.outputs) == (ours if is_one and is_copy else [*ours, theirs])
    assert [*graph.outputs.values()][-1].facets == {"theirs": 1}
