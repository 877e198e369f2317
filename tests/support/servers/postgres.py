from devstack.servers.postgres import running_postgres

__all__ = ["running_postgres"]
