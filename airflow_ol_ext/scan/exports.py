"""The files of ``airflow variables export`` and ``airflow connections export``, as Airflow's environment variables.

No message quotes them: any line may hold a password.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from airflow_ol_ext._text import read_text
from airflow_ol_ext.scan.options import ScanError

NO_PASSWORD = "left-out-of-the-scan"

_FIELDS = ("conn_type", "host", "login", "password", "schema", "port", "extra")
_ENV_LINE = re.compile(r"\s*(?:export\s+)?(?:AIRFLOW_CONN_)?([\w.-]+)\s*=\s*(['\"]?)(.*?)\2\s*(?:\s#[^\"']*)?")


def variables_in(file: Path) -> dict[str, str]:
    found = {}
    for key, value in _mapping_in(file, read_text(file)).items():
        if isinstance(value, dict) and value.keys() >= {"value", "description"}:
            value = value["value"]
        found[f"AIRFLOW_VAR_{key}".upper()] = value if isinstance(value, str) else json.dumps(value, default=str)
    return found


def connections_in(file: Path) -> dict[str, str]:
    text = read_text(file)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#")]
    is_env = bool(lines and _ENV_LINE.fullmatch(lines[0][1]))
    given = dict(_pairs(file, lines)) if is_env else _mapping_in(file, text)
    return {f"AIRFLOW_CONN_{key}".upper(): _connection(file, key, value) for key, value in given.items()}


def _pairs(file: Path, lines: list[tuple[int, str]]) -> Iterator[tuple[str, Any]]:
    for number, line in lines:
        if not (found := _ENV_LINE.fullmatch(line)):
            raise ScanError(f"{file}:{number}: expected CONN_ID=URI")
        yield found[1], _mapping_in(file, found[3]) if found[3].startswith("{") else found[3]


def _connection(file: Path, conn_id: str, given: object) -> str:
    if isinstance(given, dict) and given.get("uri"):
        given = given["uri"]
    if isinstance(given, str) and "://" in given:
        return re.sub(r"^([^/]*//[^:/@]*):[^?]*@", rf"\1:{NO_PASSWORD}@", given.strip())
    if not (isinstance(given, dict) and given.get("conn_type")):
        raise ScanError(f"{file}: the connection {conn_id} needs a conn_type, or must be a URI")
    if not (port := re.fullmatch(r"(\d*)(?:\.0)?", str(given.get("port") or "").strip())):
        raise ScanError(f"{file}: the port of the connection {conn_id} is no number")
    given = given | {"port": port[1], "conn_type": str(given["conn_type"]).strip().lower()}
    fields = {name: given[name] for name in _FIELDS if given.get(name) not in (None, "")}
    fields |= {"password": NO_PASSWORD} if "password" in fields else {}
    extra = fields.pop("extra", given.get("extra_dejson"))
    if isinstance(extra, str):
        try:
            extra = json.loads(extra)
        except ValueError:
            raise ScanError(f"{file}: the extra of the connection {conn_id} is not valid JSON") from None
    return json.dumps(
        {name: str(value) for name, value in fields.items()} | {"extra": json.dumps(extra or {}, default=str)}
    )


def _mapping_in(file: Path, text: str) -> dict[str, Any]:
    try:
        found = json.loads(text) if text.lstrip()[:1] in ("{", "[") else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        raise ScanError(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise ScanError(f"{file}:{line}: not valid JSON or YAML") from None
    if not isinstance(found, dict):
        raise ScanError(f"{file} must map names to values, as Airflow's export does")
    if any(re.search(r"[=\0]", str(key)) or "\0" in str(each) * isinstance(each, str) for key, each in found.items()):
        raise ScanError(f"{file} has a name with an equals sign, or a text with a NUL character")
    return found
