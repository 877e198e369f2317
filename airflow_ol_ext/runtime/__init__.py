"""Private: one event of a running task, within a deadline and through one exit, without ever failing the task."""
