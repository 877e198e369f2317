"""Where requests go and what they carry. No error here quotes a value, since any of them may be a secret."""

import base64
import json
import re
from collections.abc import Mapping
from urllib.parse import SplitResult, parse_qsl, quote_plus, unquote, urlencode, urlsplit

from airflow_ol_ext import __version__
from airflow_ol_ext.secrets import MASK, scrub_text

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\xa0-\xff]*")
_SHORTEST_SECRET = 3


class Target:
    def __init__(
        self,
        url: str,
        endpoint: str,
        api_key: str | None,
        headers: Mapping[str, str] | None,
        params: Mapping[str, str] | None,
    ) -> None:
        parts = _split(url)
        endpoint_path, _, endpoint_query = _relative(endpoint).partition("?")
        self.own_headers = own_headers = _checked_headers(headers) | _authorization(parts, api_key, headers or {})
        query = "&".join(filter(None, (parts.query, endpoint_query, urlencode(_texts("params", params)))))

        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_join(parts.path, endpoint_path)}"
        """The URL without its credentials and parameters: safe to show."""
        self.url = f"{self.address}?{query}" if query else self.address
        self.headers = {"Content-Type": "application/json", "User-Agent": f"airflow-ol-ext/{__version__}"} | own_headers

        values = [*own_headers.values(), *(value for _, value in parse_qsl(query)), unquote(parts.password or "")]
        values += [value.partition(" ")[2] for name, value in own_headers.items() if "authorization" in name.lower()]
        forms = {form for value in values for form in (value, quote_plus(value), json.dumps(value)[1:-1])}
        self._secrets = sorted((form for form in forms if len(form) >= _SHORTEST_SECRET), key=len, reverse=True)

    def redact(self, text: str) -> str:
        """For what a backend or a library says, which may repeat the request."""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return scrub_text(text)


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except (AttributeError, ValueError):
        is_usable = False
    if not is_usable or re.search(r"\s", url.strip()):
        raise ValueError("url must be like http://host:port/path or https://host/path, without spaces")
    return parts


def _relative(endpoint: str) -> str:
    if not isinstance(endpoint, str) or "://" in endpoint.partition("?")[0]:
        raise ValueError("endpoint must be a path such as api/v1/lineage; the host goes in url")
    return endpoint.strip()


def _join(path: str, endpoint: str) -> str:
    """
    >>> _join("/prefix/", "/api/v1/lineage"), _join("/api/v1/lineage/", "api/v1/lineage")
    ('/prefix/api/v1/lineage', '/api/v1/lineage')
    """
    if not endpoint.strip("/"):
        return path
    base, suffix = path.rstrip("/"), "/" + endpoint.strip("/")
    return base.removesuffix(suffix) + "/" + endpoint.lstrip("/")


def _texts(name: str, values: Mapping[str, object] | None) -> dict[str, str]:
    if not isinstance(values or {}, Mapping):
        raise ValueError(f"{name} must map names to values")
    for key, value in (values or {}).items():
        if not isinstance(value, (str, int, float)):
            raise ValueError(f"in {name}, the value of {key!r} must be text, not {type(value).__name__}")
    return {
        str(key): json.dumps(value) if isinstance(value, bool) else str(value) for key, value in (values or {}).items()
    }


def _checked_headers(headers: Mapping[str, str] | None) -> dict[str, str]:
    checked = {name: value.strip() for name, value in _texts("headers", headers).items()}
    for name, value in checked.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a header's name may hold only letters, digits and signs such as - and _")
        if not _HEADER_VALUE.fullmatch(value):
            raise ValueError(f"the header {name} holds a line break or another character that HTTP does not allow")
    return checked


def _authorization(url: SplitResult, api_key: str | None, headers: Mapping[str, str]) -> dict[str, str]:
    ways = {
        "api_key": api_key is not None,
        "an Authorization header": any(str(name).lower() == "authorization" for name in headers),
        "a user in the url": url.username is not None,
    }
    if len(used := [way for way, is_used in ways.items() if is_used]) > 1:
        raise ValueError(f"conflicting authentication: give {' or '.join(used)}, but only one")
    if api_key is not None:
        key = str(api_key).strip()
        if not key or not _HEADER_VALUE.fullmatch(key):
            raise ValueError("api_key is empty, or holds a line break or another character that HTTP does not allow")
        return {"Authorization": f"Bearer {key}"}
    if url.username is not None:
        pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {}
