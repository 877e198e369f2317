"""One waiting event: a file of plain JSON, named ``NUMBER-RUN-CHECKSUM.json``."""

import hashlib
import zlib
from typing import Any, NamedTuple

DIGITS = 20


class Entry(NamedTuple):
    folder: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def run(self) -> str:
        return self.name[DIGITS + 1 :].partition("-")[0]

    @property
    def number(self) -> int:
        digits = self.name[:DIGITS]
        return int(digits) if digits.isdecimal() else 0

    def is_intact(self, content: bytes) -> bool:
        return self.name == entry_name(self.number, self.run, content)


def entry_name(number: int, run: str, content: bytes) -> str:
    return f"{number:0{DIGITS}}-{run}-{zlib.crc32(content):08x}.json"


def subject_of(event: object) -> str:
    """What an event is about: its run, or else its job or dataset. Events of one subject are sent in order."""
    for key, fields in (("run", ["runId"]), ("job", ["namespace", "name"]), ("dataset", ["namespace", "name"])):
        if (subject := _part(event, key)) is not None:
            return " ".join([key, *(str(_part(subject, field)) for field in fields)])
    raise TypeError(f"not an OpenLineage event: this {type(event).__name__} has no run, job or dataset")


def run_key(event: object) -> str:
    return hashlib.blake2b(subject_of(event).encode(errors="replace"), digest_size=8).hexdigest()


def describe(event: object) -> str:
    state = _part(event, "eventType")
    owner = f" (job {_part(_part(event, 'job'), 'name')})" if _part(event, "run") else ""
    return f"{getattr(state, 'value', state) or ''} event of {subject_of(event)}{owner}".lstrip()


def _part(model_or_json: object, name: str) -> Any:
    return model_or_json.get(name) if isinstance(model_or_json, dict) else getattr(model_or_json, name, None)
