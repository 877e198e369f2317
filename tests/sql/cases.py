"""Fixture files of SQL and its lineage.

    === A title
    dialect: postgres
    schema: orders(id, price) users(id)
    CREATE TABLE t AS SELECT SUM(price) AS total FROM orders WHERE id > 0
    ---
    reads orders
    writes t(total) CREATE
    t <- orders.id FILTER
    t.total <- orders.price AGGREGATION

`dialect` may list several, which must all agree but for letter case. A bare SELECT's target is called `result`.
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

FIXTURES = Path(__file__).parent / "fixtures"


class Case(NamedTuple):
    title: str
    dialects: list
    schema: dict
    sql: str
    expected: str
    shows: str = "all"


def load(path):
    shows = "what runs" if path.stem == "routines" else "all"  # A body that is listed would hide a call that fails.
    for block in re.split(r"^=== ", path.read_text(), flags=re.MULTILINE)[1:]:
        question, _, expected = block.partition("\n---\n")
        title, *lines = question.splitlines()
        options = {}
        while lines[0].startswith(("dialect: ", "schema: ")):
            key, _, value = lines.pop(0).partition(": ")
            options[key] = value
        dialects = [None if name == "none" else name for name in options.get("dialect", "none").split()]
        yield Case(title, dialects, schema_of(options.get("schema", "")), "\n".join(lines), expected.strip(), shows)


def schema_of(text):
    return {table: columns.split(", ") for table, columns in re.findall(r"(\S+)\((.*?)\)", text)}


def render(lineage, shows="all"):
    """What `to_dict()` says, a line for each fact."""
    if shows == "what runs":
        running = {each.index: each for each in lineage.statements if each.runs}
        unresolved = tuple(each for each in lineage.unresolved if each.statement in running)
        lineage = replace(lineage, statements=tuple(running.values()), unresolved=unresolved)
    found = lineage.to_dict()
    lines = [f"reads {', '.join(found['inputs'])}"] if found["inputs"] else []
    for statement in found["statements"]:
        for output in statement["outputs"]:
            notes = [output["lifecycle"], None if statement["runs"] else "(does not run)"]
            lines.append(" ".join([f"writes {output['name']}({', '.join(output['columns'])})", *filter(None, notes)]))
    sources = defaultdict(list)
    for edge in found["columns"]:
        target = ".".join(filter(None, [edge["target"] or "result", edge["column"]]))
        sources[target].append(f"{edge['source']}.{edge['field']} {edge['subtype']}{' masked' * edge['masking']}")
    lines += [f"{target} <- {', '.join(edges)}" for target, edges in sources.items()]
    lines += [f"unresolved {entry['reference']}: {entry['message']}" for entry in found["unresolved"]]
    lines += [f"error in statement {error['statement']}" for error in found["errors"]]
    return "\n".join(lines) or "nothing"
