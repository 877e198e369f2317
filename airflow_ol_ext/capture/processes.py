"""Python processes that a task starts: ``multiprocessing``'s, and that of a virtualenv or an external Python."""

from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping


def wrap(module: ModuleType) -> None:
    if module.__name__ == "multiprocessing.process":
        wrapping.replace(module.BaseProcess, "start", _before(_hand_to_process))
    elif "write_python_script" in vars(module):
        wrapping.replace(module, "write_python_script", _before(_hand_to_script), only_there=True)


def _before(prepare: Any) -> Any:
    def make(original: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            if notes := journal.watched():
                wrapping.never_raising(prepare)(notes, *arguments, **options)
            return original(*arguments, **options)

        return call

    return make


def _hand_to_process(notes: journal.Journal, process: Any) -> None:
    from airflow_ol_ext.capture.children import invitation

    process._ol_ext_invitation = invitation(notes)


def _hand_to_script(notes: journal.Journal, jinja_context: dict[str, Any], *_: object, **__: object) -> None:
    from airflow_ol_ext.capture.children import invitation

    jinja_context["python_callable_source"] += invitation(notes).as_source()
