"""A program that queries a DuckDB file without locking it: a JSON request on standard input, JSON rows out.

DuckDB locks a file even to read it, and a task that then opens the file fails at once. It takes no lock on a file
that it reads through fsspec. This is a process of its own because closing any descriptor of a file drops every lock
that the process holds on it, the task's too.
"""

import json
import sys
from importlib import import_module

from airflow_ol_ext.databases.queries import Quoting


def main() -> None:
    request = json.load(sys.stdin)
    quoting = Quoting()
    connection = import_module("duckdb").connect(config={"autoinstall_known_extensions": False, "threads": 1})
    connection.register_filesystem(_files_by_another_name())
    source = quoting.text("unlocked://" + request["file"])
    connection.execute(f"ATTACH {source} AS {quoting.name(request['database'])} (READ_ONLY, TYPE duckdb)")
    json.dump(connection.execute(request["sql"]).fetchall(), sys.stdout)


def _files_by_another_name() -> object:
    """DuckDB would serve ``file://`` itself."""
    local = import_module("fsspec.implementations.local").LocalFileSystem
    strip = classmethod(lambda _, path: path.removeprefix("unlocked://"))
    return type("UnlockedFiles", (local,), {"protocol": "unlocked", "_strip_protocol": strip})()


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        sys.exit(str(error).partition("\n")[0])
