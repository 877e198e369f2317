"""What is public is kept for good. A name may be added here, and never taken away."""

from importlib import import_module

import pytest

PUBLIC = {
    "sql": "analyze Dataset Edge Lineage Output StatementError StatementLineage Unresolved",
    "extractors": "AutoExtractor SqlExtractor TransferExtractor PythonTaskExtractor LineageExtractor "
    "TaskLineage Table Query File",
    "mixins": "LineageMixin SqlLineageMixin TransferLineageMixin current_lineage touches_no_data "
    "TaskLineage Table Query File",
    "testing": "lineage_of ReportedLineage LineageError assert_snapshot assert_nothing_breaks run_dag DagResult",
    "events": "LineageClient run_event custom_facet tag new_run_id new_event_time to_dict to_json validate_event Fault "
    "InvalidEventError OPENLINEAGE_PRODUCER OPENLINEAGE_RUN_EVENT_SCHEMA_URL OPENLINEAGE_SCHEMA_URL "
    "OPENLINEAGE_SCHEMA_VERSION",
    "transports": "HttpTransport SpoolTransport AccumulatingTransport ConsoleTransport NoopTransport "
    "StoreTransport ScrubbingTransformer DeliveryError InsecureTlsWarning",
    "graph": "LineageGraph Trail Freshness Audit Listing Coverage ColumnNameError ReadError",
    "store": "Store StoreError",
}


@pytest.mark.parametrize("package", PUBLIC)
def test_a_package_exports_exactly_its_public_names(package):
    module = import_module(f"airflow_ol_ext.{package}")
    assert sorted(module.__all__) == sorted(PUBLIC[package].split())
    assert all(hasattr(module, name) for name in module.__all__)
