"""An operator that loads a file from S3 into Snowflake: with a mixin, and with an extractor (acme/extractors.py).

Needs the amazon and snowflake providers, and the connections `aws_default` and `snowflake_default`.
"""

from acme.operators import AcmeS3ToSnowflakeOperator
from airflow import DAG

from airflow_ol_ext.mixins import Table, TransferLineageMixin

try:
    from airflow.sdk import BaseHook, BaseOperator, task
except ImportError:  # Before Airflow 3.1
    from airflow.decorators import task
    from airflow.hooks.base import BaseHook
    from airflow.models import BaseOperator

BUCKET = "parcel-drop"
STAGE = "parcel_drop"


class LoadCsvOperator(TransferLineageMixin, BaseOperator):
    template_fields = ("key",)
    lineage_columns = "position"

    def __init__(self, *, key, table, conn_id="snowflake_default", **kwargs):
        super().__init__(**kwargs)
        self.key = key
        self.table = table
        self.conn_id = conn_id

    def lineage_source(self):
        return f"s3://{BUCKET}/{self.key}"

    def lineage_destination(self):
        return Table(self.conn_id, self.table)

    def execute(self, context):
        BaseHook.get_hook(self.conn_id).run(f"COPY INTO {self.table} FROM @{STAGE}/{self.key}")


@task
def load_sample_data():
    from airflow.providers.amazon.aws.hooks.s3 import S3Hook

    s3 = S3Hook("aws_default")
    s3.create_bucket(BUCKET)
    s3.load_string("1,2.5\n2,0.4\n", "sent.csv", BUCKET, replace=True)
    s3.load_string("2,damaged\n", "returned.csv", BUCKET, replace=True)
    BaseHook.get_hook("snowflake_default").run(
        [
            f"CREATE STAGE IF NOT EXISTS {STAGE} URL = 's3://{BUCKET}/'",
            "CREATE OR REPLACE TABLE parcels_sent (parcel_id INTEGER, weight FLOAT)",
            "CREATE OR REPLACE TABLE parcels_returned (parcel_id INTEGER, reason TEXT)",
        ]
    )


with DAG("own_s3_to_snowflake", schedule=None, doc_md=__doc__):
    (
        load_sample_data()
        >> LoadCsvOperator(task_id="with_mixin", key="sent.csv", table="parcels_sent")
        >> AcmeS3ToSnowflakeOperator(
            task_id="with_extractor",
            s3_bucket=BUCKET,
            s3_key="returned.csv",
            stage=STAGE,
            table="parcels_returned",
            snowflake_conn_id="snowflake_default",
        )
    )
