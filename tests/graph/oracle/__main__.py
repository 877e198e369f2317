"""Judge the graph on generated histories. Exits with 1 if an answer missed something, and did not own up to it."""

import argparse
import json
import sys
from collections import Counter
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
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write each seed's events to FOLDER/SEED.jsonl")
    arguments = parser.parse_args()
    counts = Counter()
    for outcome, findings in judged(arguments.seeds):
        counts.update((finding.command, finding.verdict) for finding in findings)
        if wrong := [finding for finding in findings if finding.verdict != RIGHT]:
            print(f"=== seed {outcome.history.seed}", outcome.history, *wrong, "", sep="\n", flush=True)
        if arguments.save:
            save(outcome, arguments.save)
    for (command, verdict), count in sorted(counts.items()):
        print(f"{command:7}{count:6}  {verdict}")
    return any(verdict == MISS for _, verdict in counts)


def judged(seeds):
    """A new server for each batch keeps the disk from filling with databases."""
    for start in range(0, len(seeds), BATCH):
        with running_postgres() as server:
            for outcome in run_histories([generate(seed) for seed in seeds[start : start + BATCH]], server):
                yield outcome, judge(outcome)


def save(outcome, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{outcome.history.seed}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in outcome.events))


if __name__ == "__main__":
    sys.exit(main())
