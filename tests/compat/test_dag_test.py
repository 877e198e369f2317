"""What compat/dag_test.py assumes of Airflow. Whole runs are tested through the ``run`` command."""

import pytest
from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector

from airflow_ol_ext.compat import dag_test


@pytest.mark.parametrize(
    ("source", "dag_ids", "faults"),
    [("from airflow import DAG\nwith DAG('one'): pass", ["one"], 0), ("import airflow, dag_that_is_missing", [], 1)],
)
def test_a_file_gives_its_dags_and_its_errors(tmp_path, source, dag_ids, faults):
    (tmp_path / "file.py").write_text(source)
    dags, errors = dag_test.load_dags(str(tmp_path / "file.py"))
    assert (list(dags), len(errors)) == (dag_ids, faults)


def test_forgetting_gives_the_next_task_a_collector_of_its_own():
    earlier = get_hook_lineage_collector()
    assert get_hook_lineage_collector() is earlier
    dag_test.forget_hook_lineage()
    assert get_hook_lineage_collector() is not earlier
