"""The version of OpenLineage that this package speaks."""

from airflow_ol_ext._producer import PRODUCER

OPENLINEAGE_SCHEMA_VERSION = "2-0-2"
OPENLINEAGE_SCHEMA_URL = f"https://openlineage.io/spec/{OPENLINEAGE_SCHEMA_VERSION}/OpenLineage.json"
OPENLINEAGE_RUN_EVENT_SCHEMA_URL = f"{OPENLINEAGE_SCHEMA_URL}#/$defs/RunEvent"
OPENLINEAGE_PRODUCER = PRODUCER
