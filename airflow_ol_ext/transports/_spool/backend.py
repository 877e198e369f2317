"""The transport that a spool wraps: what its failures mean, and its address, which a new key does not change."""

import copy
import re
import time
import zlib
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import attr
from openlineage.client.transport import get_default_factory

from airflow_ol_ext.compat.confirmed_emit import emit_confirmed
from airflow_ol_ext.protocol.validation import InvalidEventError
from airflow_ol_ext.secrets import scrub_text, scrub_url
from airflow_ol_ext.transports._base import RETRIES_WANTED, DeliveryError, causes

STORE = "airflow_ol_ext.transports.StoreTransport"
_WITH_TIMEOUT = ("http", "async_http", "datadog", "airflow_ol_ext.transports.HttpTransport", STORE)
_TIMEOUT = 30
_CHARACTERS_SHOWN = 500

_PLACES = ("bootstrap.servers", "topic", "log_file_path", "site", "project_id", "location", "domainId", "region")
_IN_PROCESS = r"^(console|noop)$|\.(Console|Noop|Accumulating)Transport$"
_NO_PLACE = r"(?i)key|token|secret|pass|auth|cred|sig|cookie|time|retr|^(name|priority|transports)$"


class Blame(Enum):
    EVENT = "event"
    """It will never be accepted as it is."""
    LIKELY_EVENT = "likely event"
    """Refused for its content, in words that some backends also have for a wrong or missing key."""
    EITHER = "either"
    """Backends crash or hang on some events, and firewalls block some. Only other events can tell."""
    BACKEND = "backend"
    """No other event would fare better."""


_BLAMES = dict.fromkeys((400, 409, 413, 422), Blame.LIKELY_EVENT) | dict.fromkeys((401, 429), Blame.BACKEND)


class Setback(NamedTuple):
    blame: Blame
    reason: str
    time: float


def with_long_timeouts(transport: Any) -> Any:
    """The usual 5 s spare a task that waits. None waits here, and a slower backend would never take an event."""
    if not isinstance(transport, Mapping):
        return transport
    configs = [copy.deepcopy(dict(transport))]
    for config in configs:
        configs += [inner for inner in inner_configs(config) if isinstance(inner, dict)]
        if config.get("type") in _WITH_TIMEOUT:
            config.setdefault("timeout", _TIMEOUT)
    return configs[0]


class Backend:
    def __init__(self, transport: Any) -> None:
        """A config is built on first use, so that events are kept even while it is wrong."""
        is_config = isinstance(transport, Mapping)
        if not (transport.get("type") if is_config else callable(getattr(transport, "emit", None))):
            raise ValueError('transport must be a transport, or its config such as {"type": "http", "url": ...}')
        self.source = transport
        self._transport = None if is_config else transport
        self.name = str(transport["type"]) if is_config else type(transport).__name__

    def send(self, event: object, *, retrying: bool) -> Setback | None:
        try:
            transport = self._built()
        except Exception as error:
            reason = f"the transport {self.name} cannot be set up: {_text_of(error)}"
            return Setback(Blame.BACKEND, reason, time.monotonic())
        previous = RETRIES_WANTED.set(retrying)
        try:
            emit_confirmed(transport, event)
        except Exception as error:
            return Setback(*_blame(error), time.monotonic())
        finally:
            RETRIES_WANTED.reset(previous)
        return None

    def close(self) -> None:
        if close := getattr(self._transport, "close", None):
            close()

    def _built(self) -> Any:
        if self._transport is None:
            transport = get_default_factory().create(copy.deepcopy(self.source))
            if transport.kind == "noop" and self.name != "noop":
                raise ValueError("OPENLINEAGE_DISABLED is true, and events would be thrown away")
            self._transport = transport
        return self._transport


def _blame(error: Exception) -> tuple[Blame, str]:
    for cause in causes(error):
        if isinstance(cause, InvalidEventError):
            return Blame.EVENT, _text_of(error)
        response = getattr(cause, "response", None)
        if status := cause.status if isinstance(cause, DeliveryError) else getattr(response, "status_code", None):
            said = scrub_text(str(getattr(response, "text", "")))[:_CHARACTERS_SHOWN]
            return _BLAMES.get(status, Blame.EITHER), f"{_text_of(error)} {said}".strip()
    return Blame.EITHER, _text_of(error)


def _text_of(error: Exception) -> str:
    text = scrub_text(str(error))[: 2 * _CHARACTERS_SHOWN]  # DataZone's transport quotes the whole event.
    return text if isinstance(error, (DeliveryError, InvalidEventError)) else f"{type(error).__name__}: {text}"


def address_of(transport: Any) -> str:
    """Safe to show. Empty for a transport that stays in the process, or an object whose settings are not known.

    >>> address_of({"type": "http", "url": "https://ada:hunter2@example.com/?token=hunter2"})
    'https://example.com/api/v1/lineage'
    """
    config = transport if isinstance(transport, Mapping) else _config_of(transport)
    kind = str(config.get("type", ""))
    if inner := inner_configs(config):
        return ", ".join(sorted(filter(None, map(address_of, inner))))
    if re.search(_IN_PROCESS, kind):
        return ""
    is_custom = "." in kind and not kind.startswith(("airflow_ol_ext.", "openlineage.client."))
    details = dict(config) if is_custom else {}
    if kind == STORE:  # One that follows `[ol_ext] store` keeps its queue when that is corrected.
        return f"store {re.sub('//.*@', '//', str(config.get('url') or '')).partition('?')[0]}".strip()
    if "url" in config:
        url, _, query = re.sub(r"//[^/]*@", "//", str(config["url"]).strip()).partition("?")
        endpoint, _, endpoint_query = str(config.get("endpoint", "api/v1/lineage")).partition("?")
        path = f"/{endpoint.strip('/')}"
        place = f"{url.rstrip('/').removesuffix(path)}{path}".rstrip("/")
        details |= parse_qsl(f"{query}&{endpoint_query}")
        for name in ("params", "headers", "custom_headers"):  # Any of these may choose a tenant.
            details |= _mapping(config.get(name))
    else:
        settings = {**config, **_mapping(config.get("config"))}
        place = " ".join([kind, *(str(settings[name]) for name in _PLACES if settings.get(name))])
    telling = sorted(
        f"{name}=".lower() + str(value)
        for name, value in details.items()
        if isinstance(value, (str, int)) and not re.search(_NO_PLACE, str(name))
    )
    return scrub_url(place) + (f" #{zlib.crc32(str(telling).encode()):08x}" if telling else "")


def inner_configs(config: Mapping[str, Any]) -> list[Any]:
    """A composite's members, or the transport that a spool or a transform wraps."""
    if config.get("type") == "composite":
        members = config.get("transports") or ()
        return list(members.values() if isinstance(members, Mapping) else members)
    return [config["transport"]] if "transport" in config else []


def _config_of(transport: Any) -> Mapping[str, Any]:
    module = type(transport).__module__  # A subclass may do anything.
    if module.startswith("airflow_ol_ext.transports._http"):
        return {"url": transport._target.url, "endpoint": "", "headers": transport._target.own_headers}
    config: Any = getattr(transport, "kafka_config", None) or getattr(transport, "config", None)
    is_stock = module.startswith("openlineage.client.") and attr.has(type(config))
    return attr.asdict(config, recurse=False) | {"type": transport.kind} if is_stock else {}


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
