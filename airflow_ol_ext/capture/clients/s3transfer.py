"""boto3's ``upload_file``, ``download_file`` and ``copy``. Their requests leave from threads of their own."""

import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.capture.clients import calls
from airflow_ol_ext.capture.clients.boto import object_url, source_url
from airflow_ol_ext.capture.clients.calls import files


def wrap(module: ModuleType) -> None:
    wrapping.require_version(sys.modules["s3transfer"].__version__, (0, 5), 0)

    def make(original: Callable[..., Any]) -> Callable[..., Any]:
        def submit(manager: Any, call: Any, task: Any, *more: Any, **options: Any) -> Any:
            _subscribe(call, task.__name__)
            return original(manager, call, task, *more, **options)

        return submit

    wrapping.replace(module.TransferManager, "_submit_transfer", make)


@wrapping.never_raising
def _subscribe(call: Any, task: str) -> None:
    if not (calls.is_the_tasks() and task.startswith(("Upload", "Download", "Copy"))):
        return
    url = object_url(call.bucket, call.key)
    if task.startswith("Copy"):
        ends = source_url(call.copy_source), url
    else:
        ends = (call.fileobj, url) if task.startswith("Upload") else (url, call.fileobj)
    # A file may be closed by the time that its upload has ended.
    replaces = not files.is_appended_to(ends[1]) and "*" not in call.key
    note = partial(files.copied, *map(files.name_of, ends), replaces=replaces)
    call.subscribers = [*call.subscribers, _Subscriber(note)]


class _Subscriber:
    def __init__(self, note: Callable[[], None]) -> None:
        self._note = note
        self._notes = journal.current

    @wrapping.never_raising
    def on_done(self, future: Any, **_: object) -> None:
        if self._notes is journal.current and future._coordinator.exception is None:
            self._note()
