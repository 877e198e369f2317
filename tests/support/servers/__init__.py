"""Fixtures for the servers of `devstack`, and the servers that only tests need."""
