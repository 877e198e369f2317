"""Format 1. Events, parts and damage hold all that was sent. The rest is an index, which `reindex` can make again."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, String, Text, text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table("ol_ext_parts", Column("id", String(32), primary_key=True), Column("body", Text, nullable=False))
    op.create_table(
        "ol_ext_events",
        Column("id", String(32), primary_key=True),
        Column("body", Text, nullable=False),
        *(Column(name, String(32), nullable=False, index=True) for name in ("datasets", "details")),
        Column("run", BigInteger, nullable=False, index=True),
        *(Column(name, BigInteger, nullable=False) for name in ("moment", "kind")),
    )
    op.create_table(
        "ol_ext_runs",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("run_id", BigInteger, nullable=False, index=True),
        *(Column(name, BigInteger, nullable=False) for name in ("job", "kind", "began", "ended", "is_own")),
        *(Column(name, BigInteger) for name in ("parent", "root", "dag_run", "logical_day")),
    )
    op.create_index("ix_ol_ext_runs_ended", "ol_ext_runs", ["job", "ended", "began", "kind", "parent"])
    op.create_index("ix_ol_ext_runs_began", "ol_ext_runs", ["job", "began"])
    nested = text("root IS NOT NULL")
    op.create_index("ix_ol_ext_runs_nested", "ol_ext_runs", ["root"], postgresql_where=nested, sqlite_where=nested)
    op.create_table(
        "ol_ext_keys",
        Column("role", Integer, primary_key=True),
        *(Column(name, BigInteger, primary_key=True) for name in ("subject", "job")),
    )
    op.create_table(
        "ol_ext_damage",
        *(Column(name, BigInteger, primary_key=True) for name in ("file", "began", "ended", "number")),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "ol_ext_changes",
        Column("slot", Integer, primary_key=True, autoincrement=False),
        Column("total", BigInteger, nullable=False),
    )
