"""The one way from SQL to the engine: parse it, say which tables it needs, and resolve it against a snapshot."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.databases.snapshot import Snapshot
from airflow_ol_ext.lineage.catalog_changes import as_the_script_found_it
from airflow_ol_ext.lineage.sql_text import first_lines
from airflow_ol_ext.lineage.steps import Sent
from airflow_ol_ext.sql import Lineage
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._parsing.room import with_room
from airflow_ol_ext.sql._parsing.script import Script as Parsed
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.sql._resolve import resolve

if TYPE_CHECKING:
    from airflow_ol_ext.sql._calls.record import Record


class Script:
    """Texts that run on one database, in this order. Both stages raise only for an unknown dialect."""

    def __init__(
        self, texts: Sequence[str], dialect: str | None, sent: Sequence[Sent] = (), shown: Sequence[str] = ()
    ) -> None:
        """``sent`` has an entry for each text that hooks recorded. Lines are then counted in the texts ``shown``."""
        self.texts = texts
        self.dialect = dialect
        self.sent = sent
        self._shown = shown or list(dict.fromkeys(each.shown for each in sent))

    def tables(self) -> list[tuple[str, ...]]:
        """Every name that a catalog may have to be asked about, spelt as the database does."""
        return with_room(self._tables)

    def lineage(self, snapshot: Snapshot, *, has_run: bool | None = False, only_running: bool = True) -> Lineage:
        """``has_run`` says whether the snapshot was taken after the script: None if after only some of it."""
        return with_room(self._lineage, snapshot, has_run, only_running)

    def __getstate__(self) -> dict[str, Any]:
        """A process with more room parses for itself."""
        return {name: value for name, value in vars(self).items() if name != "_parsed"}

    @cached_property
    def _parsed(self) -> Parsed | Record:
        if not self.sent:
            return parse(self.texts, self.dialect)
        from airflow_ol_ext.sql._calls.record import Call, read_calls

        lines = first_lines(self._shown)
        calls = [
            Call(text, sent.client, sent.times, sent.is_in_order, sent.knows_schema, lines[sent.shown])
            for text, sent in zip(self.texts, self.sent, strict=True)
        ]
        return read_calls(calls, self.dialect)

    def _tables(self) -> list[tuple[str, ...]]:
        spell = quirks_of(self._parsed.dialect).tables.spell
        return [tuple(spell(*part) for part in table.parts) for table in self._parsed.tables]

    def _lineage(self, snapshot: Snapshot, has_run: bool | None, only_running: bool) -> Lineage:
        defaults = snapshot.database.defaults
        if isinstance(self._parsed, Parsed):
            script, without_guesses = self._parsed, None
        else:
            from airflow_ol_ext.sql._calls import settle

            script, without_guesses = settle(self._parsed, snapshot, defaults)
        against = partial(
            resolve, script, defaults=defaults, only_running=only_running, guess_targets=not snapshot.was_asked
        )
        if has_run is False or not (snapshot.tables or snapshot.was_asked):
            lineage = against(snapshot)
        else:
            lineage = as_the_script_found_it(script, snapshot, against, ran_to_its_end=bool(has_run))
        return without_guesses(lineage) if without_guesses else lineage
