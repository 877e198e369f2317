"""From a command line to steps, without running anything. It reads scripts and SQL files, and keeps no state."""

from collections.abc import Hashable, Mapping, Sequence

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Plan
from airflow_ol_ext.capture.shell.files import UNKNOWN, Files, Stream
from airflow_ol_ext.capture.shell.interpreter import Position, Shell
from airflow_ol_ext.capture.shell.variables import State

__all__ = ["UNKNOWN", "Files", "Plan", "follow"]


def follow(
    command: str | Sequence[str],
    environment: Mapping[str, str],
    folder: str | None,
    *,
    stdin: str = UNKNOWN,
    stdin_file: str | None = None,
    stdout_file: str | None = None,
    inherits_more: bool = False,
    files: Files | None = None,
    endpoints: dict[Hashable, Endpoint] | None = None,
) -> Plan:
    """``command`` is a shell's text, or a program with its arguments. Any text may hold `UNKNOWN`.

    With ``inherits_more``, a variable that ``environment`` lacks is unknown, and not unset. Plans that share
    ``endpoints`` have one object for each database.

    >>> follow("cd /data && aws s3 cp a.csv s3://lake/", {}, None).steps(exit_code=0)[0].destination
    File(location='s3://lake/a.csv', columns=None)
    """
    plan = Plan(files or Files(), {} if endpoints is None else endpoints)
    shell = Shell(plan, State(dict(environment), set(environment), folder or UNKNOWN, is_open=inherits_more))
    source = plan.files.stream(stdin_file) if stdin_file else Stream.of(stdin)
    position = Position(source)
    output = shell.script(command, position) if isinstance(command, str) else shell.start(list(command), position)
    if stdout_file:
        plan.write(output, stdout_file)
    return plan
