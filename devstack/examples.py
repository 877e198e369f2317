"""What the example DAGs need beyond Airflow and the `warehouse` connection."""

from contextlib import ExitStack, contextmanager

from airflow_ol_ext._environment import AUTO_EXTRACTOR
from devstack.servers.mariadb import running_mariadb
from devstack.servers.moto import running_moto
from devstack.servers.snowflake import running_snowflake

EXTRACTORS = [
    AUTO_EXTRACTOR,
    "acme.extractors.AcmeSqlExtractor",
    "acme.extractors.AcmeS3ToSnowflakeExtractor",
    "acme.extractors.AcmeSplitExtractor",
]


@contextmanager
def running_services(dag_files):
    """Start the servers whose connection ids the files mention, and give the environment that connects to them."""
    sources = "\n".join(file.read_text() for file in dag_files)
    environment = {}
    with ExitStack() as running:
        if "aws_default" in sources or "snowflake_default" in sources:
            moto = running.enter_context(running_moto())
            environment |= moto.env("aws_default")
        if "snowflake_default" in sources:
            environment |= running.enter_context(running_snowflake(moto.url)).env("snowflake_default")
        if '"mariadb"' in sources:
            environment |= running.enter_context(running_mariadb()).new_database().env("mariadb")
        yield environment
