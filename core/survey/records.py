"""What a survey says about itself, for the window and the terminal. Places are in its local frame."""

from dataclasses import dataclass, field

from scenewright.core.depth.fitting import Fit
from scenewright.core.progress import Preview
from scenewright.core.scene.georeference import Georeference, Triple
from scenewright.core.survey.clusters import Cluster

CLOUD, CLOUD_PLY, SURFACE, ORTHOPHOTO, DEPTH = "cloud.laz", "cloud.ply", "dsm.tif", "ortho.tif", "depth"
NO_SCALE = (
    "The scale is unknown, because GPS does not give one. Mark a scale bar (the Alignment workspace, or "
    "`scenewright align`) and survey again."
)
_LISTED = 10


@dataclass(frozen=True)
class FrameRecord:
    name: str
    place: Triple | None = None
    """Where it was placed, or else where GPS puts it."""
    placed: bool = False
    has_gps: bool = False
    anchors: int = 0
    error_px: float = 0.0
    gps_error_m: float | None = None
    coverage: float = 0.0
    """The share of its pixels that have depth."""
    residual_m: float | None = None
    """The median difference between its depth and its anchors'."""
    fit: Fit | None = None
    depth_file: str = ""
    """Within the project's results."""

    @property
    def problem(self) -> str:
        if not self.placed:
            return "not placed: it matches too little of the other frames"
        problems = [
            f"the model's depth is dropped: {self.fit.problem}" if self.fit and self.fit.problem else "",
            "no depth that other frames confirm" if self.depth_file and not self.coverage else "",
        ]
        return "; ".join(filter(None, problems))


@dataclass(frozen=True)
class ClusterRecord:
    cluster: Cluster
    seconds: dict[str, float]
    """By stage."""
    seam_m: float | None = None
    """The median difference between its depth and the previous cluster's, on the frames that both measured."""
    corrected_seam_m: float | None = None
    """The same, once drift has been corrected over all clusters."""


@dataclass(frozen=True)
class SurveyRecord:
    frames: list[FrameRecord] = field(default_factory=list)
    """In the order of the flight."""
    clusters: list[ClusterRecord] = field(default_factory=list)
    patches: list[str] = field(default_factory=list)
    """Pictures of the map, as files within the project's results."""
    georeference: Georeference | None = None
    """None if the scale is unknown. Lengths are then in hundredths of the flying height, not in metres."""
    closing_seconds: dict[str, float] = field(default_factory=dict)
    """The stages after the last cluster. Empty until the products are made."""

    @property
    def unit(self) -> str:
        return "m" if self.georeference else "units"

    @property
    def seconds(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for stages in *(each.seconds for each in self.clusters), self.closing_seconds:
            totals |= {stage: round(totals.get(stage, 0) + seconds, 2) for stage, seconds in stages.items()}
        return totals

    @property
    def problems(self) -> dict[str, str]:
        """By name. A frame without GPS stands out only where the others have it."""
        any_gps, problems = any(frame.has_gps for frame in self.frames), {}
        for frame in self.frames:
            causes = ["no GPS" if any_gps and not frame.has_gps else "", frame.problem]
            problems[frame.name] = "; ".join(filter(None, causes))
        return {name: problem for name, problem in problems.items() if problem}


class SurveyPreview(Preview):
    """The survey's record on disk has grown."""


@dataclass
class SurveySummary:
    frames: int
    placed: int
    clusters: int
    unit: str
    """Of the cell, the areas and the seam: "m", or "units" if the scale is unknown."""
    crs: str
    points: int = 0
    cell: float = 0.0
    mapped_area: float = 0.0
    gap_area: float = 0.0
    """Ground that two frames looked at, and that has no height."""
    worst_seam: float | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage."""
    problems: dict[str, str] = field(default_factory=dict)
    """By the frame's name."""
    output: str = ""

    def __str__(self) -> str:
        unit, seam = self.unit, self.worst_seam
        lines = [
            f"{self.placed:,} of {self.frames:,} frames placed, {self.points:,} points, {self.crs or 'no CRS'}",
            f"{self.mapped_area:,.0f} {unit}² in {self.cell:g} {unit} cells, {self.gap_area:,.0f} {unit}² of gaps",
            f"{self.clusters:,} clusters, which agree to {seam:.3f} {unit}" if seam is not None else "",
            *(f"{name}: {problem}" for name, problem in list(self.problems.items())[:_LISTED]),
            f"and {len(self.problems) - _LISTED:,} more, which --json lists" * (len(self.problems) > _LISTED),
            f"Wrote {CLOUD}, {CLOUD_PLY}, {SURFACE}, {ORTHOPHOTO} and {DEPTH}/ to {self.output}" * bool(self.output),
        ]
        return "\n".join(filter(None, lines))
