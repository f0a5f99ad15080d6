"""Where a stage's independent pieces of work run: on this machine, unless it is called inside `cluster(...)`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TypeVar

from scenewright.core.errors import InputError
from scenewright.core.progress import Event, Progress, Reporter

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """This machine."""

    count = 1
    """How many jobs `run_each` runs at once."""

    def map(
        self, task: str, function: Callable[[Item], Result], items: Sequence[Item], reporter: Reporter
    ) -> Iterator[Result]:
        """Many small calls, in order. A function and what it closes over is sent to a cluster once."""
        return reporter.map(task, function, items)

    def run_each(
        self, task: str, job: Callable[[Item, Reporter], None], items: Sequence[Item], reporter: Reporter
    ) -> None:
        """Jobs that each fill a machine or a GPU, and store their own results. One that dies is run again."""
        for number, item in enumerate(items):

            def relay(event: Event, number: int = number) -> None:
                if isinstance(event, Progress) and len(items) > 1:
                    event = replace(event, task=f"{event.task}: {task} {number + 1} of {len(items)}")
                reporter.emit(event)

            job(item, Reporter(relay, reporter.should_stop, reporter.previews))


_WORKERS: ContextVar[Workers | None] = ContextVar("workers", default=None)


def workers() -> Workers:
    return _WORKERS.get() or Workers()


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside it, chunks, blocks and matching run on the Ray cluster at `address`. `local` starts one.

    Every node must have Scenewright, and see the project and its photos at the same paths.
    """
    if not address:
        yield
        return
    try:
        from scenewright.core.stages.ray_workers import connected
    except ModuleNotFoundError as error:
        raise InputError(
            f"a cluster needs {error.name}: run pip install '.[cluster]' in Scenewright's folder"
        ) from None
    with connected(address) as on_ray:
        token = _WORKERS.set(on_ray)
        try:
            yield
        finally:
            _WORKERS.reset(token)


def run_on(address: str | None, job: Callable[..., Result], *, reporter: Reporter) -> Result:
    """`cluster`, as one call that a worker process can be given."""
    with cluster(address):
        return job(reporter=reporter)
