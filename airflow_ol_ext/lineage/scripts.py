"""The one way from SQL to the engine: parse it, say which tables it needs, and resolve it against a snapshot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from airflow_ol_ext.databases.snapshot import Snapshot
from airflow_ol_ext.lineage.catalog_changes import as_the_script_found_it
from airflow_ol_ext.lineage.sql_text import likeness_of
from airflow_ol_ext.lineage.steps import UNDONE, Receipt, Sent
from airflow_ol_ext.lineage.transactions import rolled_back
from airflow_ol_ext.sql import Lineage, StatementLineage
from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._model import Wanted
from airflow_ol_ext.sql._parsing.parse import dialect_name, parse
from airflow_ol_ext.sql._parsing.room import with_room
from airflow_ol_ext.sql._parsing.script import Open, Statement
from airflow_ol_ext.sql._parsing.script import Script as Parsed
from airflow_ol_ext.sql._parsing.trees.built_ins import borrowable
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.sql._resolve import interleaved, resolve, spelt


class Script:
    """Texts that run on one database, in this order. Both stages raise only for an unknown dialect."""

    def __init__(
        self,
        texts: Sequence[str],
        dialect: str | None,
        sent: Sequence[Sent] = (),
        first_lines: Sequence[int] = (),
        undone: Iterable[int] = (),
        *,
        definition: Definition | None = None,
    ) -> None:
        """Texts that were captured have an entry each in ``sent``, and in ``first_lines`` that of the event's SQL.

        With a ``definition`` there are no texts, and the lineage is that of any use of it.
        """
        self.definition = definition
        self.texts = texts
        self.dialect = dialect
        self.sent = sent
        self.first_lines = first_lines
        self.undone = set(undone)
        """The statements that receipts show to have left nothing."""
        self._functions: frozenset[str] = frozenset()
        self.has_failed_at_once = False
        """Its one statement was refused. As in the provider's event, the datasets then say what was tried."""

    def tables(self) -> list[Wanted]:
        """Every name that a catalog may have to be asked about, routines' too."""
        return with_room(self._tables)

    def note_receipts(self, receipts: Sequence[Receipt]) -> None:
        outcomes = {receipt.sent.outcome for receipt in receipts}
        self.has_failed_at_once = outcomes == {"failed"} and len(self._parsed.statements) == 1
        if not (self.has_failed_at_once or outcomes.isdisjoint(UNDONE)):
            self.undone = with_room(self._left_out_of, [(each.sql, each.sent.outcome) for each in receipts])

    def lineage(self, snapshot: Snapshot, *, has_run: bool | None = False, only_running: bool = True) -> Lineage:
        """``has_run`` says whether the snapshot was taken after the script: None if after only some of it."""
        return with_room(self._lineage, snapshot, has_run, only_running)

    def __getstate__(self) -> dict[str, Any]:
        """A process with more room parses for itself."""
        return {name: value for name, value in vars(self).items() if name != "_parsed"}

    @cached_property
    def _parsed(self) -> Parsed:
        if self.definition:
            return Parsed((Statement(0, 1, "", (Open(self.definition),)),), dialect_name(self.dialect))
        if not self.sent:
            return parse(self.texts, self.dialect, self._functions)
        sessions: dict[int, list[int]] = defaultdict(list)
        for position, sent in enumerate(self.sent):
            sessions[sent.session].append(position)
        statements: list[Statement] = []
        for positions in sessions.values():
            script = parse([self.texts[position] for position in positions], self.dialect, self._functions)
            statements += (self._placed(each, positions[each.script]) for each in script.statements)
        in_order = enumerate(sorted(statements, key=attrgetter("script")))
        return script._replace(statements=tuple(each._replace(number=number) for number, each in in_order))

    def _placed(self, statement: Statement, position: int) -> Statement:
        sent = self.sent[position]
        return statement._replace(
            script=position,
            line=statement.line + self.first_lines[position] - 1,
            session=sent.session,
            may_not_hold=statement.may_not_hold or sent.outcome == "not known",
        )

    def _tables(self) -> list[Wanted]:
        return spelt(self._parsed.tables, quirks_of(self._parsed.dialect))

    def _left_out_of(self, receipts: Sequence[tuple[str, str]]) -> set[int]:
        """None, unless each text that was kept can be found among ours: a hook may have rewritten them."""
        like = partial(likeness_of, dialect=self.dialect)
        whole = ";".join(map(like, self.texts))
        kept = [like(text) for text, outcome in receipts if outcome not in UNDONE]
        writing = [text for text in kept if not text.startswith(("select", "set", "show", "altersession"))]
        if not (all(text in whole for text in writing) and any(like(text) in whole for text, _ in receipts)):
            return set()
        found = ((each.number, like(each.text)) for each in self._parsed.statements)
        return {number for number, text in found if text in whole and not any(text in each for each in kept)}

    def _lineage(self, snapshot: Snapshot, has_run: bool | None, only_running: bool) -> Lineage:
        self._parse_again_for(snapshot)
        script, undone = self._parsed, self._all_undone()
        is_in_memory = bool(self.sent) and snapshot.database.namespace.endswith("://:memory:")
        script = script._replace(is_in_memory=is_in_memory)
        whole = _resolved(script, snapshot, has_run, only_running)
        if all(
            each.kind in ("select", "other") and not each.outputs for each in whole.statements if each.origin in undone
        ):
            return whole
        kept = tuple(each for each in script.statements if each.number not in undone)
        rest = _resolved(script._replace(statements=kept), snapshot, has_run, only_running)
        return _beside(rest, {each.index: each for each in whole.statements if each.origin in undone}, whole)

    def _parse_again_for(self, snapshot: Snapshot) -> None:
        """If it may call one of the database's functions, which sqlglot took for a built-in one."""
        names = snapshot.routine_names and snapshot.routine_names & borrowable(dialect_name(self.dialect))
        called = frozenset(name for name in names if any(name in str(text).lower() for text in self.texts))
        if called != self._functions:
            self._functions = called
            vars(self).pop("_parsed", None)

    def _all_undone(self) -> set[int]:
        """A captured session's transactions are known, but for those that begin and end within one text."""
        statements = [each for each in self._parsed.statements if each.runs]
        undone = self.undone | {
            each.number for each in statements if self.sent and self.sent[each.script].outcome in UNDONE
        }
        for _, group in groupby(statements, key=lambda each: each.script if self.sent else 0):
            undone |= rolled_back(((each.number, each.text, each.conditional) for each in group), self._parsed.dialect)
        return undone


def _resolved(script: Parsed, snapshot: Snapshot, has_run: bool | None, only_running: bool) -> Lineage:
    defaults, guesses = snapshot.database.defaults, not snapshot.was_asked
    against = partial(resolve, script, defaults=defaults, only_running=only_running, guess_targets=guesses)
    if has_run is False or not (snapshot.tables or snapshot.was_asked):
        return against(snapshot)
    return as_the_script_found_it(script, snapshot, against, ran_to_its_end=bool(has_run))


def _beside(kept: Lineage, undone: Mapping[int, StatementLineage], whole: Lineage) -> Lineage:
    unresolved = tuple(each for each in whole.unresolved if each.statement in undone and each.hides_tables)
    errors = tuple(each for each in whole.errors if each.statement in undone)
    return interleaved([kept, Lineage(tuple(map(_without_writes, undone.values())), unresolved, errors, whole.wanted)])


def _without_writes(statement: StatementLineage) -> StatementLineage:
    """No rollback takes back a file, or the rows that were handed to the task."""
    return replace(
        statement,
        outputs=tuple(each for each in statement.outputs if each.dataset.kind == "location"),
        edges=tuple(each for each in statement.edges if each.target is None or each.target.kind == "location"),
        undone=tuple(each for each in statement.outputs if each.dataset.kind != "location"),
    )
