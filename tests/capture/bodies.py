"""One body of calls for each driver. Each copies ``a`` to ``b``, rolls back a copy to ``c``, and tells ``see`` all."""

import asyncio
import io
import sqlite3
import uuid
import warnings

B, C = "INSERT INTO b SELECT x FROM a", "INSERT INTO c SELECT x FROM a"


def any_driver(connect, see, mark="%s"):
    connection = connect()
    cursor = connection.cursor()
    see(lambda: [connection, cursor, isinstance(cursor, type(connection.cursor()))])
    see(lambda: [cursor.execute(B), cursor.rowcount, connection.commit()])
    see(lambda: [cursor.execute(f"SELECT x FROM a WHERE x = {mark}", (1,)), list(map(tuple, cursor.fetchall()))])
    see(lambda: [cursor.executemany(f"INSERT INTO b (x) VALUES ({mark})", [(3,), (4,)]), cursor.rowcount])
    see(connection.commit)
    for wrong in ([], [None], [7], [""], ["SELECT nothing_here FROM a"], [f"SELECT {mark}, {mark}", (1,)]):
        see(cursor.execute, *wrong)
        see(connection.rollback)
    see(lambda: cursor.execute(no_such_option=1))
    see(cursor.close)
    see(connection.close)
    for late in (connection.commit, connection.cursor, connection.close):
        see(late)


def with_transactions(connect, see, mark="%s"):
    any_driver(connect, see, mark)
    connection = connect()
    cursor = connection.cursor()
    see(lambda: [cursor.execute(C), connection.rollback()])
    see(lambda: [cursor.execute("SELECT count(*) FROM c"), tuple(cursor.fetchone())])
    connection.close()
    see(cursor.execute, C)


def psycopg2(connect, see):
    import psycopg2.extras as extras
    from psycopg2 import extensions, sql

    class Own(extensions.connection):
        def cursor(self, *arguments, **options):
            return super().cursor(*arguments, **{"cursor_factory": extras.DictCursor} | options)

    with_transactions(connect, see)
    for options in [{}, {"connection_factory": Own}, {"cursor_factory": extras.NamedTupleCursor}]:
        see(_psycopg2_extras, connect(**options), see, extras, sql)
    see(lambda: isinstance(connect(connection_factory=Own), Own))


def _psycopg2_extras(connection, see, extras, sql):
    with connection, connection.cursor() as cursor:
        see(lambda: extras.register_uuid(conn_or_curs=connection).name)
        see(lambda: [sql.Identifier("a b").as_string(each) for each in (connection, cursor)])
        see(lambda: [cursor.execute("SELECT %s AS id", [uuid.UUID(int=1)]), cursor.fetchall(), cursor.query])
        see(lambda: cursor.execute(sql.SQL("SELECT x FROM {}").format(sql.Identifier("a"))))
        see(lambda: extras.execute_values(cursor, "INSERT INTO b VALUES %s RETURNING x", [(5,), (6,)], fetch=True))
        see(extras.execute_batch, cursor, "INSERT INTO b VALUES (%s)", [(7,), (8,)])
        see(cursor.copy_expert, "COPY b FROM STDIN", io.StringIO("9\n"))
        see(lambda: cursor.copy_from(file=io.StringIO("9\n"), table="b", columns=["x"]))
        for factory in (extras.RealDictCursor, extras.DictCursor):
            named = connection.cursor("rows", cursor_factory=factory)
            see(lambda: [isinstance(named, factory), named.execute("SELECT x FROM a"), [*map(dict, named)]])  # noqa: B023
            named.close()
    connection.close()


def psycopg(connect, see):
    import psycopg
    from psycopg import rows, sql

    with_transactions(connect, see)
    with connect(row_factory=rows.dict_row, cursor_factory=psycopg.ClientCursor) as connection:
        see(lambda: connection.execute(sql.SQL("SELECT x FROM {}").format(sql.Identifier("a"))).fetchall())
        with connection.transaction() as outer:
            with connection.transaction() as inner:
                connection.execute(C)
                raise psycopg.Rollback(inner)
            see(lambda: [outer, inner.savepoint_name])
        with connection.pipeline():
            see(lambda: connection.execute("INSERT INTO b VALUES (%s) RETURNING x", [5]).fetchall())
        with connection.cursor().copy("COPY b FROM STDIN") as copy:
            see(lambda: [copy, copy.write_row([6])])
        with connection.cursor("rows") as named:
            see(lambda: list(named.execute("SELECT x FROM a")))
        see(lambda: list(connection.cursor().stream("SELECT x FROM a")))
        place = connection.info.get_parameters() | {"password": connection.info.password}

    async def with_asyncio():
        async with await psycopg.AsyncConnection.connect(**place) as connection:
            async with connection.transaction(force_rollback=True):
                await connection.execute(C)
            async with connection.cursor().copy("COPY b FROM STDIN") as copy:
                await copy.write_row([7])
            return await (await connection.execute("SELECT x FROM a")).fetchall()

    see(lambda: asyncio.run(with_asyncio()))


def sqlite(connect, see):
    class OwnCursor(sqlite3.Cursor):
        def execute(self, *arguments):
            return "own", super().execute(*arguments).fetchall()

    class Own(sqlite3.Connection):
        pass

    with_transactions(connect, see, "?")
    connection = connect(factory=Own)
    see(lambda: [isinstance(connection, Own), connection.cursor(OwnCursor).execute("SELECT x FROM a")])
    connection.row_factory = lambda cursor, row: {cursor.description[0][0]: row[0]}
    see(lambda: connection.execute("SELECT x FROM a").fetchall())
    see(lambda: connection.executescript(f"BEGIN; {B}; COMMIT"))
    see(
        lambda: [
            connection.executemany("INSERT INTO b VALUES (?)", ((n,) for n in range(2))),
            connection.in_transaction,
        ]
    )
    see(lambda: [connection.__exit__(None, None, None), connection.in_transaction])
    see(lambda: connection.cursor().execute(sql="SELECT 1"))
    connection.close()


def duckdb(connect, see):
    import duckdb

    any_driver(connect, see, "?")
    with connect() as connection:
        rows, no_table = connection.sql("SELECT x FROM a"), 7
        see(lambda: [connection.begin(), connection.execute(C), connection.rollback()])
        see(lambda: connection.execute("SELECT * FROM no_such_name"))
        see(lambda: [no_table, connection.execute("SELECT * FROM no_table")])
        see(lambda: [rows, connection.execute("SELECT * FROM rows").fetchall()])
        see(lambda: [rows, duckdb.sql("SELECT * FROM rows", connection=connection).fetchall()])
        see(lambda: [rows.filter("x IN (SELECT x FROM rows)").fetchall()])
        see(lambda: [len(rows), rows.shape, str(rows), rows.x.fetchall(), rows["x"].columns, hasattr(rows, "y")])
        see(lambda: [connection.execute("SELECT x FROM a").fetchone(), connection.table("a"), connection.fetchone()])
        see(lambda: connection.execute("SELECT current_setting('enable_logging')").fetchall())


def sqlalchemy(engine, see):
    from sqlalchemy import text

    with engine.begin() as connection:
        see(lambda: connection.execute(text(B)).rowcount)
    with engine.connect() as connection, connection.begin() as transaction:
        see(lambda: [connection.execute(text(C)).rowcount, transaction.rollback()])
    engine.dispose()


class Seen(list):
    """What calls gave, raised and warned of. An object counts by its type's name."""

    def __call__(self, function, *arguments):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                outcome = _plain(function(*arguments))
            except Exception as error:
                # Python words the error for a wrong call after the function that meets it first.
                outcome = type(error), "" if type(error) is TypeError else str(error)
        self.append((outcome, [str(each.message) for each in warned if each.category is not ResourceWarning]))


def _plain(value):
    if isinstance(value, list | tuple):
        return [type(value).__name__, *map(_plain, value)]
    is_data = value is None or isinstance(value, str | bytes | int | dict | uuid.UUID)
    return value if is_data else (type(value).__module__, type(value).__qualname__)
