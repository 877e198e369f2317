"""Where ``replay`` sends: the transport, and the spools inside it."""

from __future__ import annotations

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from openlineage.client.transport import get_default_factory

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli.errors import CommandError
from airflow_ol_ext.compat.transport_config import configured_transport, nested_transports
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.transports import SpoolTransport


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


def spools_in(transport: Any, directory: Path | None, needed: bool) -> list[SpoolTransport]:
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
