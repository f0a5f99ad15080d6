"""The calls that an agent makes, whether the scene is in this process or behind a server."""

import json
from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera
from scenewright.core.serving.protocol import Observation, SceneInfo


class Sensors(ABC):
    info: SceneInfo

    @abstractmethod
    def _ask(self, body: bytes) -> dict[str, Observation]: ...

    def view(
        self,
        cam_from_world: Array,
        camera: Camera | None = None,
        time_s: float | None = None,
        look: float | None = None,
    ) -> Observation:
        fields = {"cam_from_world": cam_from_world, "camera": camera and asdict(camera)}
        return self._ask(_encoded(**fields, time_s=time_s, look=look))[""]

    def rig(
        self,
        rig_from_world: Array,
        name: str | None = None,
        scale: float = 1.0,
        time_s: float | None = None,
        look: float | None = None,
    ) -> dict[str, Observation]:
        """By sensor."""
        return self._ask(_encoded(rig_from_world=rig_from_world, rig=name, scale=scale, time_s=time_s, look=look))


def _encoded(**fields: Any) -> bytes:
    return json.dumps(fields, default=lambda value: np.asarray(value).tolist()).encode()
