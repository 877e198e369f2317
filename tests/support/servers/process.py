from devstack.servers.process import HOST, PASSWORD, free_port

__all__ = ["HOST", "PASSWORD", "free_port"]
