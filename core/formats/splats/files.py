from pathlib import Path

from scenewright.core.formats.splats.ply import read_ply
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene


def read_splats(path: Path) -> SplatScene:
    return SplatScene(read_ply(path), DEFAULT_UP)
