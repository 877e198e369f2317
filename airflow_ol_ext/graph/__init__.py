"""Ask saved OpenLineage events of any producer: trace, impact, freshness, audit, coverage, a page. Needs no Airflow."""

from airflow_ol_ext.events._reading import ReadError
from airflow_ol_ext.graph._audit import Audit
from airflow_ol_ext.graph._coverage import Coverage
from airflow_ol_ext.graph._freshness import Freshness
from airflow_ol_ext.graph._graph import LineageGraph
from airflow_ol_ext.graph._listing import Listing
from airflow_ol_ext.graph._names import ColumnNameError
from airflow_ol_ext.graph._trail import Trail

__all__ = ["Audit", "ColumnNameError", "Coverage", "Freshness", "LineageGraph", "Listing", "ReadError", "Trail"]
