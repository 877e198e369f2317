"""Private: from steps and snapshots to a task's graph, and on to facets.

Nothing here imports Airflow, opens a connection, or reads a setting or a clock.
"""
