"""The application of `serve`: events in, and the page with its API out."""

import gzip
import hmac
import io
import ipaddress
import json
import zlib
from base64 import b64decode
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from airflow_ol_ext.events._reading.scanner import LARGEST_EVENT
from airflow_ol_ext.store import Store, StoreError
from airflow_ol_ext.web.api import router

INTAKE = "/api/v1/lineage"
_FAULTS_SHOWN = 100
_TOO_LARGE = f"the request is over the limit of {LARGEST_EVENT // 10**6} MB"


def application(store: Store, *, token: str, host: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(_Gate, token=token, is_local=is_loopback(host))

    @app.post(INTAKE)
    @app.post(f"{INTAKE}/batch")
    async def receive_events(request: Request) -> Response:
        return await run_in_threadpool(_take, store, await _body(request), request.headers)

    @app.exception_handler(StoreError)
    def store_is_down(request: Request, error: StoreError) -> Response:
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "5"})

    app.include_router(router(store))
    return app


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


class _Gate:
    """Decides who may ask, before any body is read.

    A browser gives the token as the password of HTTP's own login box. It sends that on other sites' requests too, so
    it counts only for reading, whose answers those sites cannot see.
    """

    def __init__(self, app: ASGIApp, token: str, is_local: bool) -> None:
        self._app = app
        self._token = token.encode()
        self._is_local = is_local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, writes = Headers(scope=scope), scope["path"].startswith(INTAKE) and scope.get("method") == "POST"
        scheme, _, given = headers.get("authorization", "").partition(" ")
        offered = given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        if scheme.lower() == "basic" and not writes:
            with suppress(ValueError):
                offered = b64decode(given).partition(b":")[2]
        if (self._token and hmac.compare_digest(offered, self._token)) or (
            self._is_local and not writes and _names_this_machine(headers)
        ):
            return None
        if not self._token:
            what = "take events" if writes else "answer under any name but localhost or 127.0.0.1"
            return JSONResponse({"detail": f"set [ol_ext] store_token, without which this server does not {what}"}, 403)
        how = "as a bearer token" if writes else "as a bearer token, or as the password with any user name"
        challenge = {"WWW-Authenticate": "Bearer" if writes else 'Basic realm="Lineage", charset="UTF-8"'}
        return JSONResponse({"detail": f"give [ol_ext] store_token {how}"}, 401, challenge)


def _names_this_machine(headers: Headers) -> bool:
    """Another site can point its own name at 127.0.0.1, and so can a proxy that others reach."""
    with suppress(ValueError):
        is_direct = "forwarded" not in headers and "x-forwarded-for" not in headers
        return is_direct and is_loopback(urlsplit(f"//{headers.get('host', '')}").hostname or "")
    return False


async def _body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > LARGEST_EVENT:
        raise HTTPException(413, _TOO_LARGE)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_EVENT:
                raise HTTPException(413, _TOO_LARGE)
    except ClientDisconnect:
        raise HTTPException(400, "the request ended early") from None
    return bytes(body)


def _take(store: Store, body: bytes, headers: Headers) -> Response:
    """The sound events of a batch are stored even if others are not. Sending one twice does no harm."""
    events, faults = _events(_unzipped(body, headers.get("content-encoding", "identity").lower())), []
    store.add_saved(enumerate(events), lambda index, reason: faults.append({"index": index, "reason": reason}))
    summary = {"received": len(events), "successful": len(events) - len(faults), "failed": len(faults)}
    if not faults:
        return JSONResponse({"status": "success", "summary": summary})
    detail = f"not stored: {faults[0]['reason']}"
    failed = [fault | {"retriable": False} for fault in faults[:_FAULTS_SHOWN]]
    return JSONResponse({"detail": detail, "summary": summary, "failed_events": failed}, 422)


def _unzipped(body: bytes, encoding: str) -> bytes:
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "x-gzip"):
        raise HTTPException(415, "the only Content-Encoding that is taken is gzip")
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            body = file.read(LARGEST_EVENT + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise HTTPException(400, f"the gzip data is torn or damaged: {error}") from None
    if len(body) > LARGEST_EVENT:
        raise HTTPException(413, f"{_TOO_LARGE} once it is unzipped")
    return body


def _events(body: bytes) -> list[Any]:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not whole JSON: {error}") from None
    return value if isinstance(value, list) else [value]
