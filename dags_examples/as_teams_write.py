"""A DAG with no line of lineage in it, as teams write them. Runs on PostgreSQL, as the connection `warehouse`.

A team's own operator uses a cursor, a helper uses SQLAlchemy, and one task tries a correction and rolls it back.
`plan_revenue` gets column lineage from `subscriptions`. `churn_scores` gets none, as its rows went through Python, and
is still reached from the columns that were read. `plan_prices` is not written at all.
"""

from contextlib import closing

import sqlalchemy
from airflow import DAG
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.standard.operators.python import PythonOperator

try:
    from airflow.sdk import BaseOperator
except ImportError:
    from airflow.models import BaseOperator

TABLES = """
DROP TABLE IF EXISTS subscriptions, plan_prices, plan_revenue, churn_scores;
CREATE TABLE subscriptions (id int, email text, plan text, months int);
CREATE TABLE plan_prices AS SELECT 'basic' AS plan, 5.0 AS price;
CREATE TABLE plan_revenue (plan text, revenue numeric);
CREATE TABLE churn_scores (subscription int, score real)
"""


class SeedOperator(BaseOperator):
    def execute(self, context):
        with closing(PostgresHook("warehouse").get_conn()) as connection, connection.cursor() as cursor:
            cursor.execute(TABLES)
            for number, email in enumerate(["ada@example.com", "alan@example.com"]):
                cursor.execute(f"INSERT INTO subscriptions VALUES ({number}, '{email}', 'basic', {number + 3})")
            connection.commit()


def sum_revenue():
    with closing(PostgresHook("warehouse").get_conn()) as connection, connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMP TABLE paid AS SELECT plan, months * price AS paid FROM subscriptions NATURAL JOIN plan_prices"
        )
        cursor.execute("INSERT INTO plan_revenue SELECT plan, sum(paid) FROM paid GROUP BY plan")
        connection.commit()


def score_churn():
    engine = PostgresHook("warehouse").get_sqlalchemy_engine()
    scores = sqlalchemy.Table("churn_scores", sqlalchemy.MetaData(), autoload_with=engine)
    with engine.begin() as connection:
        rows = connection.execute(sqlalchemy.text("SELECT id, months FROM subscriptions"))
        connection.execute(scores.insert(), [{"subscription": row.id, "score": 1 / row.months} for row in rows])


def try_new_prices():
    with closing(PostgresHook("warehouse").get_conn()) as connection, connection.cursor() as cursor:
        cursor.execute("UPDATE plan_prices p SET price = r.revenue FROM plan_revenue r WHERE r.plan = p.plan")
        connection.rollback()


with DAG("as_teams_write", schedule=None, doc_md=__doc__):
    revenue, churn, prices = (
        PythonOperator(task_id=function.__name__, python_callable=function)
        for function in (sum_revenue, score_churn, try_new_prices)
    )
    SeedOperator(task_id="seed") >> [revenue, churn]
    revenue >> prices
