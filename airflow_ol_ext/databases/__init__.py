"""Private: what tables and files are called, and what a database's catalog says of its tables."""
