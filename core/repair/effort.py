"""Shares out a repair's time, and reports each share as one task."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scenewright.core.options import TrainingOptions
from scenewright.core.progress import Event, Notice, Preview, Reporter

_LEAST_SHARE = 0.4  # of what was planned, however long earlier work overran


@dataclass(frozen=True)
class Effort:
    """Steps, if there are any, else seconds."""

    seconds: float
    steps: float | None = None

    def __mul__(self, share: float) -> "Effort":
        return Effort(self.seconds * share, self.steps and self.steps * share)

    def as_options(self, options: TrainingOptions) -> TrainingOptions:
        return replace(options, seconds=max(0.1, self.seconds), steps=max(1, round(self.steps)) if self.steps else None)

    def progress(self) -> Iterator[float]:
        """Rising from 0, until it is used up."""
        began, step, done = time.monotonic(), 0, 0.0
        while done < 1:
            yield done
            step += 1
            done = step / self.steps if self.steps else (time.monotonic() - began) / self.seconds


class Timetable:
    """Work that adds up to `shares` ends on time: each piece gets its share of the time that is left."""

    def __init__(self, whole: Effort, shares: float, used_s: float = 0.0) -> None:
        self._unit, self._shares = whole * (1 / shares), shares
        self._end_s = time.monotonic() + whole.seconds - used_s

    def take(self, share: float, overhead_s: float = 0.0) -> Effort:
        """`overhead_s` is what the piece will need besides its effort."""
        planned, left_s = self._unit * share, (self._end_s - time.monotonic()) * share / max(self._shares, share)
        self._shares -= share
        return replace(planned, seconds=max(left_s - overhead_s, _LEAST_SHARE * planned.seconds))


class Phase(Reporter):
    """Whatever is reported to it, from `first` to 1, shows as the `span` of one task."""

    def __init__(
        self, whole: Reporter, task: str, span: tuple[float, float] = (0, 1), first: float = 0.0, previews: bool = False
    ) -> None:
        super().__init__(self._pass_on, whole.should_stop, previews and whole.previews)
        self._whole, self._title, self._span, self._first = whole, task, span, first

    def progress(self, task: str, fraction: float, detail: str = "") -> None:
        low, high = self._span
        self._whole.progress(
            self._title, low + (high - low) * max(0, fraction - self._first) / (1 - self._first), detail
        )

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, Notice | Preview):
            self._whole.emit(event)
