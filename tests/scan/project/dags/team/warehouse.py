from contextlib import contextmanager

from airflow.providers.postgres.hooks.postgres import PostgresHook


@contextmanager
def cursor_of(conn_id):
    with PostgresHook(conn_id).get_conn() as connection:
        yield connection.cursor()


class Loader:
    def __init__(self, target):
        self.hook, self.target = PostgresHook("shop"), target

    @property
    def statement(self):
        return "INSERT INTO %s SELECT id, price FROM orders" % self.target

    def load(self):
        self.hook.run(self.statement)
