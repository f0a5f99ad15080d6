"""What an evaluation returns. It loads no library, so the window can hold it."""

from dataclasses import dataclass
from statistics import fmean

from scenewright.core.progress import Event

BUILT_IN_MEASURE, PRETRAINED_MEASURE = "haarpsi", "facebook/dinov2-small"
_BANDS = 4
_FINEST_BAND = 0.1  # of the gap between photos; finer ones would sort views that are on the path by noise


@dataclass(frozen=True)
class Scores:
    psnr: float
    ssim: float
    perceptual: float
    """A distance: lower is better."""

    def __str__(self) -> str:
        return f"{self.psnr:.2f} dB PSNR, {self.ssim:.4f} SSIM, {self.perceptual:.4f} perceptual"


@dataclass(frozen=True)
class ViewScore:
    name: str
    distance: float
    """From the captured path."""
    scores: Scores
    region: Scores | None = None
    """Within its mask, if it has one that marks anything."""


@dataclass(frozen=True)
class Band:
    nearest: float
    farthest: float
    views: int
    scores: Scores

    @property
    def span(self) -> str:
        return " to ".join(dict.fromkeys(f"{distance:.3g}" for distance in (self.nearest, self.farthest)))


@dataclass(frozen=True)
class Evaluation:
    project: str
    measure: str
    """What the perceptual distance is."""
    unit: str
    usual_gap: float
    """Between neighbouring training photos."""
    scores: Scores
    region: Scores | None
    """Both are means over the views."""
    by_distance: list[Band]
    views: list[ViewScore]
    """The lowest PSNR first."""

    def __str__(self) -> str:
        lines = [f"{len(self.views):,} held out: {self.scores} ({self.measure})"]
        if self.region:
            lines.append(f"Within the masks of {sum(bool(view.region) for view in self.views):,}: {self.region}")
        lines.append(f"By distance from the captured path, in {self.unit} (photos are {self.usual_gap:.3g} apart):")
        lines += (f"  {band.span:>20}  {band.views:4,} of them  {band.scores}" for band in self.by_distance)
        return "\n".join([*lines, f"Worst: {self.views[0].name}, {self.views[0].scores}"])


@dataclass(frozen=True)
class Gallery(Event):
    pictures: dict[str, tuple[bytes, bytes, bytes]]
    """By name, the worst first: render, photo and error, as JPEG."""


def mean_of(scores: list[Scores]) -> Scores:
    return Scores(*(fmean(column) for column in zip(*(vars(each).values() for each in scores), strict=True)))


def by_distance(views: list[ViewScore], usual_gap: float) -> list[Band]:
    """Bands of equal width out to the farthest view, less the empty ones."""
    width = max(max(view.distance for view in views) / _BANDS, _FINEST_BAND * usual_gap) or 1.0
    bands: dict[int, list[ViewScore]] = {}
    for view in sorted(views, key=lambda view: view.distance):
        bands.setdefault(min(int(view.distance / width), _BANDS - 1), []).append(view)
    return [
        Band(band[0].distance, band[-1].distance, len(band), mean_of([view.scores for view in band]))
        for band in bands.values()
    ]
