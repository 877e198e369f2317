"""What Airflow shows of this provider."""

from typing import Any

from airflow_ol_ext import __version__, settings


def get_provider_info() -> dict[str, Any]:
    # The plugin is not listed here: Airflow would then load it twice, once more through its entry point.
    return {
        "package-name": "airflow-ol-ext",
        "name": "OpenLineage column lineage",
        "description": "Typed column-level OpenLineage for SQL, transfers and your own operators.",
        "versions": [__version__],
        "config": {
            settings.SECTION: {
                "description": "Settings of airflow-ol-ext. Separate the items of a list with semicolons.",
                "options": {setting.key: _option(setting) for setting in settings.ALL},
            }
        },
    }


def _option(setting: settings.Setting[Any]) -> dict[str, str | bool | None]:
    return {
        "description": setting.help,
        "version_added": "0.1.0",
        "type": "string",
        "example": setting.example,
        "default": setting.default,
        "sensitive": setting.is_secret,
    }
