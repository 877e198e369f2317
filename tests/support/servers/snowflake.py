from devstack.servers.snowflake import Snowflake

__all__ = ["Snowflake"]
