"""What a project knows about one photo."""

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class RigSlot:
    """A photo's place in a rig whose arrangement is known exactly, as that of a panorama's faces is."""

    rig: str
    sensor: str
    """Photos with the same rig and sensor have the same size, focal length and pose in the rig."""
    frame: str
    """Shared by the photos of one instant, and by no others in the project."""
    rotation: tuple[float, float, float, float]
    translation: tuple[float, float, float]
    """`sensor_from_rig`, with the quaternion as xyzw. The rig's first sensor by name has the identity."""
    focal_px: float
    """Exact: the camera is a pinhole without distortion, with its principal point in the middle."""


@dataclass(frozen=True)
class Photo:
    """Sizes, and all pixel coordinates elsewhere, are those of the picture once `orientation` has turned it."""

    id: str
    """Stays the same when the file moves or changes. Those cut from one file start alike, up to a dash."""
    name: str
    source: int
    """Which of the project's source folders holds it."""
    file: str
    """Its path within that folder."""
    digest: str
    width: int
    height: int
    orientation: int = 1
    """The EXIF code."""
    device: str = ""
    """Make, model, serial number and lens, as far as EXIF gives them."""
    focal_px: float | None = None
    pitch_deg: float | None = None
    """A gimbal's reading: 0 is level and -90 straight down."""
    taken: str = ""
    """EXIF's date and time, which sorts as text."""
    gps: tuple[float, float, float] | None = None
    """Latitude and longitude in degrees, and altitude in metres (0 if the file gives none)."""
    time_s: float | None = None
    """For a frame of a video, when it is shown, from the video's start."""
    rig_slot: RigSlot | None = None


def is_named_by(name: str, glob: str) -> bool:
    """`*` crosses `/`, and a name such as `d[1].jpg` also stands for itself."""
    return name == glob or fnmatchcase(name, glob)
