"""The other tasks and DAGs that a task knows by their ids, so that `diff` can tell when one is renamed."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from airflow_ol_ext.operators import registry

_GOES_BY_IDS = re.compile(r"ExternalTask|TriggerDagRun|Branch")
_QUOTED = re.compile(r"""['"]([\w.-]+)['"]""")


def jobs_named_by(task: Any, texts: Collection[str], dags: Mapping[str, Any]) -> list[str]:
    """``texts`` are those of its arguments, templates and code."""
    pulling = [text for text in texts if "xcom_pull" in text]
    words = {word for text in pulling for word in _QUOTED.findall(text)}
    if "xcom_pull" in pulling or any(map(_GOES_BY_IDS.search, (task.task_type, *registry.class_names(task)))):
        words.update(texts)
    others = (words & dags.keys()) - {task.dag_id}
    found = {f"{dag}.{each}" for dag in (task.dag_id, *others) for each in words & dags[dag].task_dict.keys()}
    return sorted((found | others) - {f"{task.dag_id}.{task.task_id}"})
