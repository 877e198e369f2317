"""The program behind `make stack`."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import requests

from devstack.event_files import read_events
from devstack.servers.process import HOST, free_port
from tests.support.dags import ROOT

COMMAND = [sys.executable, "-m", "devstack"]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def listening_hosts(processes):
    hosts = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            hosts |= {each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
    return hosts


@pytest.mark.server
@pytest.mark.usefixtures("postgres_server")  # Skips where there is no PostgreSQL.
def test_it_serves_on_loopback_saves_events_and_stops_cleanly(tmp_path):
    port = free_port()
    command = [*COMMAND, "--port", str(port), "--folder", tmp_path]
    stack = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True)
    try:
        assert any(line.startswith("Ready") for line in stack.stdout)
        assert requests.get(f"http://{HOST}:{port}/api/v2/monitor/health", timeout=120).ok
        (events_file,) = tmp_path.glob("stack-*/events.jsonl")
        deadline = time.monotonic() + 600
        while "customer_revenue.build_revenue" not in {event["job"]["name"] for event in read_events(events_file)}:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        tab = f"http://{HOST}:{port}/ol-ext/api/page/answer?dag=customer_revenue"
        while "customer_revenue.load_sample_data" not in requests.get(tab, timeout=120).text:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        processes = psutil.Process(stack.pid).children(recursive=True)
        assert listening_hosts(processes) == {HOST}
    finally:
        os.killpg(stack.pid, signal.SIGINT)  # As a terminal does on Ctrl-C.
        output, _ = stack.communicate(timeout=300)

    assert (stack.returncode, output.strip()) == (0, "Stopped. The events and logs are kept.")
    psutil.wait_procs(processes, timeout=5)
    assert [process for process in processes if is_alive(process)] == []


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        done = subprocess.run(
            [*COMMAND, "--port", str(port), "--folder", tmp_path], cwd=ROOT, capture_output=True, text=True
        )
    assert done.returncode == 1
    assert f"port {port} is not free" in done.stderr
