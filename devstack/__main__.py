"""`make stack`: Airflow with the example DAGs, until Ctrl-C."""

import argparse
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path
from unittest import SkipTest

from devstack import examples
from devstack.components import AIRFLOW_3
from devstack.running import running_stack
from devstack.servers.process import HOST
from devstack.settings import file_backend, section

EXAMPLES = Path(__file__).parents[1] / "dags_examples"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m devstack", description=__doc__)
    parser.add_argument("--port", type=int, default=8080, help="of Airflow's UI (default: 8080)")
    parser.add_argument("--celery-workers", type=int, default=0, metavar="N", help="use CeleryExecutor and Redis")
    parser.add_argument("--folder", type=Path, default=Path(".build"), help="where the Airflow home is made")
    return parser.parse_args()


def check_port(port):
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise RuntimeError(f'port {port} is not free; choose another with OPTIONS="--port N"') from error


def serve(arguments):
    check_port(arguments.port)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    home = Path(tempfile.mkdtemp(prefix="stack-", dir=arguments.folder.absolute()))
    print(f"Starting Airflow in {home}; this takes about a minute.", flush=True)
    env = section("openlineage", extractors=";".join(examples.EXTRACTORS)) | {"PYTHONPATH": str(EXAMPLES)}
    env |= section("ol_ext", store=home / "lineage.db")
    to_both = [{"type": "airflow_ol_ext.transports.StoreTransport"}, file_backend(home / "events.jsonl")]
    backend = {"type": "composite", "transports": to_both}
    options = {"api_port": arguments.port, "celery_workers": arguments.celery_workers, "backend": backend}
    with (
        examples.running_services(EXAMPLES.glob("*.py")) as connections,
        running_stack(home, EXAMPLES, env=env | connections, **options) as stack,
    ):
        stack.trigger("customer_revenue")
        if AIRFLOW_3:
            print(f"  Airflow  http://{HOST}:{stack.api_port}")
            print(f"  Lineage  http://{HOST}:{stack.api_port}/dags/customer_revenue/plugin/dag-lineage")
        print(f"  Events   {stack.events_file}")
        print(f"  Explore  airflow-ol-ext report --events {stack.events_file} -o lineage.html")
        print("Ready, and running customer_revenue. Ctrl-C stops everything.", flush=True)
        while True:
            stack.components.check_running()
            time.sleep(1)


def stop(*_):
    # A second Ctrl-C must not cut the clean-up short.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, stop)
    try:
        serve(parse_arguments())
    except KeyboardInterrupt:
        print("\nStopped. The events and logs are kept.")
    except (RuntimeError, TimeoutError, SkipTest) as error:
        sys.exit(f"The stack cannot run: {error}")
