"""Real servers: each runs on loopback in a temporary folder, and stops with its context manager."""
