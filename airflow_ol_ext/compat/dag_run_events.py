"""A DAG run's own events under ``dag.test()``, which announces no start, and on Airflow 3.0 no end either."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from datetime import datetime, timezone
from importlib import import_module
from typing import Any

from airflow_ol_ext.compat import provider


class _Pool(Executor):
    """In place of the provider's. Its events of a DAG run are sent at once if they are ours, and else not at all."""

    def __init__(self, real: Executor) -> None:
        self.real = real
        self.is_open = False

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if "task" in options:
            return self.real.submit(work, *arguments, **options)
        done: Future[Any] = Future()
        done.set_result(work(*arguments, **options) if self.is_open else None)
        return done

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        provider.listener()._executor = self  # Newer providers let go of their pool after every task.


@contextmanager
def as_a_scheduler() -> Iterator[Callable[[Any, Any], None]]:
    """Gives a function to call with the finished run and its DAG. The provider's own listener makes both events."""
    if not provider.is_enabled():
        yield lambda dag_run, dag: None
        return
    listener, started = provider.listener(), datetime.now(timezone.utc)
    pool = listener._executor = _Pool(listener.executor)

    def announce(finished: Any, dag: Any) -> None:
        pool.is_open = True
        # The provider follows the run's relations, and closes the session that Airflow shares.
        with import_module("airflow.settings").Session.session_factory() as session, session.no_autoflush:
            dag_run = session.get(type(finished), finished.id)
            dag_run.dag = finished.dag or dag
            dag_run.start_date = started  # Airflow puts the logical date there.
            listener.on_dag_run_running(dag_run, "started")
            if dag_run.state == "success":
                listener.on_dag_run_success(dag_run, "success")
            else:
                listener.on_dag_run_failed(dag_run, "task_failure")

    try:
        yield announce
    finally:
        listener._executor = pool.real
