import os
import signal
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from devstack.servers import process
from devstack.servers.process import HOST
from tests.support.needs import need_module, need_program

CATALOGS = ("lake", "archive")


@dataclass(frozen=True)
class Trino(process.Endpoint):
    """Both of its catalogs, ``lake`` and ``archive``, are held in memory."""

    schema: str = "default"

    @property
    def namespace(self):
        return f"trino://{HOST}:{self.port}"

    @property
    def connection(self):
        place = {"host": HOST, "port": self.port, "schema": self.schema}
        return {"conn_type": "trino", "login": "airflow", "extra": {"catalog": "lake"}, **place}

    def run(self, *statements):
        driver = need_module("trino.dbapi")
        connection = driver.connect(HOST, self.port, "airflow", catalog="lake", schema=self.schema, max_attempts=1)
        with closing(connection):
            return [connection.cursor().execute(sql).fetchall() for sql in statements][-1]

    def new_schema(self):
        name = process.fresh_name()
        self.run(*(f"CREATE SCHEMA {catalog}.{name}" for catalog in CATALOGS))
        return replace(self, schema=name)


@contextmanager
def running_trino():
    """Needs conda-forge's ``trino-server``, on PATH or in the prefix that ``OL_EXT_TRINO_PREFIX`` names."""
    need_module("trino")
    launcher = need_program("trino-server", Path(os.environ.get("OL_EXT_TRINO_PREFIX", "/opt/trino")) / "bin")
    prefix = Path(launcher).parent.parent
    home = prefix / "opt" / "trino-server"
    server = Trino(process.free_port())
    with process.server_folder() as folder:
        _configure(folder, home, server.port)
        # The launcher insists on loading every plugin, which takes most of the start-up time.
        java = [prefix / "bin" / "java", "-Xmx1G", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true"]
        command = [*java, "-cp", f"{home}/lib/*", "-Dconfig=etc/config.properties", "io.trino.server.TrinoServer"]
        with process.serving(command, folder, lambda: _store_a_row(server), stop=signal.SIGKILL):
            yield server


def _store_a_row(server):
    server.run("DROP TABLE IF EXISTS ready", "CREATE TABLE ready AS SELECT 1 AS one")


def _configure(folder, home, port):
    (folder / "plugin").mkdir()
    (folder / "plugin" / "memory").symlink_to(home / "plugin" / "memory")
    (folder / "etc" / "catalog").mkdir(parents=True)
    for catalog in CATALOGS:
        (folder / "etc" / "catalog" / f"{catalog}.properties").write_text("connector.name=memory\n")
    settings = {
        "coordinator": "true",
        "node.environment": "test",
        "node.bind-ip": HOST,
        "node.internal-address": HOST,
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": f"http://{HOST}:{port}",
        "plugin.dir": folder / "plugin",
    }
    (folder / "etc" / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
