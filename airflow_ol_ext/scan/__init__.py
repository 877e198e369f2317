"""The lineage of a DAG folder, with no task run. Airflow and the DAG files are imported only in a child process."""

from airflow_ol_ext.scan.folder import FailedFile, ScanResult, scan_folder
from airflow_ol_ext.scan.options import ScanError, ScanOptions, add_scan_arguments, options_from, project_settings

__all__ = [
    "FailedFile",
    "ScanError",
    "ScanOptions",
    "ScanResult",
    "add_scan_arguments",
    "options_from",
    "project_settings",
    "scan_folder",
]
