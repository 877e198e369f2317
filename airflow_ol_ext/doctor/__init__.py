"""Private: the checks of ``airflow-ol-ext doctor``.

They run in child processes, because the faults that they look for can end or hang the process that imports Airflow.
"""
