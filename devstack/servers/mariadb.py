import signal
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from devstack.needs import need_module, need_program
from devstack.servers import process
from devstack.servers.process import HOST, PASSWORD


@dataclass(frozen=True)
class MariaDb(process.Endpoint):
    database: str = "mysql"

    @property
    def namespace(self):
        return f"mysql://{HOST}:{self.port}"

    @property
    def connection(self):
        login = {"login": "airflow", "password": PASSWORD}
        return {"conn_type": "mysql", "host": HOST, "port": self.port, "schema": self.database, **login}

    def connect(self):
        driver = need_module("MySQLdb")
        return driver.connect(
            host=HOST, port=self.port, user="airflow", password=PASSWORD, database=self.database, autocommit=True
        )

    def run(self, sql):
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(sql)
            rows = list(cursor.fetchall())
            while cursor.nextset():
                rows = list(cursor.fetchall())
            return rows

    def new_database(self, name=None):
        name = name or process.fresh_name()
        self.run(f"CREATE DATABASE `{name}`")
        return replace(self, database=name)


@contextmanager
def running_mariadb():
    need_module("MySQLdb")
    install, daemon = need_program("mariadb-install-db"), need_program("mariadbd", "/usr/sbin")
    owner = process.unprivileged()
    server = MariaDb(process.free_port())
    with process.server_folder(**owner) as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        process.prepare([install, *common, "--skip-test-db"], folder, **owner)
        account = folder / "account.sql"
        account.write_text(f"GRANT ALL ON *.* TO airflow@'{HOST}' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n")
        account.chmod(0o644)
        network = [f"--bind-address={HOST}", f"--port={server.port}", f"--socket={folder}/socket"]
        command = [daemon, *common, *network, "--skip-name-resolve", f"--init-file={account}"]
        with process.serving(command, folder, lambda: server.run("SELECT 1"), stop=signal.SIGKILL, **owner):
            yield server
