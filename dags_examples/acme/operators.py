"""Operators that know nothing of lineage."""

try:
    from airflow.sdk import BaseHook, BaseOperator
except ImportError:  # Before Airflow 3.1
    from airflow.hooks.base import BaseHook
    from airflow.models import BaseOperator


class AcmeSqlOperator(BaseOperator):
    template_fields = ("script",)

    def __init__(self, *, script, database_conn_id, **kwargs):
        super().__init__(**kwargs)
        self.script = script
        self.database_conn_id = database_conn_id

    def execute(self, context):
        BaseHook.get_hook(self.database_conn_id).run(self.script)


class AcmeS3ToSnowflakeOperator(BaseOperator):
    """Loads a CSV file through a stage that points at its bucket."""

    template_fields = ("s3_key",)

    def __init__(self, *, s3_bucket, s3_key, stage, table, snowflake_conn_id, **kwargs):
        super().__init__(**kwargs)
        self.s3_bucket = s3_bucket
        self.s3_key = s3_key
        self.stage = stage
        self.table = table
        self.snowflake_conn_id = snowflake_conn_id

    def execute(self, context):
        BaseHook.get_hook(self.snowflake_conn_id).run(f"COPY INTO {self.table} FROM @{self.stage}/{self.s3_key}")


class AcmeSplitOperator(BaseOperator):
    """Makes one table for each value of a column."""

    def __init__(self, *, source, by, conn_id, **kwargs):
        super().__init__(**kwargs)
        self.source = source
        self.by = by
        self.conn_id = conn_id
        self.created_tables = []

    def execute(self, context):
        hook = BaseHook.get_hook(self.conn_id)
        for number, (value,) in enumerate(hook.get_records(f"SELECT DISTINCT {self.by} FROM {self.source} ORDER BY 1")):
            table = f"{self.source}_part_{number}"
            hook.run([f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} AS SELECT * FROM {self.source} LIMIT 0"])
            rows = f"SELECT * FROM {self.source} WHERE {self.by} = {hook.placeholder}"
            hook.run(f"INSERT INTO {table} {rows}", parameters=[value])
            self.created_tables.append(table)
