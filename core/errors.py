"""The errors that a user can act on. Anything else is a fault in the program."""

import os


class InputError(Exception):
    """Bad input. The message is one line that names the file and the cause."""


class Cancelled(Exception):
    """The user stopped the job. What it had finished is kept."""


def describe(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.errno and error.filename:
        return f"{error.filename}: {os.strerror(error.errno)}"
    return str(error)
