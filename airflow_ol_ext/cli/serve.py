"""Take any producer's events over HTTP into a store, and serve the lineage page and its JSON API.

Sending events needs [ol_ext] store_token, or AIRFLOW__OL_EXT__STORE_TOKEN, as a bearer token. So does reading, on any
address but 127.0.0.1: a browser asks for it as a password.
"""

import argparse
import socket

from airflow_ol_ext import settings
from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.asking import add_store_argument, opened_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: %(default)s")
    parser.add_argument("--port", type=int, default=5000, metavar="N", help="0 takes a free one; default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    try:
        import uvicorn

        from airflow_ol_ext.web.server import INTAKE, application, is_loopback
    except ModuleNotFoundError as error:
        raise CommandError(f"serve needs {error.name}: pip install 'airflow-ol-ext[serve]'") from None
    host, token = arguments.host, settings.store_token()
    if not (token or is_loopback(host)):
        raise CommandError(f"others could read the lineage on {printable(host)}: set [ol_ext] store_token first")
    with opened_store(arguments) as store, _listening(host, arguments.port) as listener:
        store.add([])
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving {printable(store.label)} at {url}")
        print(
            f"Events go to {url}{INTAKE}" if token else "It takes no events: [ol_ext] store_token is not set.",
            flush=True,
        )
        config = uvicorn.Config(application(store, token=token, host=host), log_level="warning", ws="none")
        uvicorn.Server(config).run([listener])
    return 0


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"cannot listen on {printable(host)}, port {port}: {error}") from None
