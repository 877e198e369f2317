"""One database, as one task's hook reaches it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from airflow_ol_ext.datasets.databases.address import Address, TablePath
from airflow_ol_ext.datasets.databases.catalog import LiveCatalog
from airflow_ol_ext.datasets.databases.platform import Client, Platform
from airflow_ol_ext.datasets.databases.queries import CatalogQuery
from airflow_ol_ext.datasets.locations import is_url, location_name
from airflow_ol_ext.datasets.names import DatasetName
from airflow_ol_ext.sql._catalog import Defaults
from airflow_ol_ext.sql._quirks import quirks_of

_NAME_PART = re.compile(r"""(?:^|\.)\s*(?:(?P<quoted>"(?:[^"]|"")*"|`[^`]*`|\[[^]]*])|(?P<bare>[^.]*))""")


class Database:
    def __init__(self, platform: Platform, client: Client, address: Address) -> None:
        self._platform = platform
        self._client = client
        self._address = address
        self._case = quirks_of(platform.dialect).tables
        self._stage_urls: dict[TablePath, str | None] = {}

    def __repr__(self) -> str:
        return f"Database({self.uri!r})"

    @property
    def dialect(self) -> str | None:
        return self._platform.dialect

    @property
    def namespace(self) -> str:
        return self._address.namespace

    @property
    def uri(self) -> str:
        """For the ``dataSource`` facet. It is made of the namespace, so it holds no secret."""
        place = self._address.database if self._platform.has_databases else self._address.schema
        if self._platform.is_file or not place:
            return self.namespace
        return f"{self.namespace}/{place}" if "://" in self.namespace else f"{self.namespace}://{place}"

    @property
    def defaults(self) -> Defaults:
        """As far as they are known without asking. A ``LiveCatalog`` has the session's own."""
        return self._address.defaults

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal where two connections would read any SQL alike."""
        return self.uri, self.dialect, self.defaults

    def dataset_name(self, parts: Sequence[str]) -> DatasetName:
        """Name the table with these parts, spelt as the database does. Parts that are missing take the defaults."""
        path = self._address.paths(parts)[0]
        return DatasetName(self.namespace, self._platform.spell_name(".".join(path.parts)))

    def name_parts(self, name: str) -> tuple[str, ...]:
        """The parts of a name that is written as in SQL, such as ``shop."Orders"``, spelt as the database does."""
        return tuple(
            self._case.spell(quoted[1:-1].replace('""', '"') if quoted else bare.strip(), bool(quoted))
            for quoted, bare in _NAME_PART.findall(name)
        )

    def connect_ahead(self) -> None:
        """Open the connection that the next look-up will use and close. This is I/O: it can raise, or hang."""
        if isinstance(self._platform.catalog, CatalogQuery):
            self._client.connect_ahead()

    def close_unused(self) -> None:
        self._client.close_unused()

    def look_up_names(self, names: Iterable[Sequence[str]]) -> LiveCatalog:
        """Ask the database about these tables, whose parts are spelt as it does. This is I/O: it can raise, or hang."""
        wanted = sorted({path for parts in names for path in self._address.paths(parts)})
        if not wanted or self._platform.catalog is None:
            return LiveCatalog(self._address)
        answer = self._platform.catalog(self._client, self._address, wanted)
        settled = self._address.in_session(answer.database, answer.schemas)
        return LiveCatalog(settled, answer.tables, ignores_case=self._platform.ignores_case)

    def is_stage(self, location: str) -> bool:
        return self._platform.stage_url is not None and location.startswith("@")

    def location_name(self, location: str, *, look_up: bool = True) -> DatasetName:
        """Name a location as SQL wrote it. Finding the URL of a stage is I/O, which ``look_up=False`` forgoes."""
        if self.is_stage(location):
            return self._staged_name(location, look_up)
        return location_name(location) if is_url(location) else self._platform.name_path(self._client, location)

    def _staged_name(self, location: str, look_up: bool) -> DatasetName:
        name, _, folder = location[1:].partition("/")
        is_personal = name == "~"
        stage = TablePath("", "", name) if is_personal else self._address.paths(self.name_parts(name))[0]
        can_have_url = not is_personal and not stage.table.startswith("%")
        if look_up and can_have_url and self._platform.stage_url and stage not in self._stage_urls:
            self._stage_urls[stage] = None  # If this fails, it is not tried again for each of the stage's files.
            self._stage_urls[stage] = self._platform.stage_url(self._client, stage)
        if url := self._stage_urls.get(stage):
            return location_name(f"{url}/{folder}")
        steps = [".".join(stage.parts), *filter(None, folder.split("/"))]
        return DatasetName(self.namespace, "@" + "/".join(steps))
