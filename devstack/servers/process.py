"""What all the servers share: a port, a folder, a process, and a way for Airflow to connect."""

import json
import os
import pwd
import secrets
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"
PASSWORD = "planted-connection-password"
START_SECONDS = 240


@dataclass(frozen=True)
class Endpoint:
    """Something that an Airflow connection can point at."""

    port: int

    @property
    def connection(self):
        """The fields of the Airflow connection."""
        raise NotImplementedError

    def env(self, conn_id, **changes):
        """The environment that gives Airflow this connection under ``conn_id``."""
        return {f"AIRFLOW_CONN_{conn_id.upper()}": json.dumps({**self.connection, **changes})}


def free_port():
    """One below those that the system hands out, which another process could get while a slow server starts."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port


def fresh_name():
    return f"db_{uuid.uuid4().hex[:8]}"


def unprivileged():
    """Arguments of ``Popen`` for a program that refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def server_folder(user=None, group=None, **_):
    with tempfile.TemporaryDirectory(prefix="ol-ext-server-", ignore_cleanup_errors=True) as folder:
        if user is not None:
            os.chown(folder, user, group)
        yield Path(folder)


def prepare(command, folder, **popen):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=START_SECONDS, **popen)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"


@contextmanager
def serving(command, folder, probe, stop=signal.SIGTERM, **popen):
    """Run ``command`` until the block ends. The block starts once ``probe()`` stops raising."""
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, **popen
        )
    try:
        _wait_until_ready(process, probe, log)
        yield
    finally:
        process.send_signal(stop)
        try:
            process.wait(timeout=30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def accepts(port):
    socket.create_connection((HOST, port), timeout=5).close()


def _wait_until_ready(process, probe, log):
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            return probe()
        except Exception as error:
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{process.args[0]} did not start:\n{log.read_text()[-4000:]}") from error
        time.sleep(0.1)
