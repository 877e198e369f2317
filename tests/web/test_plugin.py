import runpy
from importlib.metadata import version

import pytest
from packaging.version import Version

from airflow_ol_ext import plugin


@pytest.mark.parametrize("store", ["", "lineage.db"])
def test_the_tab_is_added_only_with_a_store_on_an_airflow_that_can_show_it(store, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OL_EXT__STORE", store)
    added = runpy.run_path(plugin.__file__)["OlExtPlugin"]
    has_tab = bool(store) and Version(version("apache-airflow")) >= Version("3.1.1")
    places = ["nav", "dag", "dag_run", "task", "task_instance"]
    assert [view["destination"] for view in getattr(added, "external_views", ())] == places * has_tab
    assert len(getattr(added, "fastapi_apps", ())) == has_tab
