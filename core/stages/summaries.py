"""What each stage returns, and `--json` prints."""

from dataclasses import dataclass, field
from os.path import abspath, commonpath

from scenewright.core.progress import Event

_LISTED = 10


@dataclass(frozen=True)
class ImportSummary:
    photos: int
    """In the project now."""
    added: int
    posed: int
    skipped: list[str]
    """Each names a file and the cause."""

    def __str__(self) -> str:
        counts = [(self.added, "new"), (self.posed, "posed"), (len(self.skipped), "skipped")]
        return ", ".join([f"{self.photos:,} photos", *(f"{count:,} {kind}" for count, kind in counts if count)])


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

    def __str__(self) -> str:
        fit = f", {self.points:,} points, {self.error_px:.2f} px error" if self.points else ""
        lines = [f"{self.registered:,} of {self.photos:,} photos placed{fit}"]
        if len(self.models) > 1:
            lines.append(f"They form {len(self.models)} separate models, of {', '.join(map(str, self.models))} photos")
        lines += (f"Not placed: {name}: {why}" for name, why in list(self.unregistered.items())[:_LISTED])
        if len(self.unregistered) > _LISTED:
            lines.append(f"and {len(self.unregistered) - _LISTED:,} more, which --json lists")
        return "\n".join(lines)


@dataclass(frozen=True)
class MatcherComparison:
    kept: str
    results: dict[str, CalibrationSummary]
    failed: dict[str, str]
    """Both by matcher."""


@dataclass(frozen=True)
class TrainingSummary:
    backend: str
    calibration: str
    """Names the calibration whose frame the splats are in."""
    photos: int
    splats: int
    steps: int
    held_out: int
    psnr: float | None
    ssim: float | None
    """Means over the held-out photos, if there are any."""
    parts: list[str] = field(default_factory=list)
    """What was trained or applied besides the splats."""

    def __str__(self) -> str:
        trained = f"{self.splats:,} splats after {self.steps:,} steps on {self.photos:,} photos ({self.backend})"
        trained += f", with {', '.join(self.parts)}" if self.parts else ""
        return f"{trained}\n{self.held_out:,} held out: {self.psnr} dB PSNR, {self.ssim} SSIM" if self.psnr else trained


@dataclass(frozen=True)
class TrainingEstimate:
    chunks: int
    splats: int
    memory_gb: float
    """Both at most. Memory is that of one worker."""
    seconds: float
    parts: list[str]

    def __str__(self) -> str:
        pieces, parts = f" in {self.chunks} chunks" * (self.chunks > 1), ", ".join(self.parts)
        return f"Up to {self.splats:,} splats{pieces}, within {self.memory_gb} GB" + f", with {parts}" * bool(parts)


@dataclass(frozen=True)
class BuildSummary:
    imported: ImportSummary | None
    calibration: CalibrationSummary
    training: TrainingSummary

    def __str__(self) -> str:
        return "\n".join(str(part) for part in (self.imported, self.calibration, self.training) if part)


@dataclass(frozen=True)
class Written:
    files: list[str]

    def __str__(self) -> str:
        if len(self.files) == 1:
            return f"Wrote {self.files[0]}"
        return f"Wrote {len(self.files):,} files in {commonpath(map(abspath, self.files))}"


@dataclass(frozen=True)
class StageFinished(Event):
    """Within a job of several stages, one has stored its result."""

    summary: object
