"""The Airflow plugin, loaded through the ``airflow.plugins`` entry point."""

from typing import TYPE_CHECKING

from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.moved import moved_to_sdk

if TYPE_CHECKING:
    from airflow.plugins_manager import AirflowPlugin
else:
    AirflowPlugin = moved_to_sdk("plugins_manager", "AirflowPlugin")


def _listeners() -> list[object]:
    if not provider.is_enabled():
        return []
    from airflow_ol_ext.extractors._listener import CaptureListener, RoutingListener

    return [routing := RoutingListener(), CaptureListener(routing)]


class OlExtPlugin(AirflowPlugin):
    name = "airflow_ol_ext"
    listeners = _listeners()
