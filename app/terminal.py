"""Shows a stage's events on stderr and its result on stdout."""

import json
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from scenewright.core.errors import OUT_OF_MEMORY, InputError
from scenewright.core.progress import Event, Notice, Progress, Reporter, hearing_warnings, time_left
from scenewright.core.stages.cluster import cluster

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Share the work on Ray; `local` starts a cluster.")
]

_LOG_EVERY_S = 5.0
_BAR = 24


def printable(text: str) -> str:
    """File names must not be able to steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def run(job: Callable[[Reporter], Any], as_json: bool, address: str | None = None) -> None:
    """Print the dataclass that `job` returns: as JSON, or as its `str`. Ctrl-C lets it save; a second one does not."""
    display, interrupted = _Display(), threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    previous = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with cluster(address), hearing_warnings(display.show):
            result = job(Reporter(display.show, interrupted.is_set))
    except MemoryError:
        raise InputError(OUT_OF_MEMORY) from None
    finally:
        display.clear()
        for number, handler in previous.items():
            signal.signal(number, handler)
    print(json.dumps(asdict(result)) if as_json else printable(str(result)))


class _Display:
    """One line that redraws itself on a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self._live, self._task, self._logged_s = sys.stderr.isatty(), "", 0.0

    def show(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.clear()
            print(printable(event.text), file=sys.stderr)
        elif isinstance(event, Progress):
            status = ", ".join(filter(None, [f"{event.fraction:4.0%}", event.detail, time_left(event.seconds_left)]))
            if self._live:
                bar = ("#" * round(_BAR * event.fraction)).ljust(_BAR, ".")
                print(f"\r\x1b[?7l{event.task:24} {bar} {status}\x1b[K\x1b[?7h", end="", file=sys.stderr, flush=True)
            elif event.task != self._task or time.monotonic() - self._logged_s > _LOG_EVERY_S:
                print(f"{event.task}: {status.strip()}" if event.fraction else event.task, file=sys.stderr)
                self._task, self._logged_s = event.task, time.monotonic()

    def clear(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
