import signal
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from devstack.needs import need_module, need_program
from devstack.servers import process
from devstack.servers.process import HOST, PASSWORD


@dataclass(frozen=True)
class Postgres(process.Endpoint):
    database: str = "postgres"

    @property
    def namespace(self):
        return f"postgres://{HOST}:{self.port}"

    @property
    def connection(self):
        login = {"login": "airflow", "password": PASSWORD}
        return {"conn_type": "postgres", "host": HOST, "port": self.port, "schema": self.database, **login}

    @property
    def uri(self):
        return f"postgresql://airflow:{PASSWORD}@{HOST}:{self.port}/{self.database}"

    def connect(self):
        driver = need_module("psycopg")
        return driver.connect(
            host=HOST, port=self.port, user="airflow", password=PASSWORD, dbname=self.database, autocommit=True
        )

    def run(self, sql):
        with closing(self.connect()) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def new_database(self, name=None):
        name = name or process.fresh_name()
        self.run(f'CREATE DATABASE "{name}"')
        return replace(self, database=name)


@contextmanager
def running_postgres(*options):
    need_module("psycopg")
    debian_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    programs = Path(need_program("initdb", *debian_folders)).resolve().parent
    owner = process.unprivileged()
    server = Postgres(process.free_port())
    with process.server_folder(**owner) as folder:
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        initdb = [programs / "initdb", "-D", "data", "-U", "airflow", "--pwfile=password", "--auth=scram-sha-256"]
        process.prepare([*initdb, "--no-sync", "--encoding=UTF8", "--locale=C"], folder, **owner)
        command = [programs / "postgres", "-D", "data", "-h", HOST, "-p", str(server.port), "-k", "", "-F", *options]
        with process.serving(command, folder, lambda: server.run("SELECT 1"), stop=signal.SIGQUIT, **owner):
            yield server
