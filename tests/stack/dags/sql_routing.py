"""SQL tasks that the provider's matching by exact class name would miss, and two that test their look-ups."""

import time
from datetime import datetime

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook


class TeamsOperator(SQLExecuteQueryOperator):
    pass


class HangsInLineage(PostgresHook):
    is_task = False

    def get_conn(self):
        if not HangsInLineage.is_task:
            time.sleep(600)
        return super().get_conn()


class SlowCatalogOperator(SQLExecuteQueryOperator):
    def get_db_hook(self):
        return HangsInLineage(postgres_conn_id=self.conn_id)

    def execute(self, context):
        HangsInLineage.is_task = True
        return super().execute(context)


with DAG("sql_routing", start_date=datetime(2026, 1, 1), schedule=None, default_args={"conn_id": "warehouse"}):
    seed = TeamsOperator(
        task_id="subclass", sql="CREATE TABLE IF NOT EXISTS routing_kinds AS SELECT relkind FROM pg_class"
    )
    seed >> TeamsOperator.partial(task_id="mapped").expand(
        sql=[f"CREATE OR REPLACE VIEW routing_{name} AS SELECT * FROM routing_kinds" for name in ("a", "b")]
    )
    seed >> SlowCatalogOperator(
        task_id="slow_catalog", sql="INSERT INTO routing_kinds (relkind) SELECT relkind FROM routing_kinds"
    )
    # The function leaves a mark in the catalog, which the task's last event must show.
    prepare = TeamsOperator(
        task_id="prepare_mark",
        sql=[
            "DROP TABLE IF EXISTS routing_marked",
            "CREATE TABLE routing_marked AS SELECT 1 AS id",
            "CREATE OR REPLACE FUNCTION routing_mark() RETURNS int LANGUAGE sql "
            "AS $$ COMMENT ON COLUMN routing_marked.id IS 'marked'; SELECT 1 $$",
        ],
    )
    marks = TeamsOperator(task_id="rows_only", sql="SELECT id, routing_mark() FROM routing_marked")
    prepare >> marks >> TeamsOperator(task_id="after_mark", sql="SELECT id FROM routing_marked")
