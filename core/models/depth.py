"""Zero-shot depth from one picture: Depth Anything and its kin through transformers, Marigold through diffusers."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scenewright.core.arrays import Array
from scenewright.core.machine import torch_device
from scenewright.core.models.pretrained import best_placement, loading

_PREDICT_INVERSE = ("depth_anything", "dpt")


class FeedForwardDepth:
    def __init__(self, source: str) -> None:
        with loading(source, "depth model") as library:
            self._model = library.AutoModelForDepthEstimation.from_pretrained(source, use_safetensors=True).eval()
            self._images = library.AutoImageProcessor.from_pretrained(source, backend="pil")
        config = self._model.config
        self.inverse = (
            config.model_type in _PREDICT_INVERSE and getattr(config, "depth_estimation_type", "") != "metric"
        )
        best_placement(self._model)  # its 16 bits are passed over: they would cut depth into steps of half a percent

    def predict(self, image: Array) -> Array:
        import torch

        with torch.inference_mode():
            outputs = self._model(**self._images(image, return_tensors="pt").to(self._model.device))
            resized = self._images.post_process_depth_estimation(outputs, [image.shape[:2]])
        return np.asarray(resized[0]["predicted_depth"].float().cpu())


class MarigoldDepth:
    def __init__(self, source: str) -> None:
        with loading(source, "depth model"):
            import diffusers

            library: Any = diffusers
            self._pipeline = library.MarigoldDepthPipeline.from_pretrained(source, use_safetensors=True)
        self._pipeline.to(torch_device()).set_progress_bar_config(disable=True)
        self.inverse = bool(self._pipeline.config.prediction_type == "disparity")

    def predict(self, image: Array) -> Array:
        import torch

        result = self._pipeline(Image.fromarray(image), generator=torch.Generator().manual_seed(0))
        return np.asarray(result.prediction[0, ..., 0])


def load_depth_model(source: str) -> FeedForwardDepth | MarigoldDepth:
    """`source` is a hub name or a folder."""
    is_pipeline = Path(source, "model_index.json").is_file() if Path(source).is_dir() else "marigold" in source.lower()
    return MarigoldDepth(source) if is_pipeline else FeedForwardDepth(source)
