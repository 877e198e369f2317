"""Airflow's simple auth manager has no rights by DAG. This one does."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager

READABLE = {"ana": {"shop"}, "guest": set()}


class AuthManager(SimpleAuthManager):
    def is_authorized_dag(self, *, user, details=None, **rest):
        if details and details.id and details.id not in READABLE.get(user.username, [details.id]):
            return False
        return super().is_authorized_dag(user=user, details=details, **rest)
