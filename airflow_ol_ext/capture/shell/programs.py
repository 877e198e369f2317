"""Which entry follows which program, and the programs that say nothing."""

import re
from collections.abc import Callable
from importlib import import_module

from airflow_ol_ext.capture.shell.calls import Call, options_in
from airflow_ol_ext.capture.shell.files import OPAQUE, SILENT, UNKNOWN, Stream
from airflow_ol_ext.capture.shell.syntax import unescaped
from airflow_ol_ext.lineage.steps import Unseen

_ENTRIES = {
    "psql.psql": "psql",
    "psql.other_tool": "pg_dump pg_restore pgbench",
    "mysql.mysql": "mysql mariadb",
    "mysql.other_tool": "mysqldump mariadb-dump mysqlimport mariadb-import",
    "file_databases.client": "sqlite3 duckdb",
    "bq.bq": "bq",
    "snowsql.snowsql": "snowsql",
    "cloud.aws": "aws",
    "cloud.gsutil": "gsutil",
    "cloud.gcloud": "gcloud",
    "file_tools.copy": "cp mv",
    "file_tools.compress": "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz",
    "file_tools.archive": "tar zip unzip",
    "file_tools.download": "curl wget",
    "file_tools.tee": "tee",
    "file_tools.text_filter": "cat zcat bzcat xzcat grep egrep sed awk gawk jq cut sort uniq head tail tr iconv paste "
    "base64 envsubst dos2unix",
}
_ENTRY_BY_PROGRAM = {name: entry for entry, names in _ENTRIES.items() for name in names.split()}
_SILENT = re.compile(r"true|false|sleep|test|\[|mkdir|rm|rmdir|touch|chmod|chown|chgrp|ln|kill|sync")
_QUIET = re.compile(
    r"date|ls|pwd|find|wc|du|df|stat|file|tree|diff|cmp|(?:md5|sha\d+)sum|basename|dirname|realpath|readlink|mktemp|seq"
    r"|expr|bc|yes|printenv|which|type|whereis|whoami|id|hostname|uname|arch|nproc|free|uptime|ps|pgrep|lscpu|lsb_release"
    r"|sysctl|getconf|locale|tput|stty|uuidgen|ldconfig|ld|gcc|cc|objdump|nvidia-smi|ping|nc|nslookup|dig|logger|git"
    r"|pip[\d.]*|virtualenv|apt|apt-get|pg_isready|pg_config|createdb|fc-list|vacuumdb|reindexdb|mysqladmin|mariadb-admin"
)
_QUIET_USES = re.compile(
    r"\S+ (?:--version|-version|version|-V|--help)$|python[\d.]* -m (?:pip|venv|virtualenv|ensurepip) "
    r"|(?:uv|poetry|pipenv|conda) (?:pip|venv|sync|install|python|lock|activate|deactivate)\b"
    r"|dbt(?:-ol)? (?:deps|debug|clean|parse|compile|ls|list|docs)\b"
    r"|airflow (?:db|dags (?:list|pause|unpause|trigger)|variables|connections|pools|config|info)\b"
    r"|(?:docker|podman|kubectl) (?:login|pull|push|build|ps|images|rm|rmi|system|get|describe|logs|config)\b"
)
_CONTAINERS = ("docker", "docker-compose", "podman", "kubectl")
_DBT = {
    "dbt": "which sends no events, unlike dbt-ol",
    "dbt-ol": "whose own events hold its lineage",
}


def is_listed(name: str) -> bool:
    return name in _ENTRY_BY_PROGRAM or bool(_SILENT.fullmatch(name) or _QUIET.fullmatch(name))


def follow(call: Call) -> Stream:
    """Returns what it prints."""
    name = call.name
    if name in ("echo", "printf"):
        return Stream.of(_echo(call.arguments) if name == "echo" else _printf(call.arguments))
    if name == "mkdir":
        call.plan.files.folders.update(map(call.path, call.arguments))
    if _SILENT.fullmatch(name):
        return SILENT
    if _QUIET.fullmatch(name) or _QUIET_USES.match(" ".join([name, *call.arguments[:3]])):
        return OPAQUE
    if entry := _ENTRY_BY_PROGRAM.get(name):
        module, _, function = entry.partition(".")
        follows: Callable[[Call], Stream] = getattr(import_module(f"{__package__}.{module}"), function)
        return follows(call)
    if name in _CONTAINERS:
        call.plan.effects.append(Unseen(f"it ran {name}, whose containers cannot be followed", "container"))
        return OPAQUE
    return call.unseen(_DBT[name]) if name in _DBT else call.unseen()


def _echo(words: list[str]) -> str:
    flags = words[0] if words and re.fullmatch(r"-[neE]+", words[0]) else ""
    text = " ".join(words[bool(flags) :])
    return (unescaped(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def _printf(words: list[str]) -> str:
    form, *values = options_in(words, stops=True).operands or [""]
    parts = unescaped(form).split("%s")
    if "%" in "".join(parts) or len(values) % max(len(parts) - 1, 1):
        return UNKNOWN
    rest = iter(values)
    rounds = range(len(values) // (len(parts) - 1) if len(parts) > 1 else 1)
    return "".join(parts[0] + "".join(next(rest) + part for part in parts[1:]) for _ in rounds)
