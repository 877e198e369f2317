import sys
from contextlib import contextmanager
from dataclasses import dataclass

from devstack.needs import need_module
from devstack.servers import process
from devstack.servers.process import HOST

REGION = "us-east-1"
KEY = "testing"


@dataclass(frozen=True)
class Moto(process.Endpoint):
    @property
    def url(self):
        return f"http://{HOST}:{self.port}"

    @property
    def connection(self):
        extra = {"endpoint_url": self.url, "region_name": REGION}
        return {"conn_type": "aws", "login": KEY, "password": process.PASSWORD, "extra": extra}

    @property
    def boto_env(self):
        """Keeps any boto client, whatever its connection, from looking past loopback."""
        return {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": process.PASSWORD,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def env(self, conn_id, **changes):
        return {**super().env(conn_id, **changes), **self.boto_env}

    def client(self, service):
        return need_module("boto3").client(
            service, REGION, endpoint_url=self.url, aws_access_key_id=KEY, aws_secret_access_key=process.PASSWORD
        )

    def new_bucket(self, name=None):
        name = name or process.fresh_name().replace("db_", "bucket-")
        self.client("s3").create_bucket(Bucket=name)
        return name


@contextmanager
def running_moto():
    need_module("moto")
    server = Moto(process.free_port())
    command = [sys.executable, "-m", "moto.server", "--host", HOST, "--port", str(server.port)]
    with process.server_folder() as folder, process.serving(command, folder, lambda: process.accepts(server.port)):
        yield server
