import pytest

from tests.support.shop import configure, shop  # noqa: F401


@pytest.fixture
def collector(monkeypatch):
    """An empty collector that records, as it does once the OpenLineage provider is on. Child events go nowhere."""
    from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector

    from airflow_ol_ext.compat import dag_test, hook_lineage
    from airflow_ol_ext.compat.provider_lineage import ProviderLineage

    if not hook_lineage.hooks_record_sql():
        pytest.skip("this common.sql provider records no SQL")
    module = dag_test._first_module("airflow.sdk.lineage", "airflow.lineage.hook")
    dag_test.forget_hook_lineage()
    with monkeypatch.context() as patch:
        patch.setattr(module, "NoOpCollector", module.HookLineageCollector)
        made = get_hook_lineage_collector()
    monkeypatch.setattr(ProviderLineage, "hook_lineage", lambda self: None)
    hook_lineage.begin_task()
    yield made
    dag_test.forget_hook_lineage()
    hook_lineage.begin_task()
