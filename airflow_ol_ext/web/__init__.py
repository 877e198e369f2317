"""The lineage page: as a saved file, behind `serve`, and as a tab in Airflow."""
