"""How work reports on itself and learns that it should stop. Terminal, window and scripts get the same events."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from scenewright.core.errors import Cancelled
from scenewright.core.machine import CORES

Item = TypeVar("Item")
Result = TypeVar("Result")

_REPORT_EVERY_S = 0.1
_LOG = logging.getLogger("scenewright")


class Event:
    """Something that happened in a job."""


@dataclass(frozen=True)
class Progress(Event):
    task: str
    fraction: float
    seconds_left: float | None
    detail: str = ""


@dataclass(frozen=True)
class Notice(Event):
    """Something that the user should know, such as a file that was skipped."""

    text: str


class Preview(Event):
    """An unfinished result. Only the newest of each kind matters."""


def warn(text: str) -> None:
    """A notice from the project's storage, which has no reporter. Scripts get it through `logging`."""
    _LOG.warning(text)


@contextmanager
def hearing_warnings(listener: Callable[[Notice], object]) -> Iterator[None]:
    """Each is passed on once."""
    heard: set[str] = set()

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (text := record.getMessage()) not in heard:
                heard.add(text)
                listener(Notice(text))

    _LOG.addHandler(handler := Handler())
    try:
        yield
    finally:
        _LOG.removeHandler(handler)


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.0f} s left" if seconds < 100 else f"{seconds / 60:.0f} min left"


class Reporter:
    """`listener` gets every event. Work stops with `Cancelled` soon after `should_stop` first returns true.

    Previews of unfinished results cost time to make, so they are sent only if `previews` is set.
    """

    def __init__(
        self,
        listener: Callable[[Event], None] = lambda event: None,
        should_stop: Callable[[], bool] = lambda: False,
        previews: bool = False,
    ) -> None:
        self.emit, self.should_stop, self.previews = listener, should_stop, previews
        self._task = ""
        self._began_s = self._began_at = self._reported_s = 0.0

    def notice(self, text: str) -> None:
        self.emit(Notice(text))

    def progress(self, task: str, fraction: float, detail: str = "") -> None:
        """Report, at most ten times a second, and raise `Cancelled` if the job should stop."""
        if self.should_stop():
            raise Cancelled
        now = time.monotonic()
        if task != self._task or fraction < self._began_at:
            self._task, self._began_s, self._began_at = task, now, fraction
        elif now - self._reported_s < _REPORT_EVERY_S and fraction < 1:
            return
        self._reported_s, done = now, fraction - self._began_at
        left = (now - self._began_s) * (1 - fraction) / done if done > 0 and now - self._began_s > 0.5 else None
        self.emit(Progress(task, fraction, left, detail))

    def track(self, task: str, items: Iterable[Item], count: int) -> Iterator[Item]:
        if count:
            self.progress(task, 0.0)
        for done, item in enumerate(items, 1):
            yield item
            self.progress(task, done / count, f"{done:,} of {count:,}")

    def map(self, task: str, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`map` on all cores, in order, with progress. It runs only a little ahead, so memory stays flat."""
        return self.track(task, _threaded_map(function, items), len(items))


def _threaded_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pool = ThreadPoolExecutor(CORES)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 8 * CORES:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


SILENT = Reporter()
