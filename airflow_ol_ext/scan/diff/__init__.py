"""What a change breaks: two graphs, compared. Only a scan's child process imports Airflow."""

from airflow_ol_ext.scan.diff.comparison import compare
from airflow_ol_ext.scan.diff.findings import Diff
from airflow_ol_ext.scan.diff.options import DiffOptions, diff_options
from airflow_ol_ext.scan.diff.revisions import Revisions, scan_both

__all__ = ["Diff", "DiffOptions", "Revisions", "compare", "diff_options", "scan_both"]
