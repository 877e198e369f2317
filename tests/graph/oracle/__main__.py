"""Judge the graph on generated histories. Exits with 1 if an answer missed something, and did not own up to it."""

import argparse
import json
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

from devstack.servers.postgres import running_postgres
from tests.graph.oracle.generating import generate
from tests.graph.oracle.judging import MISS, RIGHT, judge
from tests.graph.oracle.running import run_histories

BATCH = 20


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.graph.oracle", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, required=True, help="one seed, or FIRST:END without END")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write the events up to each run, a file for each")
    arguments = parser.parse_args()
    counts = Counter()
    for outcomes in outcomes_by_seed(arguments.seeds):
        findings = [finding for outcome in outcomes for finding in judge(outcome)]
        counts.update((finding.command, finding.verdict) for finding in findings)
        if wrong := [finding for finding in findings if finding.verdict != RIGHT]:
            print(outcomes[-1].history, *wrong, "", sep="\n", flush=True)
        if arguments.save:
            save(outcomes, arguments.save)
    for (command, verdict), count in sorted(counts.items()):
        print(f"{command:7}{count:6}  {verdict}")
    return any(verdict == MISS for _, verdict in counts)


def outcomes_by_seed(seeds):
    """A new server for each batch keeps the disk from filling with databases."""
    for start in range(0, len(seeds), BATCH):
        with running_postgres() as server:
            outcomes = run_histories([generate(seed) for seed in seeds[start : start + BATCH]], server)
        yield from (list(group) for _, group in groupby(outcomes, lambda outcome: outcome.history.seed))


def save(outcomes, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for history, events, _ in outcomes:
        lines = "".join(f"{json.dumps(event)}\n" for event in events)
        (folder / f"seed-{history.seed}-run-{len(history.runs)}.jsonl").write_text(lines)


if __name__ == "__main__":
    sys.exit(main())
