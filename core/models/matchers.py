"""Learned matchers, through transformers."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.machine import torch_device
from scenewright.core.models.pretrained import loading
from scenewright.core.options import Matcher

LICENCE_NOTES = {Matcher.LIGHTGLUE: "SuperPoint's weights are licensed for non-commercial research only."}
_MODEL_TYPES = {Matcher.LIGHTGLUE: "lightglue", Matcher.LOFTR: "efficientloftr"}
_MIN_SCORE = {Matcher.LIGHTGLUE: 0.0, Matcher.LOFTR: 0.2}


class LearnedMatcher:
    def __init__(self, matcher: Matcher, source: str) -> None:
        """`source` is a hub name or a folder."""
        with loading(source, f"{matcher} matcher") as library:
            model = library.AutoModelForKeypointMatching.from_pretrained(source, use_safetensors=True)
            self._processor = library.AutoImageProcessor.from_pretrained(source, backend="pil")
        if model.config.model_type != _MODEL_TYPES[matcher]:
            raise InputError(f"{source}: holds a {model.config.model_type} model, not the {matcher} matcher")
        self._model, self._min_score = model.eval().to(torch_device()), _MIN_SCORE[matcher]

    def match(self, images: list[Array], full_sizes: list[tuple[int, int]]) -> Array:
        """Between two RGB pictures: (M, 4) pixels in the first and the second at their full sizes, best first."""
        import torch

        # The library rounds to whole pixels of the size it is given, so ask for a finer grid.
        finer = [(16 * height, 16 * width) for width, height in full_sizes]
        with torch.inference_mode():
            outputs = self._model(**self._processor(images, return_tensors="pt").to(self._model.device))
            (found,) = self._processor.post_process_keypoint_matching(outputs, [finer], threshold=self._min_score)
        first, second, scores = (found[name].cpu().numpy() for name in ("keypoints0", "keypoints1", "matching_scores"))
        count = min(len(first), len(second))
        pixels: Array = np.hstack([first[:count], second[:count]])[np.argsort(-scores[:count])] / 16
        return pixels
