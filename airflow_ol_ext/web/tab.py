"""What the plugin declares to Airflow's UI. Every component loads it, so it imports nothing until the first request."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

_PATH = "ol-ext"
_OPENINGS = {
    "nav": "",
    "dag": "?dag={DAG_ID}",
    "dag_run": "?dag={DAG_ID}&run={RUN_ID}",
    "task": "?dag={DAG_ID}&job={DAG_ID}.{TASK_ID}",
    "task_instance": "?dag={DAG_ID}&job={DAG_ID}.{TASK_ID}&run={RUN_ID}&map={MAP_INDEX}",
}
_ICON = (
    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24' fill='none' stroke='#5b93ee' stroke-width='2'>"
    "<path d='M7 6c6 0 4 6 10 6M7 18c6 0 4-6 10-6'/>"
    "<circle cx='4' cy='6' r='2.6'/><circle cx='4' cy='18' r='2.6'/><circle cx='20' cy='12' r='2.6'/></svg>"
)


def external_views() -> list[dict[str, Any]]:
    """The addresses are relative, as Airflow's page has ``[api] base_url`` for its base."""
    common = {"name": "Lineage", "icon": f"data:image/svg+xml,{quote(_ICON)}", "nav_top_level": True}
    routes = {each: f"{each.replace('_', '-')}-lineage".removeprefix("nav-") for each in _OPENINGS}
    return [
        {**common, "destination": each, "url_route": routes[each], "href": f"{_PATH}/{query}"}
        for each, query in _OPENINGS.items()
    ]


def fastapi_apps() -> list[dict[str, Any]]:
    return [{"name": "Lineage", "url_prefix": f"/{_PATH}", "app": TabApplication()}]


class TabApplication:
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        from fastapi.concurrency import run_in_threadpool

        app = self.__dict__.get("_app") or await run_in_threadpool(lambda: self._app)
        await app(scope, receive, send)

    @cached_property
    def _app(self) -> Any:
        from fastapi import Depends, FastAPI, HTTPException

        from airflow_ol_ext.compat import api_server
        from airflow_ol_ext.store import Store
        from airflow_ol_ext.web.api import router
        from airflow_ol_ext.web.viewer import Viewer

        namespace, logged_in = api_server.namespace(), Depends(api_server.get_user)

        def viewer(user: Any = logged_in) -> Viewer:
            dags, is_all = api_server.readable_dags(user)
            if not dags:
                raise HTTPException(403, "Lineage is shown to those who may read at least one DAG.")
            return Viewer(None if is_all else frozenset(dags), namespace)

        app = FastAPI(openapi_url=None)
        app.include_router(router(Store(), viewer, {"namespace": namespace}))
        return app
