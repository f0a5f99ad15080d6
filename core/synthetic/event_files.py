"""The event as the files that its crew would hand over."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import View
from scenewright.core.synthetic.event import CREW, Event, Operator
from scenewright.core.synthetic.mesh import UP, polar

_HISS = 0.004


def write_posed(folder: Path, event: Event, crew: Sequence[Operator] = CREW) -> None:
    """`images/<camera>/`, a pose for each frame in `sparse/0` with no points, and what moves in `masks/<camera>/`."""
    from scenewright.core.formats.colmap import write_reconstruction  # loads pycolmap
    from scenewright.core.formats.colmap_building import reconstruction_of

    views = [view for operator in crew for view in event.views(operator)]
    for view in views:
        sight = event.render(view)
        write_image(folder / "images" / view.name, sight.image)
        write_image((folder / "masks" / view.name).with_suffix(".png"), sight.moving * np.uint8(255))
    write_reconstruction(folder / "sparse" / "0", reconstruction_of(views, np.zeros((0, 3)), np.zeros((0, 3))))


def write_video(folder: Path, event: Event, operator: Operator, with_sound: bool = True) -> Path:
    """`<camera>.mp4`, which tells neither its poses nor when it started. Its microphone has a hiss of its own."""
    from scenewright.core.formats.mp4 import SOUND_RATE_HZ, write_mp4  # loads FFmpeg

    times_s = operator.start_s + np.arange(round(SOUND_RATE_HZ * operator.frames / operator.rate_hz)) / SOUND_RATE_HZ
    hiss = np.random.default_rng(list(operator.name.encode())).normal(0, _HISS, len(times_s))
    sound = (event.sound(times_s) + hiss).astype(np.float32) if with_sound else None
    path, size = folder / f"{operator.name}.mp4", (operator.camera.width, operator.camera.height)
    write_mp4(path, (event.render(view).image for view in event.views(operator)), size, operator.rate_hz, sound)
    return path


def careless_walk(event: Event, operator: Operator) -> Iterator[Array]:
    """The frames of someone who walks round the dancer, stands still for a while, and later stumbles."""
    for time_s, share in zip(operator.times_s.tolist(), np.linspace(0, 1, operator.frames), strict=True):
        centre = polar(3.7, operator.angle_deg + np.interp(share, (0, 0.3, 0.5, 1), (0, 45, 45, 120)), 1.55)
        jolts = np.linspace(-0.06, 0.06, 5) if 0.7 < share < 0.78 else [0.0]  # while the shutter is open
        views = (View(operator.camera, look_at(centre, (0.95 + jolt) * UP, UP), time_s=time_s) for jolt in jolts)
        yield np.mean([event.render(view).image for view in views], axis=0).round().astype(np.uint8)
