"""Whether a task pushes an XCom that could hold data, and whose XComs it pulls. No value is kept."""

import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping

ANY_TASK = "*"
_AIRFLOWS_KEYS = ("skipmixin_key", "_link_", "airflow_ol_ext.")
_PULL = r"""xcom_pull\b(?:\(\s*(?:key\s*=\s*['"][^'"]*['"]\s*,\s*)?(?:task_ids\s*=\s*)?['"]([\w.-]+)['"]\s*[,)])?"""


def wrap(module: ModuleType) -> None:
    xcom = vars(module).get("BaseXCom", object)
    for name in vars(xcom).keys() & {"set", "aset"}:
        wrapping.after(xcom, name, _note_push)
    for name in vars(xcom).keys() & {"get_one", "aget_one", "get_all", "aget_all", "get_many"}:
        wrapping.after(xcom, name, _note_pull)


def _note_push(_: object, __: type, /, key: str, value: object, *___: object, **____: object) -> None:
    if (notes := journal.watched()) and not (
        value is None or isinstance(value, bool) or key.startswith(_AIRFLOWS_KEYS)
    ):
        notes.has_pushed = True


def _note_pull(*_: object, task_id: object = None, task_ids: object = None, **__: object) -> None:
    if notes := journal.watched():
        asked = task_id or task_ids
        ids = asked if isinstance(asked, list | tuple | set) else [asked]
        notes.pulled.update(each if isinstance(each, str) else ANY_TASK for each in ids)


@wrapping.never_raising
def pulled_by(notes: journal.Journal) -> list[str]:
    """Its arguments were rendered before it was watched, but the DAG's own task still shows what they pull."""
    operator = notes.operator
    task = operator.dag.get_task(operator.task_id) if operator.has_dag() else operator
    names = (*operator.template_fields, "partial_kwargs", "expand_input", "op_kwargs_expand_input")
    return sorted({*notes.pulled, *_named_in([getattr(task, name, None) for name in names])} - {operator.task_id})


def _named_in(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield from (each or ANY_TASK for each in re.findall(_PULL, value))
    elif hasattr(type(value), "iter_references"):
        yield from (task.task_id for task, _ in value.iter_references())
    elif isinstance(value, list | tuple | set | dict) and depth < 10:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _named_in(item, depth + 1)
