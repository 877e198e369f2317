"""A server starts at its first use and lasts for the session. Each test gets an empty database on it."""

import pytest

from devstack.servers.mariadb import running_mariadb
from devstack.servers.moto import running_moto
from devstack.servers.postgres import running_postgres
from devstack.servers.snowflake import running_snowflake
from tests.support.servers.trino import running_trino


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with running_mariadb() as server:
        yield server


@pytest.fixture(scope="session")
def trino_server():
    with running_trino() as server:
        yield server


@pytest.fixture(scope="session")
def moto_server():
    with running_moto() as server:
        yield server


@pytest.fixture(scope="session")
def snowflake_server(moto_server):
    with running_snowflake(moto_server.url) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    database = postgres_server.new_database()
    yield database
    postgres_server.run(f'DROP DATABASE IF EXISTS "{database.database}" WITH (FORCE)')  # Before it reaches the disk.


@pytest.fixture
def mariadb(mariadb_server):
    return mariadb_server.new_database()


@pytest.fixture
def trino(trino_server):
    return trino_server.new_schema()


@pytest.fixture
def snowflake(snowflake_server):
    return snowflake_server.new_database()
