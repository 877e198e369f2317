"""The Airflow plugin, loaded through the ``airflow.plugins`` entry point."""

from typing import TYPE_CHECKING

from airflow_ol_ext import settings
from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.moved import moved_to_sdk
from airflow_ol_ext.compat.running_task import has_plugin_tabs
from airflow_ol_ext.web import tab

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
    if has_plugin_tabs() and settings.store():
        fastapi_apps = tab.fastapi_apps()
        external_views = tab.external_views()
