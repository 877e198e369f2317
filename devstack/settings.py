"""The stack's Airflow settings, as environment variables."""

import json
import secrets

from airflow_ol_ext._environment import AUTO_EXTRACTOR
from devstack.components import AIRFLOW_3
from devstack.servers.process import HOST, PASSWORD


def section(name, **options):
    return {f"AIRFLOW__{name.upper()}__{key.upper()}": str(value) for key, value in options.items()}


def database_url(scheme, database):
    return f"{scheme}://airflow:{PASSWORD}@{HOST}:{database.port}/{database.database}"


def core_settings(dags_folder, metadata, api_port):
    return {
        **section("database", sql_alchemy_conn=database_url("postgresql+psycopg2", metadata)),
        **section(
            "core",
            dags_folder=dags_folder,
            dags_are_paused_at_creation=False,
            executor="LocalExecutor",
            parallelism=4,
            execution_api_server_url=f"http://{HOST}:{api_port}/execution/",
            simple_auth_manager_all_admins=True,
        ),
        **section("api", base_url=f"http://{HOST}:{api_port}", secret_key=secrets.token_hex(32)),
        **section("api_auth", jwt_secret=secrets.token_hex(32)),
        **section("scheduler", standalone_dag_processor=True),
    }


def lineage_settings(home, backend):
    """The product as the manual sets it up: one extractor, and a spool in front of the backend's transport."""
    spool = {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": str(home / "spool"), "transport": backend}
    return section("openlineage", extractors=AUTO_EXTRACTOR, transport=json.dumps(spool))


def file_backend(events_file):
    return {"type": "file", "log_file_path": str(events_file), "append": True}


def celery_settings(redis_port, metadata):
    return {
        **section("core", executor="CeleryExecutor", parallelism=8),
        **section(
            "celery",
            broker_url=f"redis://{HOST}:{redis_port}/0",
            result_backend=database_url("db+postgresql+psycopg2", metadata),
            worker_concurrency=2,
            sync_parallelism=1,
            operation_timeout=60,
        ),
    }


def settings_for_tests():
    """Only what a test triggers runs, files are parsed once, and a busy machine is not taken for a hung one."""
    common = section("scheduler", use_job_schedule=False) | section("openlineage", execution_timeout=60)
    if AIRFLOW_3:
        parsing = section("dag_processor", min_file_process_interval=3600, dag_file_processor_timeout=300)
        patience = section("workers", execution_api_timeout=60)
    else:
        parsing = section("scheduler", min_file_process_interval=3600) | section("core", dag_file_processor_timeout=300)
        patience = {}
    return common | parsing | patience | section("core", task_success_overtime=120)
