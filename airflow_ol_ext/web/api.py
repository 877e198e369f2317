"""The page, the answers that it asks for, and those of the commands, over HTTP."""

import asyncio
import gzip
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from airflow_ol_ext.graph import ColumnNameError, LineageGraph
from airflow_ol_ext.graph._names import is_glob
from airflow_ol_ext.graph._times import parse_duration
from airflow_ol_ext.store import Store, StoreError
from airflow_ol_ext.web.answers import NotInRun, Question, Reply
from airflow_ol_ext.web.page import page_html
from airflow_ol_ext.web.records import SHOWN_RUNS, Json, Records
from airflow_ol_ext.web.viewer import Viewer

_WAIT_SECONDS = 60
_SLOW_SECONDS = 2
_KEPT_INDEXES = 8
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def _runs(run: str | None = None, logical_date: date | None = None) -> Json:
    return {"run": run, "logical_date": logical_date}


def _walk(column: str, direct_only: bool = False, depth: int | None = Query(None, ge=1)) -> Json:
    return {"column": column, "direct_only": direct_only, "depth": depth}


Runs = Annotated[Json, Depends(_runs)]
Walk = Annotated[Json, Depends(_walk)]


def _anyone() -> Viewer:
    return Viewer()


def router(store: Store, viewer: Callable[..., Viewer] = _anyone, airflow: Json | None = None) -> APIRouter:
    """``viewer`` is a FastAPI dependency, which may refuse a request."""
    routes, questions = APIRouter(dependencies=[Depends(viewer)]), _Questions(store)
    page = page_html("Lineage", {"airflow": airflow})

    @routes.get("/")
    async def show_page() -> Response:
        return HTMLResponse(page, headers=_HEADERS | {"Content-Security-Policy": "frame-ancestors 'self'"})

    @routes.get("/api/page/index")
    async def index(request: Request, who: Annotated[Viewer, Depends(viewer)]) -> Response:
        return await questions.index(request, who)

    @routes.get("/api/page/names")
    async def names(request: Request, who: Annotated[Viewer, Depends(viewer)], name: str) -> Response:
        return await questions.respond(request, lambda: questions.names(who, name))

    @routes.get("/api/page/answer")
    async def answer(
        request: Request, who: Annotated[Viewer, Depends(viewer)], question: Annotated[Question, Depends()]
    ) -> Response:
        if question.limit < 1:
            raise HTTPException(422, "limit must be at least 1")
        return await questions.respond(request, lambda: questions.reply(who, question))

    def sees_all(who: Annotated[Viewer, Depends(viewer)]) -> None:
        if who.dags is not None:
            raise HTTPException(403, "These answers name every job, so they are for those who may read every DAG.")

    routes.include_router(_commands(store, questions), prefix="/api/v1", dependencies=[Depends(sees_all)])
    return routes


def _commands(store: Store, questions: "_Questions") -> APIRouter:
    routes = APIRouter()

    async def respond(request: Request, ask: Callable[[LineageGraph], Any]) -> Response:
        return await questions.respond(request, lambda: {"version": 1, **ask(store.graph()).to_dict()})

    @routes.get("/trace")
    async def trace(request: Request, asked: Walk, run: Runs) -> Response:
        return await respond(request, lambda graph: graph.trace(**asked, **run))

    @routes.get("/impact")
    async def impact(request: Request, asked: Walk, run: Runs) -> Response:
        return await respond(request, lambda graph: graph.impact(**asked, **run))

    @routes.get("/freshness")
    async def freshness(request: Request, column: str, run: Runs, max_age: str = "") -> Response:
        try:
            limit = parse_duration(max_age) if max_age else None
        except (ValueError, OverflowError) as error:
            raise HTTPException(422, f"max_age: {error}") from None
        return await respond(request, lambda graph: graph.freshness(column, max_age=limit, **run))

    @routes.get("/audit")
    async def audit(request: Request, column: Annotated[list[str], Query()], run: Runs) -> Response:
        return await respond(request, lambda graph: graph.audit(*column, **run))

    @routes.get("/coverage")
    async def coverage(request: Request, pattern: str = "*") -> Response:
        return await respond(request, lambda graph: graph.coverage(pattern))

    @routes.get("/list/{kind}")
    async def listing(
        request: Request, kind: Literal["tables", "columns", "jobs", "edges"], pattern: str = "*"
    ) -> Response:
        return await respond(request, lambda graph: graph.listing(kind, pattern))

    return routes


class _Index(NamedTuple):
    content: Json
    revision: int
    began: float
    seconds: float


class _Questions:
    """They have threads of their own: a store that hangs must not use up those that Airflow's routes share."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = ThreadPoolExecutor(4, "ol-ext-question")
        self._indexer = ThreadPoolExecutor(1, "ol-ext-index")
        self._indexes: dict[Viewer, _Index] = {}

    async def respond(
        self, request: Request, ask: Callable[[], Json], threads: ThreadPoolExecutor | None = None
    ) -> Response:
        zips = "gzip" in request.headers.get("accept-encoding", "")

        def body() -> bytes:
            text = json.dumps(ask(), separators=(",", ":")).encode()
            return gzip.compress(text, 1) if zips else text

        try:
            content = await asyncio.wait_for(
                asyncio.wrap_future((threads or self._threads).submit(body)), _WAIT_SECONDS
            )
        except asyncio.TimeoutError:
            raise HTTPException(503, f"The lineage store has not answered in {_WAIT_SECONDS} seconds.") from None
        except StoreError as error:
            raise HTTPException(503, f"Lineage cannot be shown now: {error}") from None
        except ColumnNameError as error:
            raise HTTPException(404, str(error)) from None
        encoding = {"Content-Encoding": "gzip"} if zips else {}
        return Response(content, media_type="application/json", headers=_HEADERS | encoding)

    def reply(self, viewer: Viewer, question: Question) -> Json:
        reply, name = Reply(viewer, question), question.table or question.job
        dag = (viewer.namespace, question.dag) if question.dag and question.table is None else None
        try:
            self._store.graph().read_for(reply.look, name=name, dag=dag, run=question.run, runs=SHOWN_RUNS)
        except NotInRun as error:
            found = self.reply(viewer, replace(question, run=None, map=None))
            found["answer"]["notes"].append(f"{error} This is how it stands today.")
            return found
        return reply.to_dict()

    def names(self, viewer: Viewer, name: str) -> Json:
        """The index of the few jobs that mention a name."""
        exact = "" if is_glob(name) else name.strip()
        return Records(self._store.graph().read_for(lambda _: ([], [], []), name=exact or "."), viewer).index()

    async def index(self, request: Request, viewer: Viewer) -> Response:
        """It needs every job. Where that is slow, the last one is given while the next is made."""
        known = self._indexes.get(viewer)
        if known and known.seconds > _SLOW_SECONDS:
            self._indexer.submit(self._index, viewer)
            return await self.respond(request, lambda: known.content)
        return await self.respond(request, lambda: self._index(viewer), self._indexer)

    def _index(self, viewer: Viewer) -> Json:
        revision, began, known = self._store.revision(), time.monotonic(), self._indexes.get(viewer)
        if known and (known.revision == revision or began < known.began + 10 * known.seconds):
            return known.content
        content: Json = {}

        def look(graph: LineageGraph) -> tuple[list[object], list[Any], list[Any]]:
            content.update(Records(graph, viewer).index())
            return [content], [], []

        self._store.graph().read_for(look, name="*")
        others = [each for each in self._indexes.items() if each[0] != viewer][-_KEPT_INDEXES:]
        self._indexes = dict([*others, (viewer, _Index(content, revision, began, time.monotonic() - began))])
        return content
