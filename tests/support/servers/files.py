"""FTP, SFTP and HTTP servers over one folder, each in a thread."""

import asyncio
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from devstack.servers.process import HOST, PASSWORD
from tests.support.needs import need_module


def _connection(conn_type, port, **more):
    return {"conn_type": conn_type, "host": HOST, "port": port, "login": "airflow", "password": PASSWORD, **more}


@contextmanager
def _in_thread(serve, stop):
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop()
        thread.join(30)


@contextmanager
def running_ftp(folder):
    """Gives the fields of its Airflow connection, as the next two do."""
    authorizer = need_module("pyftpdlib.authorizers").DummyAuthorizer()
    authorizer.add_user("airflow", PASSWORD, str(folder), perm="elrw")
    handler = type("Handler", (need_module("pyftpdlib.handlers").FTPHandler,), {"authorizer": authorizer})
    server = need_module("pyftpdlib.servers").FTPServer((HOST, 0), handler)
    stopping = threading.Event()

    def serve():
        while not stopping.is_set():
            server.serve_forever(timeout=0.05, blocking=False, handle_exit=False)
        server.close_all()

    with _in_thread(serve, stopping.set):
        yield _connection("ftp", server.address[1])


@contextmanager
def running_sftp(folder):
    ssh = need_module("asyncssh")

    class Door(ssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return password == PASSWORD

    async def listen():
        files, key = partial(ssh.SFTPServer, chroot=bytes(folder)), ssh.generate_private_key("ssh-ed25519")
        return await ssh.listen(HOST, 0, server_factory=Door, server_host_keys=[key], sftp_factory=files)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())

    def stop():
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)

    with _in_thread(loop.run_forever, stop):
        yield _connection("sftp", server.get_port(), extra={"look_for_keys": "false", "no_host_key_check": "true"})


@contextmanager
def running_http(folder):
    server = ThreadingHTTPServer((HOST, 0), partial(SimpleHTTPRequestHandler, directory=folder))
    with server, _in_thread(partial(server.serve_forever, 0.05), server.shutdown):
        yield _connection("http", server.server_port)
