"""One small entry a driver: where it connects, which calls send SQL, and what it says of its transactions."""
