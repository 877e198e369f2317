"""Who is logged in to Airflow's API server, and what they may read. Only that server imports this."""

from typing import Any

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import get_user
from airflow.models.dag import DagModel
from airflow.providers.openlineage.conf import namespace
from airflow.utils.session import create_session
from sqlalchemy import select

__all__ = ["get_user", "namespace", "readable_dags"]


def readable_dags(user: Any) -> tuple[set[str], bool]:
    """Their ids, and whether that is all of them."""
    readable = get_auth_manager().get_authorized_dag_ids(user=user)
    with create_session() as session:
        return readable, readable.issuperset(session.scalars(select(DagModel.dag_id)))
