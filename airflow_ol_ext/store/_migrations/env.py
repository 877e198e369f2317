"""Alembic runs this inside the transaction that `Database` has begun."""

import logging

from alembic import context

# Airflow 2 would print each step on a command's output.
logging.getLogger("alembic.runtime.migration").setLevel(logging.WARNING)
context.configure(**context.config.attributes)
context.run_migrations()
