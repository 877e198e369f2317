"""What marks a file that ``[ol_ext] dump_folder`` saved, and that ``airflow-ol-ext sql`` replays."""

DUMP_FORMAT = "airflow-ol-ext.sql-dump"
DUMP_VERSION = 1
