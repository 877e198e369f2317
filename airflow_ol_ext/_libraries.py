"""The libraries that `capture` wraps. An entry there has a ``wrap(module)``, and is imported with its library."""

from typing import NamedTuple


class Library(NamedTuple):
    name: str
    """For ``[ol_ext] capture``."""
    module: str
    entry: str
    conn_types: tuple[str, ...] = ()
    """Those of the Airflow connections whose hooks use it."""


AIRFLOW = (
    Library("hooks", "airflow.providers.common.sql.hooks.lineage", "hooks"),
    Library("connections", "airflow.sdk.definitions.connection", "connections"),
    Library("connections", "airflow.models.connection", "connections"),
    Library("xcoms", "airflow.sdk.bases.xcom", "xcoms"),
    Library("xcoms", "airflow.models.xcom", "xcoms"),
)
"""These only listen to what Airflow says by itself, so the setting does not apply."""

UNFOLLOWED = {
    "aiokafka": "AIOKafkaProducer.__init__ AIOKafkaConsumer.__init__",
    "aiomysql": "Connection.__init__",
    "asyncpg": "Connection.__init__",
    "cassandra.cluster": "Session.execute_async",
    "clickhouse_driver": "Client.execute Client.execute_iter Client.insert_dataframe",
    "confluent_kafka": "Producer.produce Consumer.subscribe",
    "docker": "APIClient.create_container APIClient.create_service APIClient.exec_create",
    "elasticsearch": "Elasticsearch.perform_request",
    "impala.hiveserver2": "HiveServer2Connection.cursor",
    "jaydebeapi": "Connection.cursor",
    "kafka": "KafkaProducer.send KafkaConsumer.poll KafkaConsumer.__next__",
    "kubernetes.client.api.batch_v1_api": "BatchV1Api.create_namespaced_job",
    "kubernetes.client.api.core_v1_api": "CoreV1Api.create_namespaced_pod",
    "neo4j": "Session.__init__",
    "opensearchpy": "Transport.perform_request",
    "paramiko": "Channel.exec_command Channel.invoke_shell",
    "pg8000.core": "CoreConnection.__init__",
    "prestodb.dbapi": "Connection.cursor",
    "pyathena.connection": "Connection.cursor",
    "pyexasol": "ExaConnection.execute",
    "pyhive.hive": "Connection.cursor",
    "pyhive.presto": "Cursor.execute",
    "pymongo": "MongoClient.__init__ collection.Collection.__init__",
    "pyspark.sql": "SparkSession.__init__",
    "teradatasql": "TeradataConnection.cursor",
    "vertica_python": "Connection.cursor",
}
"""Libraries whose work is not followed, with the methods that show that a task uses them."""

_ARROWS_FORMATS = ("csv", "dataset", "feather", "ipc", "json", "orc", "parquet")

LIBRARIES = (
    Library("processes", "multiprocessing.process", "processes"),
    Library("processes", "airflow.providers.standard.operators.python", "processes"),
    Library("processes", "airflow.operators.python", "processes"),
    # Drivers
    Library("psycopg", "psycopg", "drivers.psycopg", ("postgres",)),
    Library("psycopg2", "psycopg2", "drivers.psycopg2", ("postgres",)),
    Library("sqlite3", "sqlite3", "drivers.sqlite3", ("sqlite",)),
    Library("mysqlclient", "MySQLdb", "drivers.mysqlclient", ("mysql",)),
    Library("pymysql", "pymysql", "drivers.pymysql"),
    Library("mysql-connector", "mysql.connector", "drivers.mysql_connector", ("mysql",)),
    Library("duckdb", "duckdb", "drivers.duckdb", ("duckdb",)),
    Library("snowflake", "snowflake.connector", "drivers.snowflake", ("snowflake",)),
    Library("trino", "trino", "drivers.trino", ("trino",)),
    Library("pymssql", "pymssql", "drivers.pymssql", ("mssql",)),
    Library("pyodbc", "pyodbc", "drivers.pyodbc", ("odbc",)),
    Library("oracledb", "oracledb", "drivers.oracledb", ("oracle",)),
    Library("redshift", "redshift_connector", "drivers.redshift", ("redshift",)),
    Library("databricks", "databricks.sql", "drivers.databricks", ("databricks",)),
    Library("clickhouse", "clickhouse_connect", "drivers.clickhouse", ("clickhouse",)),
    # Clients and data frames
    Library("adbc", "adbc_driver_manager.dbapi", "frames.adbc"),
    Library("adbc", "adbc_driver_postgresql.dbapi", "frames.adbc"),
    Library("adbc", "adbc_driver_sqlite.dbapi", "frames.adbc"),
    Library("azure", "azure.storage.blob", "clients.azure", ("wasb",)),
    Library("azure", "azure.storage.blob.aio", "clients.azure"),
    Library("azure", "azure.storage.filedatalake", "clients.azure", ("adls",)),
    Library("azure", "azure.storage.filedatalake.aio", "clients.azure"),
    Library("bigquery", "google.cloud.bigquery", "clients.bigquery", ("gcpbigquery",)),
    Library("boto3", "aiobotocore.client", "clients.boto"),
    Library("boto3", "botocore.client", "clients.boto", ("aws",)),
    Library("boto3", "s3transfer.manager", "clients.s3transfer"),
    Library("connectorx", "connectorx", "frames.connectorx"),
    Library("fsspec", "adlfs.spec", "clients.fsspec"),
    Library("fsspec", "fsspec", "clients.fsspec"),
    Library("fsspec", "fsspec.asyn", "clients.fsspec"),
    Library("fsspec", "gcsfs.core", "clients.fsspec"),
    Library("fsspec", "gcsfs.extended_gcsfs", "clients.fsspec"),
    Library("fsspec", "s3fs.core", "clients.fsspec"),
    Library("gcs", "google.cloud.storage", "clients.gcs", ("google_cloud_platform",)),
    Library("gcs", "google.cloud.storage.transfer_manager", "clients.gcs"),
    Library("google", "google.api_core.gapic_v1.method", "clients.google"),
    Library("google", "googleapiclient.http", "clients.google"),
    Library("pandas", "pandas", "frames.pandas"),
    Library("polars", "polars", "frames.polars"),
    *(Library("pyarrow", f"pyarrow.{part}", "frames.pyarrow") for part in _ARROWS_FORMATS),
    # Only that they were used
    Library("open", "builtins", "plain_files"),
    *(Library("http", module, "http_calls") for module in ("http.client", "httpx", "aiohttp")),
    # Programs
    Library("programs", "subprocess", "programs"),
    Library("programs", "asyncio.base_subprocess", "programs"),
    *(Library(module.partition(".")[0], module, "unfollowed") for module in UNFOLLOWED),
)
