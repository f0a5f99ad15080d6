"""Object detectors, through transformers."""

from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.models.pretrained import best_placement, loading

_SHORTEST_PX, _LONGEST_PX = 480, 1333  # the range that DETR and its kin are trained on
# timm needs torchvision. The same ResNet is in transformers, under other names.
_TIMM_RESNET_NAMES = {
    r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
    r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    r"\.downsample\.0\.": ".shortcut.convolution.",
    r"\.downsample\.1\.": ".shortcut.normalization.",
    **{rf"\.model\.layer{n + 1}\.": f".model.encoder.stages.{n}.layers." for n in range(4)},
    **{rf"\.conv{n + 1}\.": f".layer.{n}.convolution." for n in range(3)},
    **{rf"\.bn{n + 1}\.": f".layer.{n}.normalization." for n in range(3)},
}


def reading_size(width: int, height: int) -> tuple[int, int]:
    scale = min(max(1.0, _SHORTEST_PX / min(width, height)), _LONGEST_PX / max(width, height))
    return max(32, round(width * scale)), max(32, round(height * scale))


class Detector:
    def __init__(self, source: str) -> None:
        """`source` is a hub name or a folder."""
        with loading(source, "detector") as library:
            config, options = library.AutoConfig.from_pretrained(source), dict[str, Any]()
            if _has_timm_resnet50(config):
                config.backbone_config = library.ResNetConfig(out_indices=[1, 2, 3, 4])
                options["key_mapping"] = _TIMM_RESNET_NAMES
            model, report = library.AutoModelForObjectDetection.from_pretrained(
                source, config=config, use_safetensors=True, output_loading_info=True, **options
            )
            self._processor = library.AutoImageProcessor.from_pretrained(source, backend="pil")
        if missing := report["missing_keys"]:  # they would be random, and nothing would be found
            raise InputError(f"{source}: cannot load the detector ({len(missing)} of its weights are missing)")
        self._model = model.eval()
        self._precision = best_placement(self._model)
        if hasattr(model, "bbox_predictor"):
            model.bbox_predictor.register_forward_hook(_in_full_precision)
        self.labels: dict[int, str] = model.config.id2label

    def detect(self, image: Array, min_score: float) -> list[tuple[str, float, Array]]:
        """Label, score and box (left, top, right, bottom, from 0 to 1) of each thing in an RGB picture."""
        import torch

        size = {"height": image.shape[0], "width": image.shape[1]}
        inputs = self._processor([image], size=size, return_tensors="pt").to(self._model.device)
        with torch.inference_mode():
            with self._precision():
                outputs = self._model(**inputs)
            outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
            (found,) = self._processor.post_process_object_detection(outputs, threshold=min_score)
        rows = zip(found["labels"].tolist(), found["scores"].tolist(), found["boxes"].cpu().numpy(), strict=True)
        return [(self.labels[label], score, np.clip(box, 0, 1)) for label, score, box in rows]


def _in_full_precision(layer: Any, inputs: tuple[Any], output: Any) -> Any:
    """16 bits place an edge only to a 256th of the photo, which is the whole of a distant face."""
    import torch

    with torch.autocast("cpu", enabled=False):
        return layer.forward(inputs[0].float())


def _has_timm_resnet50(config: Any) -> bool:
    backbone = getattr(config, "backbone_config", None)
    return getattr(backbone, "backbone", None) == "resnet50" and not getattr(config, "dilation", False)
