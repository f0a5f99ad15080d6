"""What a user can choose. The window, the command line and the Python API share these, and their defaults."""

from dataclasses import dataclass
from enum import StrEnum

from scenewright.core.errors import InputError

DEMO_SECONDS = 40.0


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Use(StrEnum):
    AUTO = "auto"
    """If the data call for it."""
    ON = "on"
    OFF = "off"


class Lens(StrEnum):
    """COLMAP's camera models, by their names in lower case."""

    SIMPLE_PINHOLE = "simple_pinhole"
    PINHOLE = "pinhole"
    SIMPLE_RADIAL = "simple_radial"
    RADIAL = "radial"
    OPENCV = "opencv"
    OPENCV_FISHEYE = "opencv_fisheye"


class Intrinsics(StrEnum):
    AUTO = "auto"
    """Photos from one camera share them, unless that fits much worse."""
    SHARED = "shared"
    PER_PHOTO = "per-photo"


class Mapper(StrEnum):
    INCREMENTAL = "incremental"
    GLOBAL = "global"


class Matcher(StrEnum):
    SIFT = "sift"
    LIGHTGLUE = "lightglue"
    """On SuperPoint keypoints."""
    LOFTR = "loftr"
    """EfficientLoFTR's dense matches, filtered by keypoints."""


@dataclass(frozen=True)
class CalibrationOptions:
    unordered: bool = False
    """Names and times say nothing about the order of capture."""
    lens: Lens = Lens.SIMPLE_RADIAL
    intrinsics: Intrinsics = Intrinsics.AUTO
    mapper: Mapper = Mapper.INCREMENTAL
    max_features: int = 4000
    auto_reject: bool = True
    """Leave out the pairs that are clearly look-alikes. Without it they are only queued for review."""
    all_pairs: bool = False
    """Match every photo with every other, whatever the pair rules say."""
    hard_pair_matcher: Matcher = Matcher.SIFT
    """For the pairs in which SIFT finds little."""
    lightglue_model: str = "ETH-CVG/lightglue_superpoint"
    loftr_model: str = "zju-community/efficientloftr"
    """A hub name or a folder."""

    def __post_init__(self) -> None:
        require_within("features per photo", self.max_features, 100, 50_000)


@dataclass(frozen=True)
class TrainingOptions:
    seconds: float | None = None
    """Wall-clock budget for optimisation. By default it grows with the number of photos."""
    steps: int | None = None
    """Fit the schedule to this many steps instead of to the clock, which makes a CPU run repeatable."""
    holdout_every: int = 0
    holdout: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    model: int = 0
    degree: int = 3
    max_splats: int | None = None
    memory_gb: float | None = None
    """By default half of the machine's."""
    refine_poses: bool = False
    device: Device = Device.AUTO
    dynamic: bool = False
    """The scene moves, and the photos are frames of clips."""
    sky: Use = Use.AUTO
    ground: Use = Use.AUTO
    """Keep the ground flat and solid."""
    depth: Use = Use.AUTO
    """Start from LiDAR or stereo depth, and hold the splats to it."""
    refine_rig: Use = Use.AUTO
    traffic: Use = Use.AUTO
    """On a drive, show what moves as rigid bodies at the times it was there. Off, it is only masked."""
    looks: Use = Use.AUTO
    """Colours by capture time."""
    exposure: Use = Use.AUTO
    """Allow for each photo's brightness and white balance."""
    altitudes: Use = Use.AUTO
    """Share the detail between ground and aerial photos."""
    depth_model: str | None = None
    tracker_model: str | None = None
    """For a scene that moves: hub names or folders, in place of the built-in stereo and optical flow."""
    chunks: int | None = None
    """By default, as many as the memory and the scene's extent call for."""
    gpus: int = 1
    """Shard the splats over this many of the machine's GPUs."""

    def __post_init__(self) -> None:
        require_within("seconds", self.seconds, 0.1, 1e6)
        require_within("steps", self.steps, 1, 1e7)
        require_within("holdout-every", self.holdout_every or None, 2, 1e6)
        require_within("degree", self.degree, 0, 3)
        require_within("max-splats", self.max_splats, 100, 1e8)
        require_within("memory-gb", self.memory_gb, 0.5, 1e4)
        require_within("chunks", self.chunks, 1, 4096)
        require_within("gpus", self.gpus, 1, 64)
        if self.gpus > 1 and (self.dynamic or (self.chunks or 1) > 1):
            raise InputError("--gpus cannot be combined with --dynamic or --chunks")


def require_within(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{name} must be from {low:,.10g} to {high:,.10g}, not {value:,.10g}")
