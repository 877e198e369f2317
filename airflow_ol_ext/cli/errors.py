"""How a command says that it cannot go on."""


class CommandError(Exception):
    """A fault in the user's input. It is shown as one line, without a traceback, and the exit code is 2."""
