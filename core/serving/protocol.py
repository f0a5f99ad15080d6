"""What a server is asked and what it answers. See docs/serving.md. It loads no renderer, so clients stay light."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.path_files import first_fault
from scenewright.core.scene.camera import Camera

DEFAULT_HOST, DEFAULT_PORT, DEFAULT_QUEUE = "127.0.0.1", 8642, 8
MAX_SIDE_PX, MAX_PIXELS, MAX_BODY_BYTES = 8192, 4096 * 2160, 65536

Pose = Annotated[
    list[Annotated[list[Annotated[FiniteFloat, Field(gt=-1e9, lt=1e9)]], Field(min_length=4, max_length=4)]],
    Field(min_length=3, max_length=4),
]
"""Three or four rows of a rigid matrix."""


class TooLarge(InputError):
    """The request is over a limit."""


class Busy(Exception):
    """The server's queue is full. Ask again shortly."""


@dataclass(frozen=True)
class Request:
    """Either a camera and its pose, or the pose of one of the scene's rigs."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    cam_from_world: Pose | None = None
    camera: Camera | None = None
    """By default, that of the route's first sensor."""
    rig_from_world: Pose | None = None
    rig: str | None = None
    """By default, the first."""
    scale: Annotated[FiniteFloat, Field(gt=0, le=16)] = 1.0
    """Of each picture's width and height."""
    time_s: FiniteFloat | None = None
    look: FiniteFloat | None = None
    format: Literal["npz", "png"] = "npz"


@dataclass(frozen=True)
class MountedCamera:
    camera: Camera
    sensor_from_rig: Pose


@dataclass(frozen=True)
class Stop:
    rig_from_world: Pose
    time_s: float | None = None


@dataclass(frozen=True)
class CapturedRig:
    sensors: dict[str, MountedCamera]
    """The first is the reference: the rig's frame is its frame."""
    route: list[Stop]
    """Where it was, in order."""


@dataclass(frozen=True)
class SceneInfo:
    splats: int
    up: list[float]
    unit: str
    time_span_s: tuple[float, float] | None = None
    looks: list[str] = field(default_factory=list)
    rigs: dict[str, CapturedRig] = field(default_factory=dict)
    max_pixels: int = MAX_PIXELS
    """Of all the pictures of one request together."""


@dataclass(frozen=True, eq=False)
class Observation:
    rgb: Array
    """(H, W, 3) bytes."""
    depth: Array
    """(H, W) float32 along the camera's z axis, in the scene's unit; 0 where nothing is drawn."""
    alpha: Array
    """(H, W) float32: how far splats cover each pixel. Depth means little where it is low."""


REQUEST, SCENE_INFO = TypeAdapter(Request), TypeAdapter(SceneInfo)


def parsed_request(body: bytes) -> Request:
    try:
        return REQUEST.validate_json(body)
    except ValidationError as error:
        raise InputError(first_fault(error)) from None


def packed(observations: dict[str, Observation]) -> bytes:
    """A lone camera's name is empty."""
    stream = BytesIO()
    arrays = {
        f"{name}/{kind}" if name else kind: array
        for name, each in observations.items()
        for kind, array in vars(each).items()
    }
    np.savez(stream, **arrays)
    return stream.getvalue()


def unpacked(body: bytes) -> dict[str, Observation]:
    arrays: dict[str, dict[str, Array]] = {}
    for key, array in np.load(BytesIO(body)).items():
        name, _, kind = key.rpartition("/")
        arrays.setdefault(name, {})[kind] = array
    return {name: Observation(**each) for name, each in arrays.items()}
