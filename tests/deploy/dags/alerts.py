"""Every way in which a DAG alerts someone. Each adds a line to the file $ALERTS."""

import os
from pathlib import Path

from airflow import DAG
from airflow.providers.smtp.operators.smtp import EmailOperator
from airflow.providers.standard.operators.bash import BashOperator


def alert(*_, **__):
    with Path(os.environ["ALERTS"]).open("a") as alerts:
        alerts.write("alert\n")


CALLBACKS = {f"on_{state}_callback": alert for state in ("execute", "success", "failure", "retry", "skipped")}

with DAG("alerts", default_args={"email": "a@example.com", "retries": 1, **CALLBACKS}, on_failure_callback=alert):
    BashOperator(task_id="fails", bash_command="false")
    BashOperator(task_id="skips", bash_command="exit 99")
    BashOperator.partial(task_id="mapped").expand_kwargs([{"bash_command": "false", "email": "b@example.com"}])
    EmailOperator(task_id="mails", to="a@example.com", from_email="b@example.com", subject="s", html_content="c")

with DAG("calm", on_success_callback=[alert]):
    BashOperator(task_id="passes", bash_command="true", on_success_callback=[alert])
