"""Private: the ``airflow-ol-ext`` command, one module a subcommand."""


class CommandError(Exception):
    """A fault in the user's input. It is shown as one line, without a traceback, and the exit code is 2."""
