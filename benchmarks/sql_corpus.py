"""The share of SQL files that the engine reads with no error.

python -m benchmarks.sql_corpus mysql=FOLDER mysql=OTHER tsql=THIRD [--errors]

Each file is read by itself, with no schema. Of a large folder, a sample is taken by the hash of each path.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.sql import analyze

_SUFFIXES = {".sql", ".hql", ".pks", ".pkb", ".tpb"}
_COLUMNS = ("files", "no error", "not templates", "of those, no error", "statements", "errors")


def sample(folder: Path, size: int, max_bytes: int) -> Iterator[tuple[Path, str]]:
    paths = [path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file()]
    paths.sort(key=lambda path: sha256(path.relative_to(folder).as_posix().encode()).digest())
    for path in [path for path in paths if 0 < path.stat().st_size <= max_bytes][:size]:
        try:
            yield path, read_text(path)
        except TextError as error:
            print(error, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", metavar="DIALECT=FOLDER")
    parser.add_argument("--files", type=int, default=50, help="from each folder")
    parser.add_argument("--max-bytes", type=int, default=50_000)
    parser.add_argument("--errors", action="store_true", help="list each file's first error")
    arguments = parser.parse_args()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for dialect, _, folder in (each.partition("=") for each in arguments.folders):
        for path, text in sample(Path(folder), arguments.files, arguments.max_bytes):
            lineage = analyze(text, dialect)
            is_read, is_plain = not lineage.errors, not re.search(r"\{\{|\{%", text)
            counts = (1, is_read, is_plain, is_plain and is_read, len(lineage.statements), len(lineage.errors))
            totals[dialect].update({column: int(count) for column, count in zip(_COLUMNS, counts, strict=True)})
            for error in lineage.errors[:1] if arguments.errors else ():
                print(f"{path}:{error.line}: {error.message}", file=sys.stderr)
    print(f"{'':12}", *_COLUMNS, sep="  ")
    for dialect, total in [*sorted(totals.items()), ("all", sum(totals.values(), Counter()))]:
        print(f"{dialect:12}", *(f"{total[column]:{len(column)}}" for column in _COLUMNS), sep="  ")


if __name__ == "__main__":
    main()
