import airflow, os  # DAG

raise ValueError("cannot reach " + os.environ["AIRFLOW_CONN_SHOP"])
