"""The errors that a user can act on. Anything else is a fault in the program."""

import errno
import os

_FULL = "; make room and try again, as nothing that was saved is lost"
_ADVICE = {errno.ENOSPC: _FULL, errno.EDQUOT: _FULL}
OUT_OF_MEMORY = "there is not enough memory for this; close other programs, or try it with less"


class InputError(Exception):
    """Bad input. The message is one line that names the file and the cause."""


class Cancelled(Exception):
    """The user stopped the job. What it had finished is kept."""


def describe(error: InputError | OSError) -> str:
    if not (isinstance(error, OSError) and error.errno):
        return str(error)
    cause = f"{error.filename}: {os.strerror(error.errno)}" if error.filename else str(error)
    return cause + _ADVICE.get(error.errno, "")
