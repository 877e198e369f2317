"""Compares the graph's answers with what generated histories really do on Airflow and PostgreSQL."""
