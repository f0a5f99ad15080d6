"""The stages of the last scenes drawn, so that switching between two costs nothing."""

from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.rendering.detail import TreeStage
from scenewright.core.rendering.staging import SceneStage, Stage
from scenewright.core.scene.splat_scene import SplatScene

_KEPT = 2


class RecentStages:
    def __init__(self) -> None:
        self._stages: dict[tuple[object, ...], Stage] = {}

    @property
    def kept(self) -> list[Stage]:
        return list(self._stages.values())

    def of(self, scene: SplatScene, tree: SplatTree | None, budget: int, pool: int = 0) -> Stage:
        """A `tree` stands in for the scene's splats. Each `pool` of it keeps pages of its own."""
        key = (tree, budget, pool) if tree else (scene.splats, scene.motion, scene.looks)
        if not (stage := self._stages.pop(key, None)):
            self._stages = dict(list(self._stages.items())[1 - _KEPT :])
            stage = TreeStage(tree, budget) if tree else SceneStage(scene)
        self._stages[key] = stage
        return stage
