"""What the viewport is looking at."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.framing import typical_view
from scenewright.core.scene.model import Model
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.widgets.state.session import Session

if TYPE_CHECKING:
    from scenewright.core.formats.splats.tree.reader import SplatTree


def drawn(session: Session) -> "tuple[SplatScene | None, SplatTree | None]":
    """The scene on show, or for a large one its outline and, once it is built, its tree."""
    scene, detail = session.shown_scene, session.document.levels.detail
    if scene and detail and scene is session.document.shown:
        return detail.outline, detail.tree
    return scene if scene and scene.splats else None, None


def landmarks(session: Session, inspecting: bool) -> Array:
    """Points to frame and to orbit around. In a moving scene they are on what moves."""
    document, scene, time_s = session.document, drawn(session)[0], session.playback.time_s
    if session.overlays.replaces_scene:
        marks = [each for layer in session.overlays.layers.values() for each in layer]
        return np.concatenate([np.zeros((0, 3)), *(m.points for m in marks), *(m.lines[:, 0] for m in marks)])
    if scene and scene.motion and time_s is not None and not inspecting:
        nodes, _, presence = scene.motion.nodes_at(time_s)
        if len(present := nodes[presence > 0.5]) > 1:
            return present
    if document.model and len(document.model.points):
        return document.model.points
    scene = document.scene if document.sequence else scene  # or the framing would follow each frame
    return scene.splats.positions if scene else np.zeros((0, 3))


def first_view(model: Model, scene: SplatScene | None) -> View:
    """From a camera that was trained on."""
    views = model.views[:: 1 + len(model.views) // 200]
    trained = [view for view in views if not scene or view.name not in scene.held_out]
    return typical_view(trained or views)


def opaque_points(scene: SplatScene, time_s: float | None) -> Array:
    """Call it off the UI thread."""
    from scenewright.core.rendering.posing import splats_at

    splats = splats_at(replace(scene, looks=None), time_s, None)
    opaque: Array = splats.positions[splats.logit_opacities > -1]
    return opaque
