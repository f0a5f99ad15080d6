"""What each stage returns, and `--json` prints."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ImportSummary:
    photos: int
    """In the project now."""
    added: int
    posed: int
    skipped: list[str]
    """Each names a file and the cause."""


@dataclass(frozen=True)
class CalibrationSummary:
    photos: int
    registered: int
    models: list[int]
    """Photos in each."""
    points: int
    error_px: float
    """Points and mean reprojection error are those of the largest model."""
    unregistered: dict[str, str]
    rejected_pairs: int = 0
    """Left out as look-alikes, automatically or by a verdict."""
    doubtful_claims: int = 0
    may_be_folded: bool = False
    """The model relies on doubtful claims, which wait for a verdict."""


@dataclass(frozen=True)
class TrainingSummary:
    backend: str
    photos: int
    splats: int
    steps: int
    held_out: int
    psnr: float | None
    ssim: float | None
    """Means over the held-out photos, if there are any."""


@dataclass(frozen=True)
class BuildSummary:
    imported: ImportSummary
    calibration: CalibrationSummary
    training: TrainingSummary


@dataclass(frozen=True)
class Written:
    files: list[str]
