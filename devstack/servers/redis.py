from contextlib import contextmanager

from devstack.needs import need_program
from devstack.servers import process


@contextmanager
def running_redis():
    port = process.free_port()
    command = [need_program("redis-server"), "--bind", process.HOST, "--port", str(port), "--save", ""]
    with process.server_folder() as folder, process.serving(command, folder, lambda: process.accepts(port)):
        yield port
