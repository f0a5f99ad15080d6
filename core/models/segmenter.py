"""Text-prompted segmentation (CLIPSeg), through transformers."""

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.models.pretrained import best_placement, loading

_MIN_PROBABILITY = 0.4


class Segmenter:
    def __init__(self, source: str) -> None:
        """`source` is a hub name or a folder."""
        with loading(source, "segmenter") as library:
            if (found := library.AutoConfig.from_pretrained(source).model_type) != "clipseg":
                raise InputError(f"{source}: holds a {found} model, not CLIPSeg")
            self._model = library.CLIPSegForImageSegmentation.from_pretrained(source, use_safetensors=True).eval()
            self._images = library.AutoImageProcessor.from_pretrained(source, backend="pil")
            self._words = library.AutoTokenizer.from_pretrained(source)
        self._precision = best_placement(self._model)

    def segment(self, image: Array, prompts: list[str]) -> Array:
        """Which pixels of an RGB picture show any of the things named."""
        import torch

        text = self._words(prompts, padding=True, truncation=True, return_tensors="pt").to(self._model.device)
        pixels = self._images([image] * len(prompts), return_tensors="pt").to(self._model.device)
        with torch.inference_mode(), self._precision():
            logits = self._model(input_ids=text.input_ids, attention_mask=text.attention_mask, **pixels).logits
        best = logits.float().reshape(1, len(prompts), *logits.shape[-2:]).amax(1, keepdim=True)
        full = torch.nn.functional.interpolate(best, image.shape[:2], mode="bilinear")[0, 0]
        masked: Array = (full.sigmoid() > _MIN_PROBABILITY).cpu().numpy()
        return masked
