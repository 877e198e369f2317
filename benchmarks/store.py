"""The store on PostgreSQL: eight writers, and questions as the history grows.

    python -m benchmarks.store [--tables 10000] [--runs 1000000]

It starts its own server, with fsync on. Two days of events are really sent; earlier days are copied from one in SQL.
"""

import argparse
import gc
import json
import multiprocessing
import os
import time
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import islice

from airflow_ol_ext.store import Store
from airflow_ol_ext.transports import StoreTransport
from benchmarks.graph_events import LAYERS, START, _events, table_names
from devstack.servers.postgres import running_postgres

WRITERS = 8
TIMED_EVENTS = 4_000
REBUILT = LAYERS[4:]
"""The earlier layers are appended to."""
FIRST_DAY = str(START.date())

_KEY = "(('x' || encode(substr(sha256(convert_to({}, 'UTF8')), 1, 8), 'hex'))::bit(64) >> 1)::bigint".format
_ID = "run_text || '-' || day"
_RUN_KEY = _KEY(f"format('((''airflow'', %L), %L)', name, {_ID})")
_DAYS = "generate_series({first}, {last}) day"
_SHIFT = "day * 86400000000"
_DATE = f"(date '{FIRST_DAY}' - day)::text"
_MODELS = f"""
    CREATE TABLE models AS SELECT *, body::json -> 'job' ->> 'name' AS name, body::json -> 'run' ->> 'runId' AS run_text
    FROM ol_ext_events WHERE moment < {(START + timedelta(days=1)).timestamp() * 1e6}"""
_COPIES = f"""
    INSERT INTO ol_ext_events
    SELECT md5(id || day), replace(replace(body, run_text, {_ID}), '{FIRST_DAY}', {_DATE}), datasets, details,
        {_RUN_KEY}, moment - {_SHIFT}, kind
    FROM {_DAYS}, models;
    INSERT INTO ol_ext_runs
    SELECT {_RUN_KEY}, {_KEY(f"format('(%L,)', {_ID})")}, job, kind, began - {_SHIFT}, ended - {_SHIFT}, is_own, parent,
        root, {_KEY(f"format('(%L,)', 'scheduled__' || {_DATE})")}, logical_day
    FROM {_DAYS}, (SELECT DISTINCT run, name, run_text FROM models) m JOIN ol_ext_runs r ON r.id = m.run ORDER BY day"""


def events(tables, count):
    for event in islice(_events(tables), count):
        airflow, output = event["run"]["facets"]["airflow"], event["outputs"][0]
        airflow["task"] = dict.fromkeys(airflow["task"], "the same in each run")
        if output["name"].split(".")[1] in REBUILT:
            output["outputFacets"]["olExtWrites"]["steps"][0]["clears"] = "rows"
        yield event


def to_plain_table(database):
    connection = database.connect()
    return lambda event: connection.execute("INSERT INTO plain VALUES (%s)", [json.dumps(event)])


def in_parallel(works):
    processes = [multiprocessing.get_context("fork").Process(target=work) for work in works]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        assert process.exitcode == 0


def rate(open_sink, sent):
    """Events a second, each in a transaction of its own; and the writers' own CPU time for one."""

    def write(own):
        send = open_sink()
        for event in own:
            send(event)

    gc.freeze()
    began, used = time.monotonic(), sum(os.times()[2:4])
    in_parallel([partial(write, sent[at::WRITERS]) for at in range(WRITERS)])
    each = (sum(os.times()[2:4]) - used) / len(sent)
    return f"{len(sent) / (time.monotonic() - began):,.0f} events a second, {each * 1000:.1f} ms of a writer's CPU each"


def copy_days(database, first, last):
    indexes = database.run("SELECT indexname, indexdef FROM pg_indexes WHERE indexname LIKE 'ix_ol_ext%'")
    database.run("; ".join(f"DROP INDEX {name}" for name, _ in indexes))
    database.run(_COPIES.replace("{first}", str(first)).replace("{last}", str(last)))
    database.run("; ".join(definition for _, definition in indexes))
    database.run("VACUUM ANALYZE")


def questions(tables):
    name = [layer[len(layer) // 2] for layer in table_names(tables)]
    return [
        ("impact", f"{name[5]}.order_id"),
        ("impact", f"{name[4]}.order_id"),
        ("impact", f"{name[3]}.order_id"),
        ("trace", f"{name[3]}.order_amount"),
        ("trace", f"{name[4]}.order_amount"),
        ("trace", f"{name[5]}.order_amount"),
        ("freshness", f"{name[4]}.order_amount"),
        ("audit", f"{name[4]}.order_id"),
    ]


def ask(graph, kind, column):
    return getattr(graph, kind)(column, **{"now": START} if kind == "freshness" else {})


def seconds(store, question):
    """The best of two, with the part that is this process's CPU time."""
    times = []
    for _ in range(2):
        began, used = time.monotonic(), time.process_time()
        answer = ask(store.graph(), *question)
        times.append((time.monotonic() - began, time.process_time() - used))
    return *min(times), answer


def show(asked, earlier, later, whole):
    print("| Question | Tables | Hops | A tenth of the runs | All runs | Ratio | CPU, a tenth | CPU, all |")
    for question, (few, few_cpu, _), (many, many_cpu, answer) in zip(asked, earlier, later, strict=True):
        assert not whole or answer.to_dict() == ask(whole, *question).to_dict()
        hops = getattr(getattr(answer, "trail", answer), "hops", None) or answer.arrivals
        sizes = f"{len({hop.column.table for hop in hops if hop.column})} | {len(hops):,}"
        times = f"{few:.2f} s | {many:.2f} s | {many / few:.1f} | {few_cpu:.2f} s | {many_cpu:.2f} s"
        print(f"| `{' '.join(question)}` | {sizes} | {times} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--check", action="store_true", help="hold the answers against those from all events")
    arguments = parser.parse_args()
    jobs = arguments.tables // len(LAYERS) * (len(LAYERS) - 1)
    asked, days = questions(arguments.tables), -(-arguments.runs // jobs)
    options = ("fsync=on", "shared_buffers=1GB", "max_wal_size=8GB", "wal_level=minimal", "max_wal_senders=0")
    with running_postgres(*(word for option in options for word in ("-c", option))) as server:
        database = server.new_database()
        with closing(Store(database.uri)) as store:
            sent = list(events(arguments.tables, 2 * jobs + min(TIMED_EVENTS, 2 * jobs)))
            in_parallel([partial(store.add, sent[at * jobs :][:jobs]) for at in range(2)])
            gc.freeze()
            database.run(_MODELS)
            times = []
            for first, last in ((1, days // 10), (days // 10 + 1, days - 1)):
                copy_days(database, first, last)
                times.append([seconds(store, question) for question in asked])
                print(f"Timed at {database.run('SELECT count(*) FROM ol_ext_runs')[0][0]:,} runs", flush=True)
            show(asked, *times, arguments.check and store.graph().whole)
            database.run("CREATE TABLE plain (body text); CHECKPOINT")
            ours = rate(lambda: StoreTransport(database.uri, timeout=60).emit, sent[2 * jobs :])
            plain = rate(lambda: to_plain_table(database), sent[2 * jobs :])
            size = database.run("SELECT pg_database_size(current_database())")[0][0]
            print(f"{WRITERS} writers: {ours}\nA bare INSERT of their JSON: {plain}")
            print(f"Events of {len(json.dumps(sent[0])):,} bytes take {size / (2 * jobs * days):,.0f} each")


if __name__ == "__main__":
    main()
