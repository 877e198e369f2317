"""A backend that writes a file of events."""

import json
from contextlib import contextmanager

from tests.support.backend import running_backend


@contextmanager
def saving_backend(file):
    """A backend that adds what it accepts to ``file``. While its ``outage`` is set, that is its answer."""

    def answer(event):
        if backend.outage:
            return backend.outage
        with file.open("ab", buffering=0) as events:
            events.write(json.dumps(event).encode() + b"\n")
        return 201

    file.touch()
    with running_backend() as backend:
        backend.answer, backend.outage = answer, None
        yield backend
