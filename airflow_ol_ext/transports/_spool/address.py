"""Which backend a transport leads to. A new key, other timeouts or another HTTP transport lead to the same one."""

import re
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

import attr

from airflow_ol_ext.secrets import scrub_url

_PLACES = ("bootstrap.servers", "topic", "log_file_path", "site", "project_id", "location", "domainId", "region")
_IN_PROCESS = r"^(console|noop)$|\.(Console|Noop|Accumulating)Transport$"
_NO_PLACE = r"(?i)key|token|secret|pass|auth|cred|sig|cookie|time|retr|^(name|priority|transports)$"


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
