"""Airflow's long-running processes: which there are, and starting and stopping them together."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib.metadata import version

import psutil

from devstack.servers.process import HOST

AIRFLOW_3 = not version("apache-airflow").startswith("2.")
AIRFLOW = [sys.executable, "-m", "airflow"]
STOP_SECONDS = 20


def commands(api_port, celery_workers):
    """Each component's arguments, by name. Log servers stay off: they would listen on every interface."""
    found = {
        "scheduler": ["scheduler", "--skip-serve-logs"],
        "dag-processor": ["dag-processor"],
        "triggerer": ["triggerer", "--skip-serve-logs"],
    }
    if AIRFLOW_3:
        found["api-server"] = ["api-server", "--host", HOST, "--port", str(api_port)]
    for number in range(1, celery_workers + 1):
        name = f"worker-{number}"
        found[name] = ["celery", "worker", "--skip-serve-logs", "--celery-hostname", name, "--pid", f"{name}.pid"]
    return found


class Components:
    def __init__(self, home):
        self._home = home
        self._processes = {}

    def start(self, name, arguments, environment):
        with self.log_file(name).open("wb") as log:
            self._processes[name] = psutil.Popen(
                [*AIRFLOW, *arguments],
                env=environment,
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def log_file(self, name):
        return self._home / f"{name}.log"

    def check_running(self):
        for name, process in self._processes.items():
            if process.poll() is not None:
                log = self.log_file(name).read_text(errors="replace")
                raise RuntimeError(f"{name} stopped with exit code {process.returncode}:\n{log[-4000:]}")

    def stop(self):
        """Ask each component to stop, then kill whatever of it is left."""
        leaders = [process for process in self._processes.values() if process.poll() is None]
        everything = [*leaders, *(child for leader in leaders for child in leader.children(recursive=True))]
        for leader in leaders:
            leader.terminate()
        psutil.wait_procs(leaders, timeout=STOP_SECONDS)
        for process in everything:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(leaders, timeout=STOP_SECONDS)


@contextmanager
def running_components(home, environment, arguments_by_name):
    components = Components(home)
    try:
        for name, arguments in arguments_by_name.items():
            components.start(name, arguments, environment)
        yield components
    finally:
        components.stop()
