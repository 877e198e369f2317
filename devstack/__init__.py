"""A real Airflow on PostgreSQL, without Docker. It is behind `make stack`, the stack tests and the Celery benchmark."""
