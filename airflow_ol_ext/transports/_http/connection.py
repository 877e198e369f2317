"""One POST, and what came of it."""

import os
import ssl
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter

from airflow_ol_ext.transports._base import causes
from airflow_ol_ext.transports._http.target import Target

_RETRIED = frozenset((429, 500, 502, 503, 504))
_BYTES_READ = 16_384
_CHARACTERS_SHOWN = 500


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
