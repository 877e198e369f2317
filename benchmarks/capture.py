"""What capture costs a task, beside the same task without it: ``python -m benchmarks.capture``."""

import statistics
import tempfile
import time
import tracemalloc
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks.one_task import configure, instance_of, load_plugins
from devstack.servers.postgres import running_postgres
from tests.support.forks import in_fork

STATEMENTS, TURNS = 100_000, 100
KINDS = {
    "bound values": lambda cursor, n: cursor.execute("INSERT INTO t (id, name) VALUES (%s, %s)", (n, "name")),
    "values in the text": lambda cursor, n: cursor.execute(f"INSERT INTO t (id, name) VALUES ({n}, 'name {n}')"),
    "two in turn": lambda cursor, n: cursor.execute(
        "INSERT INTO t (id) VALUES (%s)" if n % 2 else "SELECT id FROM one WHERE id = %s", (n,)
    ),
}


def serve_turns(driver, uri, send, *, is_watched):
    """Each side has a process of its own, as wrappers are a whole process's. They take turns, to share any noise."""
    from multiprocessing import get_context

    def side(pipe):
        from airflow_ol_ext import capture

        if is_watched:
            capture.start(None)
        with closing(import_module(driver).connect(uri)) as connection:
            cursor = connection.cursor()
            while numbers := pipe.recv():
                started = time.perf_counter()
                for number in numbers:
                    send(cursor, number)
                connection.commit()
                pipe.send(time.perf_counter() - started)

    ours, theirs = get_context("fork").Pipe()
    get_context("fork").Process(target=side, args=[theirs]).start()
    return ours


def statements(driver, uri, send):
    pipes, size = [serve_turns(driver, uri, send, is_watched=each) for each in (True, False)], STATEMENTS // TURNS
    seconds = [[], []]
    for turn in range(TURNS):
        for side in (turn % 2, 1 - turn % 2):
            pipes[side].send(range(turn * size, (turn + 1) * size))
            seconds[side].append(pipes[side].recv())
    for pipe in pipes:
        pipe.send(None)
    return sum(seconds[0]), sum(seconds[1]), statistics.median(a / b for a, b in zip(*seconds, strict=True))


def kilobytes_kept(uri, texts):
    from airflow_ol_ext import capture

    capture.start(None)
    cursor = import_module("psycopg2").connect(uri).cursor()
    cursor.execute("SELECT 0 FROM one")
    tracemalloc.start()
    for text in texts:
        cursor.execute(text)
    return tracemalloc.get_traced_memory()[0] / 1000


def idle_task():
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener
    from airflow.providers.standard.operators.python import PythonOperator

    from airflow_ol_ext.extractors._listener import CaptureListener, RoutingListener

    routing, task_instance = RoutingListener(), instance_of(PythonOperator(task_id="idle", python_callable=print))
    watcher, providers = CaptureListener(routing), get_openlineage_listener()
    providers._execute = lambda *_, **__: None  # The event itself is made in a fork, with or without capture.
    routing.on_task_instance_running(task_instance)
    providers.on_task_instance_running(None, task_instance)
    started = time.perf_counter()
    watcher.on_task_instance_running()
    routing.before_stopping()
    return time.perf_counter() - started


def report(database):
    database.run("CREATE TABLE t (id int, name text); CREATE TABLE one AS SELECT 1 AS id")
    for driver in ("psycopg2", "psycopg"):
        for kind, send in KINDS.items():
            ours, bare, ratio = statements(driver, database.uri, send)
            print(f"{driver}, {kind}: {ours:.2f} s with capture, {bare:.2f} s without; median of turns {ratio:.3f}")
    for count in (10_000, 100_000):
        alike = in_fork(lambda n=count: kilobytes_kept(database.uri, (f"SELECT {each} FROM one" for each in range(n))))
        apart = in_fork(
            lambda n=count: kilobytes_kept(database.uri, (f"SELECT id c{each} FROM one" for each in range(n)))
        )
        print(f"{count:,} statements keep {alike:,.0f} kB if only their values differ, {apart:,.0f} kB if all differ")


def main():
    with tempfile.TemporaryDirectory() as home:
        configure(Path(home), {})
        import_module("airflow.providers.standard.operators.python")
        load_plugins()
        seconds = statistics.median(in_fork(idle_task) for _ in range(21))
        print(f"A task that touches no data: {seconds * 1000:.1f} ms to start and stop")
        with running_postgres() as server:
            report(server.new_database())


if __name__ == "__main__":
    main()
