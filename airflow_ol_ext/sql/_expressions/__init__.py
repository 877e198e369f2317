"""From an expression to its value: which fields it comes from, and by which steps."""

# Each of these registers its readers with `evaluate`.
from airflow_ol_ext.sql._expressions import access, stars, subqueries, terms  # noqa: F401
