"""A perceptual distance from the patch features of a DINOv2 model, through transformers."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.machine import torch_device
from scenewright.core.models.pretrained import loading

_PATCHES = 600
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # ImageNet's


class PatchFeatures:
    def __init__(self, source: str) -> None:
        """`source` is a hub name or a folder."""
        with loading(source, "perceptual model") as library:
            if (found := library.AutoConfig.from_pretrained(source).model_type) != "dinov2":
                raise InputError(f"{source}: holds a {found} model, not DINOv2")
            self._model = library.Dinov2Model.from_pretrained(source, use_safetensors=True).eval()
        self._model.to(torch_device())  # in full precision, so that scores agree between machines

    def distance(self, render: Array, photo: Array, counted: Array) -> float:
        """The mean cosine distance between patches at the same place, over the pixels that `counted` marks."""
        import torch

        height, width = counted.shape
        columns, rows = (max(1, round(side * (_PATCHES / height / width) ** 0.5)) for side in (width, height))
        size = columns * self._model.config.patch_size, rows * self._model.config.patch_size
        pair = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (render, photo)])
        pixels = torch.from_numpy((pair / 255 - _MEAN) / _DEVIATION).permute(0, 3, 1, 2).float()
        with torch.inference_mode():
            first, second = self._model(pixels.to(self._model.device)).last_hidden_state[:, 1:]
        distances = 1 - torch.cosine_similarity(first, second).cpu().numpy()
        weights = cv2.resize(counted.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
        return max(0.0, float(np.average(distances, weights=weights.ravel())))
