"""Deliver the events that wait in the spool, or those in the given files.

The transport is the one in Airflow's own config, unless --transport gives another. It is safe to run at any time, also
while tasks emit and while another replay runs. The exit code is 1 if an event could not be delivered.
"""

import argparse
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from openlineage.client.transport import get_default_factory

from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.progress import sending_progress
from airflow_ol_ext.compat.transport_config import configured_transport, nested_transports
from airflow_ol_ext.events._reading import ReadError, SavedEvent, Skipped, SkipTally, read_events
from airflow_ol_ext.protocol.typed import typed_event
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.transports import SpoolTransport
from airflow_ol_ext.transports._spool.backend import Backend, Blame
from airflow_ol_ext.transports._spool.backlog import Backlog, backlog_of, requeue, set_aside_files
from airflow_ol_ext.transports._spool.drain import Drain
from airflow_ol_ext.transports._spool.folder import SpoolFolder
from airflow_ol_ext.transports._spool.queues import FORMAT, address_in, is_ours, is_queue, queues_in

_SET_ASIDE_SHOWN = 10
_FAULTS_IN_A_ROW = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="files or folders of events to send, or - for stdin")
    parser.add_argument("--status", action="store_true", help="show what is waiting, and send nothing")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="of --status")
    parser.add_argument("--requeue", action="store_true", help="also try again the events that were set aside")
    parser.add_argument("--directory", type=Path, help="another spool folder, or one queue in a spool folder")
    parser.add_argument("--transport", metavar="JSON", help="a transport's config; Airflow's is then not read")


def run(arguments: argparse.Namespace) -> int:
    if arguments.status and (arguments.files or arguments.requeue):
        raise CommandError("--status changes nothing, so it takes neither files nor --requeue")
    if arguments.format == "json" and not arguments.status:
        raise CommandError("--format json goes with --status")
    if (directory := arguments.directory) and not (is_queue(directory) or any(directory.glob("v[0-9]*"))):
        raise CommandError(f"{directory} is not a spool folder: it has no {FORMAT}/ in it")
    try:
        return _status(arguments) if arguments.status else _replay(arguments)
    except BrokenPipeError:
        raise
    except (OSError, ReadError) as error:
        raise CommandError(str(error)) from None


def _status(arguments: argparse.Namespace) -> int:
    if arguments.directory:
        folders = [SpoolTransport(arguments.directory, {"type": "noop"})._folder]
        folders[0].address = next(map(address_in, filter(is_ours, queues_in(arguments.directory))), "")
    else:
        folders = [spool._folder for spool in _spools_in(transport_from(arguments.transport), None, needed=True)]
    backlogs = [backlog_of(folder) for folder in folders]
    if arguments.format == "json":
        shown = [vars(each) | {"other_queues": [queue._asdict() for queue in each.other_queues]} for each in backlogs]
        print(json.dumps(shown, indent=2))
    else:
        for backlog in backlogs:
            _show(backlog)
    return 0


def _replay(arguments: argparse.Namespace) -> int:
    transport = transport_from(arguments.transport)
    spools = _spools_in(transport, arguments.directory, needed=not arguments.files)
    for spool in spools if arguments.requeue else ():
        _say(f"{spool.directory}: put back {_events(requeue(spool._folder))} that had been set aside.")
    already_aside = _set_aside_in(spools)
    is_complete = send_all(read_events(arguments.files), transport, " from files") if arguments.files else True
    for spool in spools:
        with spool._backend_in_use:
            is_complete &= _drain(spool._folder, spool._backend, {str(each._folder.find()) for each in spools})
    return 0 if is_complete and _set_aside_in(spools) <= already_aside else 1


def _set_aside_in(spools: list[SpoolTransport]) -> set[Path]:
    return {path for spool in spools for path in set_aside_files(spool._folder)}


def send_all(pieces: Iterable[SavedEvent | Skipped], transport: Any, origin: str) -> bool:
    backend, skipped = Backend(transport), SkipTally()
    sent = refused = faults = 0
    stopped = None
    with sending_progress(total=None) as show:
        for piece in pieces:
            if not isinstance(piece, SavedEvent):
                skipped.add(piece)
            elif (setback := backend.send(typed_event(piece.event), retrying=True)) is None:
                sent, faults = sent + 1, 0
                show(sent)
            elif (
                setback.blame is Blame.BACKEND
                or (faults := faults + (setback.blame is Blame.EITHER)) == _FAULTS_IN_A_ROW
            ):
                stopped = f"Stopped at {piece.place}, which was not sent, nor anything after it: {setback.reason}"
                break
            else:
                refused += 1
                _say(f"{piece.place}: not accepted: {setback.reason}")
    for line in filter(None, [*skipped.summary(), stopped]):
        _say(line)
    _say(f"Sent {_events(sent)}{origin}" + (f"; {refused:,} not accepted." if refused else "."))
    return bool(sent) and not (stopped or refused or skipped.damaged)


def _drain(folder: SpoolFolder, backend: Backend, drained: set[str]) -> bool:
    if folder.find():
        folder.sweep()
    with sending_progress(total=sum(1 for _ in folder.entries())) as show, _unlogged(Drain.__module__):
        drain = Drain(folder, backend, retrying=True, on_progress=lambda drain: show(drain.delivered)).run()
    backlog = backlog_of(folder)
    backlog.other_queues = [queue for queue in backlog.other_queues if queue.path not in drained]
    _say(f"{folder.directory}: delivered {_events(drain.delivered)}, set aside {drain.set_aside:,}.")
    if backlog.waiting or backlog.set_aside or backlog.other_formats or backlog.other_queues:
        _show(backlog)
    if drain.setback and backlog.waiting:
        _say(f"Could not deliver: {drain.setback.reason}")
        return False
    return not backlog.other_formats and all(queue.waiting == 0 for queue in backlog.other_queues)


def _show(backlog: Backlog) -> None:
    details = f" of {backlog.runs:,} run(s), {backlog.bytes / 1e6:,.1f} MB, since {backlog.oldest}"
    _say(f"{backlog.directory}: {_events(backlog.waiting)} waiting{details if backlog.waiting else ''}.")
    for line in backlog.next_events:
        _say(f"  {line}")
    if backlog.waiting > len(backlog.next_events):
        _say(f"  and {backlog.waiting - len(backlog.next_events):,} more")
    if backlog.set_aside:
        _say(f"{_events(len(backlog.set_aside))} set aside; --requeue tries them again. The latest:")
    for item in backlog.set_aside[-_SET_ASIDE_SHOWN:]:
        _say(f"  {item['file']}: {item['reason']}")
    for queue in backlog.other_queues:
        _say(str(queue))
    for name in backlog.other_formats:
        _say(f"{name}/ was written by another version of airflow-ol-ext. Replay it with that version.")


@contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """The summary says the same, once."""
    logger = logging.getLogger(name)
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _events(count: int) -> str:
    return counted(count, "event")


def _say(line: str) -> None:
    print(printable(line))


def transport_from(config: str | None) -> Any:
    if os.environ.get("OPENLINEAGE_DISABLED", "").strip().lower() == "true":
        raise CommandError("OPENLINEAGE_DISABLED is true, so events would be thrown away; unset it for this command")
    try:
        settings = None if config is None else json.loads(config)
    except ValueError as error:
        raise CommandError(f"--transport is not JSON: {error}") from None
    if config is not None and not (isinstance(settings, dict) and settings.get("type")):
        raise CommandError('--transport must be an object with a "type"')
    try:
        with redirect_stdout(sys.stderr):  # Airflow logs there.
            transport = get_default_factory().create(settings) if settings else configured_transport()
            list(nested_transports(transport))  # Older composites build theirs on first use.
    except Exception as error:
        raise CommandError(f"the transport cannot be set up: {printable(scrub_text(str(error)))}") from None
    if transport is None:
        raise CommandError("no transport is configured: set [openlineage] transport, or pass --transport")
    return transport


def _spools_in(transport: Any, directory: Path | None, needed: bool) -> list[SpoolTransport]:
    spools = [inner for inner in nested_transports(transport) if isinstance(inner, SpoolTransport)]
    if len({(spool.directory, spool._folder.address) for spool in spools}) < len(spools):
        raise CommandError("two spools share a folder and an address, so their events would mix; give each a folder")
    if directory is None:
        if needed and not spools:
            raise CommandError("the transport has no SpoolTransport in it; name files to send, or a --directory")
        return spools
    if len(spools) > 1:
        raise CommandError("there are several spools; say with --transport where the events in --directory should go")
    return [SpoolTransport(directory, spools[0]._backend.source if spools else transport)]
