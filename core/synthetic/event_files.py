"""The event as the files that its crew would hand over."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scenewright.core.formats.images import write_image
from scenewright.core.synthetic.event import CREW, Event, Operator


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
