"""Build, check and send OpenLineage events. The models are openlineage-python's; nothing here imports Airflow."""

from typing import TYPE_CHECKING

from airflow_ol_ext._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_ol_ext.events._building import custom_facet, new_event_time, new_run_id, run_event, tag
    from airflow_ol_ext.events._client import LineageClient
    from airflow_ol_ext.protocol.validation import Fault, InvalidEventError, validate_event
    from airflow_ol_ext.protocol.version import (
        OPENLINEAGE_PRODUCER,
        OPENLINEAGE_RUN_EVENT_SCHEMA_URL,
        OPENLINEAGE_SCHEMA_URL,
        OPENLINEAGE_SCHEMA_VERSION,
    )
    from airflow_ol_ext.protocol.wire import to_dict, to_json
else:
    __getattr__ = lazy_exports(
        "airflow_ol_ext",
        {
            "events._building": "custom_facet new_event_time new_run_id run_event tag",
            "events._client": "LineageClient",
            "protocol.validation": "Fault InvalidEventError validate_event",
            "protocol.version": "OPENLINEAGE_PRODUCER OPENLINEAGE_RUN_EVENT_SCHEMA_URL"
            " OPENLINEAGE_SCHEMA_URL OPENLINEAGE_SCHEMA_VERSION",
            "protocol.wire": "to_dict to_json",
        },
    )

__all__ = [
    "OPENLINEAGE_PRODUCER",
    "OPENLINEAGE_RUN_EVENT_SCHEMA_URL",
    "OPENLINEAGE_SCHEMA_URL",
    "OPENLINEAGE_SCHEMA_VERSION",
    "Fault",
    "InvalidEventError",
    "LineageClient",
    "custom_facet",
    "new_event_time",
    "new_run_id",
    "run_event",
    "tag",
    "to_dict",
    "to_json",
    "validate_event",
]
