"""Posed cameras and sparse points, free of the library that solved them."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.progress import Preview
from scenewright.core.scene.camera import View
from scenewright.core.scene.georeference import Georeference

DEFAULT_UP = np.array([0.0, -1.0, 0.0])
"""Up in COLMAP's cameras, and so in most splat files. Calibration turns its models to match."""


@dataclass(frozen=True, eq=False)
class Model:
    views: list[View]
    """In order of name."""
    points: Array
    colours: Array
    """RGB bytes, one row per point."""
    up: Array
    error_px: float = 0.0
    """Mean reprojection error."""
    georeference: Georeference | None = None


@dataclass(frozen=True, eq=False)
class Calibration:
    models: list[Model]
    """Largest first. Each has its own frame and scale."""
    unregistered: dict[str, str]
    """Why, for the name of each photo that is in no model."""


@dataclass(frozen=True)
class ModelPreview(Preview):
    model: Model


def moved_views(views: list[View], similarity: Similarity) -> list[View]:
    poses = np.array([view.cam_from_world for view in views])
    poses[:, :3, :3] = similarity.turn(poses[:, :3, :3])
    poses[:, :3, 3] = similarity.scale * poses[:, :3, 3] - poses[:, :3, :3] @ similarity.translation
    return [replace(view, cam_from_world=pose) for view, pose in zip(views, poses, strict=True)]
