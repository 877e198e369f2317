import os
import signal
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from devstack.needs import need_module
from devstack.servers import process
from devstack.servers.process import HOST, PASSWORD

ACCOUNT = "acme-analytics"


@dataclass(frozen=True)
class Snowflake(process.Endpoint):
    """fakesnow behind TLS, because Airflow's hook cannot be told to use plain HTTP."""

    authority_file: Path
    database: str = "WAREHOUSE"
    # The provider takes a connection's host for its account, and adds the default region.
    namespace = f"snowflake://{HOST}.us-west-1.aws"

    @property
    def connection(self):
        place = {"account": ACCOUNT, "database": self.database, "host": HOST, "port": self.port}
        # insecure_mode turns off OCSP checks, which would leave loopback.
        extra = {**place, "insecure_mode": True, "session_parameters": {"CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False}}
        return {"conn_type": "snowflake", "login": "airflow", "password": PASSWORD, "schema": "PUBLIC", "extra": extra}

    @property
    def connector_env(self):
        return {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "REQUESTS_CA_BUNDLE": str(self.authority_file)}

    def env(self, conn_id, **changes):
        return {**super().env(conn_id, **changes), **self.connector_env}

    def run(self, *statements):
        with mock.patch.dict(os.environ, self.connector_env):
            connect = need_module("snowflake.connector").connect
            connection = connect(user="airflow", password=PASSWORD, schema="PUBLIC", **self.connection["extra"])
            with closing(connection):
                return [connection.cursor().execute(sql).fetchall() for sql in statements][-1]

    def new_database(self, name=None):
        """fakesnow creates a database, and its schema, at the first connection."""
        return replace(self, database=name or process.fresh_name().upper())


@contextmanager
def running_snowflake(s3_url=""):
    """With the URL of a moto server, stages on ``s3://`` read from it."""
    need_module("fakesnow")
    authority = need_module("trustme").CA()
    with process.server_folder() as folder:
        authority.cert_pem.write_to_path(folder / "authority.pem")
        authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        server = Snowflake(process.free_port(), folder / "authority.pem")
        command = [sys.executable, "-I", Path(__file__).with_name("fakesnow_main.py"), HOST, str(server.port), s3_url]
        env = {**os.environ, **server.connector_env, "AWS_EC2_METADATA_DISABLED": "true", "TMPDIR": str(folder)}
        with process.serving(command, folder, lambda: process.accepts(server.port), stop=signal.SIGKILL, env=env):
            yield server
