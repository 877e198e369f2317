"""What a history is made of. Every column is text, and every table has an unmarked `id` to join on."""

import re
from dataclasses import dataclass

SITES = ("north", "south", "west")
SOURCES = {"crm": ("email", "phone", "ssn"), **dict.fromkeys(SITES, ("email", "card"))}
TARGETS = {"stage": ("email", "note"), "mart": ("contact", "note", "extra"), "report": ("contact", "extra")}
KEYED, WORK = "latest", "scratch"
TABLES = {**SOURCES, **TARGETS, KEYED: ("email", "note"), WORK: ("x", "y")}
MARK = re.compile(r"<(\w+)\.(\w+)>")


def setup_sql():
    for table, columns in TABLES.items():
        key = "id text UNIQUE" if table == KEYED else "id text"
        yield f"CREATE TABLE {table} ({key}, {', '.join(f'{column} text' for column in columns)})"
    for table, columns in SOURCES.items():
        marks = ", ".join(f"'<{table}.{column}>' || n" for column in columns)
        yield f"INSERT INTO {table} SELECT n, {marks} FROM generate_series(1, 3) n"


@dataclass(frozen=True)
class Task:
    """A task's code: two tasks are equal unless one was edited."""

    name: str
    sql: tuple
    """Templates. For a column check, or where values pass through Python, SQL that needs the same columns."""
    operator: str = "sql"
    """Or `mapped`, `check`, `column_check`, or one of the functions in `dag_files.BODIES`."""
    autocommit: bool = False
    retries: int = 0

    def mentions(self, word):
        return any(re.search(rf"\b{re.escape(word)}\b", statement) for statement in self.sql)

    @property
    def is_skippable(self):
        """Of a template's skipped run it is open whether its values count."""
        return self.operator == "sql" and not any("{{" in statement for statement in self.sql)

    @property
    def is_opaque(self):
        return self.name.startswith(("dynamic", "unparsable"))


@dataclass(frozen=True)
class Run:
    tasks: tuple
    conf: dict


@dataclass(frozen=True)
class History:
    seed: int
    runs: tuple

    @property
    def dag_id(self):
        return f"history_{self.seed}"

    @property
    def is_opaque(self):
        """Whether it has a statement that no reader of SQL can be expected to follow."""
        return any(task.is_opaque for run in self.runs for task in run.tasks)

    def up_to(self, count):
        return History(self.seed, self.runs[:count])

    def __str__(self):
        lines, before = [f"=== seed {self.seed}"], ()
        for number, run in enumerate(self.runs, 1):
            lines.append(f"run {number}: " + " ".join(f"{key}={value}" for key, value in run.conf.items()))
            for task in run.tasks:
                traits = task.operator + ", autocommit" * task.autocommit + ", retried" * task.retries
                lines.append(f"  {task.name} ({'as before' if task in before else traits})")
                lines.extend(f"      {statement}" for statement in task.sql if task not in before)
            before = run.tasks
        return "\n".join(lines)
