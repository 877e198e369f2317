"""The graph of a store."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.events._reading import ReadError, SkipTally
from airflow_ol_ext.graph import Audit, Coverage, Freshness, LineageGraph, Listing, Trail
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._times import aware, format_time
from airflow_ol_ext.store._damage import tally
from airflow_ol_ext.store._database import Database, Transaction
from airflow_ol_ext.store._excerpt import Excerpt
from airflow_ol_ext.store._index import moment
from airflow_ol_ext.store._neighbourhood import Look, Neighbourhood
from airflow_ol_ext.store._parts import SharingReader, every_event

_Answer = TypeVar("_Answer")


class StoredGraph(LineageGraph):
    """Each question reads what it needs from the store as it is then.

    Any other use, such as a report, reads every event once. From then on it is a graph like any other.
    """

    def __init__(self, database: Database, as_of: datetime | None, retired: Iterable[str]) -> None:
        self._database = database
        self._as_of = as_of and aware(as_of)
        self._retired = [retired] if isinstance(retired, str) else list(retired)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # As `copy` and `inspect` ask for.
            raise AttributeError(name)
        return getattr(self.whole, name)

    @property
    def skipped(self) -> SkipTally:  # type: ignore[override]
        with self._database.reading() as transaction:
            return tally(transaction)

    def trace(self, column: Any, **options: Any) -> Trail:
        return self._ask(lambda graph: graph.trace(column, **options), [column], options, upstream=True)

    def impact(self, column: Any, **options: Any) -> Trail:
        return self._ask(lambda graph: graph.impact(column, **options), [column], options)

    def freshness(self, column: Any, **options: Any) -> Freshness:
        options = _kept(options)
        return self._ask(lambda graph: graph.freshness(column, **options), [column], options, upstream=True)

    def audit(self, *columns: Any, **options: Any) -> Audit:
        options = _kept(options)
        anywhere = ["*" for name in ("patterns", "tags", "comments") if options.get(name)]
        return self._ask(lambda graph: graph.audit(*columns, **options), [*columns, *anywhere], options)

    def listing(self, kind: str, pattern: str = "*", *, unused: bool = False) -> Listing:
        return self._ask(lambda graph: graph.listing(kind, pattern, unused=unused), ["*"], {})

    def coverage(self, pattern: str = "*") -> Coverage:
        return self._ask(lambda graph: graph.coverage(pattern), ["*"], {})

    def read_for(
        self,
        look: Look,
        *,
        name: str | None,
        dag: tuple[str | None, str] | None = None,
        run: str | None = None,
        runs: int = 0,
    ) -> LineageGraph:
        """Return a graph with enough for a page, which starts from a name, a DAG, or else from anywhere."""
        with collector_paused(), self._database.reading() as transaction:
            near = Neighbourhood(Excerpt(transaction, self._as_of), self._retired)
            near.start([name] if name else [], upstream=False, run=run, logical_date=None)
            if dag:
                near.add_dag(*dag)
            elif not name:
                near.add_any_jobs()
            return near.graph_for(look, runs)

    def require_events(self) -> None:
        """As `LineageGraph.load` does, for an empty answer must not read as "nothing is affected"."""
        with self._database.reading() as transaction:
            until = f" WHERE began <= {moment(self._as_of.timestamp())}" if self._as_of else ""
            if transaction.run(f"SELECT 1 FROM ol_ext_runs{until} LIMIT 1").first() is None:
                when = f" from before {format_time(self._as_of)}" if self._as_of else ""
                raise ReadError(f"the store {self._database.label} has no events{when}")

    @cached_property
    def whole(self) -> LineageGraph:
        with self._database.reading() as transaction:
            return whole_graph(transaction, self._as_of, self._retired)

    def _ask(
        self, ask: Callable[[LineageGraph], _Answer], names: list[str], options: dict[str, Any], upstream: bool = False
    ) -> _Answer:
        if "whole" in vars(self):
            return ask(self.whole)
        with collector_paused(), self._database.reading() as transaction:
            near = Neighbourhood(Excerpt(transaction, self._as_of), self._retired)
            near.start(names, upstream=upstream, run=options.get("run"), logical_date=options.get("logical_date"))
            return near.answer(ask)


def whole_graph(transaction: Transaction, as_of: datetime | None, retired: list[str]) -> LineageGraph:
    history = History(as_of, SharingReader())
    history.skipped = tally(transaction)
    with collector_paused():
        for event in every_event(transaction):
            history.add(event)
    return LineageGraph._of_history(history, as_of, retired)


def _kept(options: dict[str, Any]) -> dict[str, Any]:
    """The question is asked several times, and an iterator would be empty at the second."""
    return {name: list(value) if hasattr(value, "__next__") else value for name, value in options.items()}
