"""The transport: its settings, one POST, and when to try again."""

import gzip as gzip_format
import os
import random
import ssl
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter

from airflow_ol_ext._time_limit import OutOfTimeError, within
from airflow_ol_ext.protocol.validation import require_valid
from airflow_ol_ext.protocol.wire import dumps, wire_form
from airflow_ol_ext.transports._base import (
    RETRIES_WANTED,
    AnyEvent,
    BaseTransport,
    DeliveryError,
    InsecureTlsWarning,
    causes,
    seconds,
    switch,
    whole_number,
)
from airflow_ol_ext.transports._http.target import Target

_RETRIED = frozenset((429, 500, 502, 503, 504))
_BYTES_READ = 16_384
_CHARACTERS_SHOWN = 500

_TIME_LIMIT = 8.0
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0


class Failure(NamedTuple):
    message: str
    status: int | None = None
    worth_retrying: bool = True
    retry_after: float = 0


class Connection:
    def __init__(self, target: Target, verify: bool | str) -> None:
        self._target = target
        self._verify = verify
        self._sessions: dict[int, requests.Session] = {}

    def post(self, body: bytes, timeout: float) -> Failure | None:
        try:
            with self._session().post(
                self._target.url,
                data=body,
                headers=self._target.headers,
                timeout=timeout,
                verify=self._verify,
                allow_redirects=False,
                stream=True,
                auth=lambda request: request,  # Or ~/.netrc would replace the Authorization header.
            ) as response:
                return self._judge(response)
        except Exception as error:
            chain = list(causes(error))
            is_untrusted = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in chain)
            message = f"no answer in {timeout:.3g} s" if isinstance(error, requests.Timeout) else str(chain[-1])
            return Failure(self._target.redact(message or type(error).__name__), worth_retrying=not is_untrusted)

    def close(self) -> None:
        if session := self._sessions.pop(os.getpid(), None):
            session.close()

    def _session(self) -> requests.Session:
        # A fork must not talk over its parent's sockets.
        if os.getpid() not in self._sessions:
            session = self._sessions[os.getpid()] = requests.Session()
            for scheme in ("http://", "https://"):
                session.mount(scheme, _QuietAdapter())
        return self._sessions[os.getpid()]

    def _judge(self, response: requests.Response) -> Failure | None:
        status, said = response.status_code, b""
        with suppress(Exception):  # The status stands even if the body is cut short.
            said = response.raw.read(_BYTES_READ, decode_content=True)
        if 200 <= status < 300:
            return None
        if 300 <= status < 400:
            location = response.headers.get("Location", "nowhere").partition("?")[0]
            detail = f"a redirect to {location}, which is not followed; set url to the final address"
        else:
            detail = said.decode(errors="replace")
        detail = " ".join(self._target.redact(detail).split())[:_CHARACTERS_SHOWN]
        message = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
        return Failure(message, status, status in _RETRIED, _retry_after(response.headers.get("Retry-After", "")))


def _retry_after(header: str) -> float:
    with suppress(ValueError, OverflowError):
        if header.strip().isdecimal():
            return float(header)
        if date := parsedate_tz(header):
            return mktime_tz(date) - time.time()
    return 0


class _QuietAdapter(HTTPAdapter):
    """If anyone in the process sets ``http.client``'s debug level, it prints every header. Not ours."""

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        super().cert_verify(conn, url, verify, cert)
        if "debuglevel" not in vars(conn.ConnectionCls):
            conn.ConnectionCls = _quiet(conn.ConnectionCls)


@cache
def _quiet(connection_class: type) -> type:
    return type(connection_class.__name__, (connection_class,), {"debuglevel": 0})


class HttpTransport(BaseTransport):
    """Posts each event to ``url`` joined with ``endpoint``, and raises `DeliveryError` unless the answer is 2xx.

    429, 500, 502, 503, 504 and failed connections are retried up to ``max_retries`` times. ``timeout`` is for one
    attempt. ``time_limit`` is for all of them with their pauses: 8 seconds, or ``timeout`` if that is longer.
    """

    kind = "ol_ext_http"

    def __init__(
        self,
        url: str,
        endpoint: str = "api/v1/lineage",
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 5,
        verify_tls: bool = True,
        max_retries: int = 3,
        *,
        params: Mapping[str, str] | None = None,
        gzip: bool = False,
        ca_bundle: str | os.PathLike[str] | None = None,
        time_limit: float | None = None,
        validate: bool = True,
    ) -> None:
        self.timeout = seconds("timeout", timeout)
        self.time_limit = max(_TIME_LIMIT, self.timeout) if time_limit is None else seconds("time_limit", time_limit)
        self.max_retries = whole_number("max_retries", max_retries, least=0)
        self.verify_tls = switch("verify_tls", verify_tls)
        self._gzip = switch("gzip", gzip)
        self._validate = switch("validate", validate)
        self._target = Target(url, endpoint, api_key, headers, params)
        if self._gzip:
            self._target.headers["Content-Encoding"] = "gzip"
        self._connection = Connection(self._target, _trust(self.verify_tls, ca_bundle))
        if not self.verify_tls:
            message = f"TLS certificates are not checked for {self.url}: use verify_tls=False only in development"
            warnings.warn(message, InsecureTlsWarning, stacklevel=3)

    @classmethod
    def _arguments_from(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """Also takes the stock ``http`` transport's spellings, so that changing ``type`` is enough to switch."""
        if auth := settings.pop("auth", None):
            # The provider turns `airflow_connection_api_key` into this form.
            if not isinstance(auth, dict) or auth.get("type") != "api_key" or "api_key" in settings:
                raise ValueError('give either api_key, or auth as {"type": "api_key", "apiKey": ...}')
            settings["api_key"] = next((auth[key] for key in ("apiKey", "apikey", "api_key") if key in auth), "")
        if "custom_headers" in settings:
            settings["headers"] = settings.pop("custom_headers") | settings.get("headers", {})
        if settings.get("compression") == "gzip":
            settings["gzip"] = bool(settings.pop("compression"))
        if "verify" in settings:
            verify = settings.pop("verify")
            settings.setdefault("verify_tls" if str(verify).lower() in ("true", "false") else "ca_bundle", verify)
        return super()._arguments_from(settings)

    @property
    def url(self) -> str:
        """Where events go, without credentials or parameters."""
        return self._target.address

    def emit(self, event: AnyEvent) -> AnyEvent:
        if self._validate:
            require_valid(event)
        body = dumps(wire_form(event)).encode()
        self._deliver(gzip_format.compress(body, compresslevel=3) if self._gzip else body)
        return event

    def close(self, timeout: float = -1) -> bool:
        self._connection.close()
        return True

    def __repr__(self) -> str:
        return (
            f"HttpTransport(url={self.url!r}, timeout={self.timeout:g}, max_retries={self.max_retries}, "
            f"verify_tls={self.verify_tls})"
        )

    def _deliver(self, body: bytes) -> None:
        deadline = time.monotonic() + self.time_limit
        kept_for_last_attempt = min(self.timeout, self.time_limit / 4)
        retries = self.max_retries if RETRIES_WANTED.get() else 0
        attempts, pause = 1, _FIRST_PAUSE
        while failure := self._attempt(body, deadline):
            spare = deadline - time.monotonic() - kept_for_last_attempt
            if not failure.worth_retrying or attempts > retries or spare <= 0:
                tries = f" after {attempts} attempts" if attempts > 1 else ""
                raise DeliveryError(f"POST {self.url} failed{tries}: {failure.message}", failure.status)
            # The jitter keeps a hundred tasks that failed together from coming back together.
            time.sleep(min(max(pause * random.uniform(0.5, 1), failure.retry_after), spare))
            attempts, pause = attempts + 1, min(pause * 2, _LONGEST_PAUSE)

    def _attempt(self, body: bytes, deadline: float) -> Failure | None:
        left = max(deadline - time.monotonic(), 0.01)
        try:
            return within(left, lambda: self._connection.post(body, min(self.timeout, left)))
        except OutOfTimeError:
            return Failure(f"no answer within the time limit of {self.time_limit:g} s")


def _trust(verify_tls: bool, ca_bundle: str | os.PathLike[str] | None) -> bool | str:
    if ca_bundle is None:
        return verify_tls
    if not verify_tls:
        raise ValueError("ca_bundle has no effect with verify_tls=False: give one or the other")
    if not (path := Path(ca_bundle).expanduser()).exists():
        raise ValueError(f"ca_bundle does not exist: {path}")
    return str(path)
