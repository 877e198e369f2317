import airflow, sys  # DAG

sys.exit(0)
