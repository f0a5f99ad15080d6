"""CoTracker3 (Karaev et al. 2024), through PyTorch Hub."""

from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch

from scenewright.core.arrays import Array
from scenewright.core.machine import torch_device
from scenewright.core.models.pretrained import naming_failures

LICENCE_NOTE = "CoTracker3 is licensed for non-commercial use only."


class LearnedTracker:
    def __init__(self, source: str) -> None:
        """`source` is the repository's name, `facebookresearch/co-tracker`, or a checkout of it. Its code is run."""
        hub: Any = torch.hub
        with naming_failures(source, "tracker"):
            kind = "local" if Path(source).is_dir() else "github"
            model = hub.load(source, "cotracker3_offline", source=kind, trust_repo=True, verbose=False)
        self._device, self._lock = torch_device(), Lock()
        self._model = model.eval().to(self._device)

    def follow(self, images: list[Array], start: int, pixels: Array) -> tuple[Array, Array]:
        """Where (N, 2) pixels of one of W RGB pictures are in each, (N, W, 2), and whether they show, (N, W)."""
        queries = np.column_stack([np.full(len(pixels), start), pixels - 0.5])
        with self._lock, torch.inference_mode():  # one clip already takes every core, and gigabytes
            video, asked = (
                torch.tensor(each[None], dtype=torch.float32, device=self._device)
                for each in (np.moveaxis(np.array(images), 3, 1), queries)
            )
            places, shown = self._model(video.contiguous(), queries=asked, backward_tracking=True)
        return places[0].transpose(0, 1).cpu().numpy() + 0.5, shown[0].T.cpu().numpy()
