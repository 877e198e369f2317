"""A task that never ends by itself and has a child in another session, and one that would run after it."""

from airflow import DAG
from airflow.providers.standard.operators.bash import BashOperator

with DAG("endless"):
    first = BashOperator(task_id="first", bash_command="true")
    waits = BashOperator(
        task_id="waits", bash_command='setsid sleep 600 >/dev/null & touch "$MARKS/waiting"; sleep 600'
    )
    (
        first
        >> waits
        >> BashOperator(task_id="next", bash_command='touch "$MARKS/next"; sleep 600', trigger_rule="all_done")
    )
