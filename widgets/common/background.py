"""Work off the UI thread, with its result delivered back on it."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from scenewright.core.errors import InputError, describe

Result = TypeVar("Result")
_Request = tuple[Callable[[], Any], Callable[[Any], None]]
THREAD_NAME = "background"
IMPORTING = threading.Lock()
"""Held for a large import. Two threads that enter one library by different modules can find it half made."""


class Background(QObject):
    """Runs one request at a time. A new one replaces any that is still waiting, so the newest wins.

    Unless `every_result` is set, the result of a request that has been overtaken is dropped too.
    """

    failed = Signal(str)
    """Bad input, in words for the user. Other errors are raised on the UI thread."""
    _finished = Signal(object)

    def __init__(self, parent: QObject, every_result: bool = False) -> None:
        super().__init__(parent)
        self._every_result = every_result
        self._waiting: _Request | None = None
        self._running: _Request | None = None
        self._wanted = True
        self._finished.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return self._running is not None

    def request(self, work: Callable[[], Result], done: Callable[[Result], None]) -> None:
        self._waiting, self._wanted = (work, done), self._every_result
        self._start_next()

    def cancel(self) -> None:
        self._waiting, self._wanted = None, False

    def _start_next(self) -> None:
        if self._waiting and not self._running:
            self._running, self._waiting, self._wanted = self._waiting, None, True
            threading.Thread(target=self._run, args=self._running[:1], name=THREAD_NAME).start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            outcome = work()
        except Exception as error:
            outcome = error
        if isValid(self):
            self._finished.emit([outcome])

    def _deliver(self, boxed: list[Any]) -> None:
        request, wanted, self._running = self._running, self._wanted, None
        self._start_next()
        if not request or not wanted:
            return
        if isinstance(boxed[0], InputError | OSError):
            self.failed.emit(describe(boxed[0]))
        elif isinstance(boxed[0], Exception):
            raise boxed[0]
        else:
            request[1](boxed[0])
