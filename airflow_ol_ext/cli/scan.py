"""Give the column lineage of a whole DAG folder, with no task run, no metadata database and no network.

The DAG files are imported, in a child process: scan only code that you would let Airflow import. Templates are
rendered, and Python tasks are read and not run. Each task becomes one job event, for any other command's --events.

Exit code: 0 if every file was scanned, 1 if one failed to import, hung or exited, 2 if nothing could be scanned.
"""

import argparse
import sys
from pathlib import Path

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.protocol.wire import dumps
from airflow_ol_ext.scan import ScanError, ScanResult, add_scan_arguments, options_from, scan_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DAG_FOLDER", help="or one DAG file")
    parser.add_argument(
        "--events", metavar="FILE", help="write the events here, in place of what it has; - prints them"
    )
    add_scan_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    events = arguments.events
    if events and events != "-" and (Path(events).is_dir() or not Path(events).parent.is_dir()):
        raise CommandError(f"cannot write {events}: give a file in a folder that exists")
    try:
        options = options_from(arguments, arguments.folder)
        if events and Path(events).resolve() in map(Path.resolve, options.history):
            raise CommandError("--events would overwrite the --history")
        with collector_paused():
            result = scan_folder(arguments.folder, options)
    except ScanError as error:
        raise CommandError(printable(error)) from None
    if not result.events:
        raise CommandError(f"there is no DAG in {arguments.folder}")
    if events:
        _write(result, events)
    for line in result.remarks():
        print(printable(line), file=sys.stderr)
    print(summary(result, has_schemas=bool(options.schemas)), file=sys.stderr if events == "-" else sys.stdout)
    return int(bool(result.failed))


def summary(result: ScanResult, *, has_schemas: bool) -> str:
    coverage = LineageGraph.from_events(result.events).coverage()
    levels = [task.level for task in coverage.tasks if task.job.dag]
    dags = sum(event["job"]["facets"]["jobType"]["jobType"] == "DAG" for event in result.events)
    recalled = sum("from_history" in event["job"]["facets"].get("olExtTask", ()) for event in result.events)
    return "".join(
        [
            f"{counted(len(levels), 'task')} in {counted(dags, 'DAG')}: {levels.count('column'):,} known by column, ",
            f"{levels.count('table'):,} by table, {levels.count('unknown'):,} not at all or only in part, ",
            f"{levels.count('no_data'):,} with no data.",
            f" {recalled:,} from their last runs." * bool(recalled),
            " With --schemas, more may be known by column." * ("table" in levels and not has_schemas),
            f" {counted(len(result.failed), 'file')} failed." * bool(result.failed),
        ]
    )


def _write(result: ScanResult, file: str) -> None:
    text = "".join(f"{dumps(event)}\n" for event in result.events)
    try:
        sys.stdout.write(text) if file == "-" else Path(file).write_text(text, encoding="utf-8")
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"cannot write {file}: {error.strerror}") from None
