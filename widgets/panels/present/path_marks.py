"""A camera path, drawn in the scene."""

import numpy as np

from scenewright.core.presenting.flight import Flight
from scenewright.core.scene.camera_path import CameraPath
from scenewright.widgets.state.overlays import Marks

_PATH, _CHOSEN = "#f0e442", "#ffffff"
_CORNERS = np.array([[0, 0], [16, 0], [16, 9], [0, 9]])


def path_marks(path: CameraPath, flight: Flight, chosen: int, size: float) -> list[Marks]:
    """Dots are a quarter of a second apart, so they show the speed."""
    curve = flight.positions(np.linspace(0, flight.seconds, 24 * len(path.keys)))
    frusta = []
    for view in (key.view(16, 9) for key in path.keys):
        corners = view.unproject(_CORNERS, np.full(4, size))
        frusta.append([*((view.centre, each) for each in corners), *zip(corners, np.roll(corners, 1, 0), strict=True)])
    return [
        Marks(_PATH, np.stack([curve[:-1], curve[1:]], axis=1), width_px=2),
        Marks(_PATH, points=flight.positions(np.arange(0, flight.seconds + 1e-6, 0.25)), width_px=5),
        Marks(_PATH, np.concatenate(frusta)),
        *([Marks(_CHOSEN, np.array(frusta[chosen]), width_px=3)] if 0 <= chosen < len(frusta) else []),
    ]
