"""The event as the files that its crew would hand over."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scenewright.core.formats.images import write_image
from scenewright.core.synthetic.event import CREW, Event, Operator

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
