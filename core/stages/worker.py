"""Runs a stage in a process of its own, so that a crash or a cancel cannot take the window with it."""

import faulthandler
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from platformdirs import user_log_path

from scenewright.core.errors import OUT_OF_MEMORY, Cancelled, InputError, describe
from scenewright.core.machine import skip_needless_collections
from scenewright.core.progress import Event, Preview, Reporter, hearing_warnings

Job = Callable[..., object]
"""A module-level function, or a `partial` of one, that takes `reporter` by keyword."""

_GRACE_S = 4.0


@dataclass(frozen=True)
class Succeeded(Event):
    result: object


@dataclass(frozen=True)
class Failed(Event):
    message: str


@dataclass(frozen=True)
class Stopped(Event):
    pass


Outcome = Succeeded | Failed | Stopped


def log_path() -> Path:
    return user_log_path("scenewright", ensure_exists=True) / "worker.log"


class Worker:
    """The process starts at once, loads the `stages` named, and waits for its one job."""

    def __init__(self, *stages: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(stages, theirs, log_path()), daemon=True)
        self._cancelled = False
        self._killer = threading.Timer(_GRACE_S, self.process.kill)
        self._killer.daemon = True
        self.process.start()
        theirs.close()

    def run(self, job: Job) -> None:
        with suppress(OSError):  # it has died, which `events` reports
            self._connection.send(job)

    def dismiss(self) -> None:
        """End a worker that has had no job."""
        self.process.kill()
        self.process.join()

    def events(self) -> Iterator[Event]:
        """Blocks for each event. The last is always an `Outcome`, and the process has ended by then."""
        outcome: Outcome | None = None
        with suppress(EOFError, OSError):
            while outcome is None:
                event = self._connection.recv()
                if isinstance(event, Outcome):
                    outcome = event
                else:
                    yield event
        self.process.join()
        self._killer.cancel()
        crash = f"The job crashed (exit code {self.process.exitcode}). Run it again to resume. Details: {log_path()}"
        yield outcome or (Stopped() if self._cancelled else Failed(crash))

    def cancel(self) -> None:
        """Ask the job to save and stop, and kill it if it has not within a few seconds."""
        if not self._cancelled:
            self._cancelled = True
            self._killer.start()
            with suppress(OSError):
                self._connection.send(None)


class _Outbox:
    """Sends events from a thread, so work never waits for the window. A preview replaces an unsent one of its kind."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self.thread = threading.Thread(target=self._send_all, daemon=True)
        self.thread.start()

    def put(self, event: Event) -> None:
        with self._changed:
            if isinstance(event, Preview):
                self._events = deque(waiting for waiting in self._events if type(waiting) is not type(event))
            self._events.append(event)
            self._changed.notify()

    def _send_all(self) -> None:
        event = None
        with suppress(OSError):
            while not isinstance(event, Outcome):
                with self._changed:
                    self._changed.wait_for(lambda: self._events)
                    event = self._events.popleft()
                self._connection.send(event)


def _work(stages: tuple[str, ...], connection: Connection, log: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError), log.open("wb") as stream:  # a full disk is no reason not to export to another
        os.dup2(stream.fileno(), 2)
    faulthandler.enable()
    skip_needless_collections()
    if hasattr(os, "nice"):
        os.nice(5)  # the window comes first
    for stage in stages:
        import_module(f"{__package__}.{stage}")
    try:
        job: Job = connection.recv()
    except (EOFError, OSError):
        return
    outbox, stop = _Outbox(connection), threading.Event()

    def wait_for_stop() -> None:
        with suppress(OSError):
            connection.poll(None)  # a message, or the window's death, makes it readable
        stop.set()
        time.sleep(2 * _GRACE_S)  # a window that is alive has killed it by then
        os._exit(1)

    threading.Thread(target=wait_for_stop, daemon=True).start()
    try:
        with hearing_warnings(outbox.put):
            outbox.put(Succeeded(job(reporter=Reporter(outbox.put, stop.is_set, previews=True))))
    except Cancelled:
        outbox.put(Stopped())
    except (InputError, OSError) as error:
        outbox.put(Failed(describe(error)))
    except MemoryError:
        outbox.put(Failed(OUT_OF_MEMORY))
    except Exception as error:
        traceback.print_exc()
        outbox.put(Failed(f"Unexpected {type(error).__name__}: {error}. Details: {log}"))
    outbox.thread.join()
