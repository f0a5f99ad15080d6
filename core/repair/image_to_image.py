"""Any diffusers image-to-image model as a repairer."""

import inspect
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import diffusers
import torch
from huggingface_hub import ModelCard
from PIL import Image

from scenewright.core.machine import has_cuda, torch_device
from scenewright.core.models.pretrained import loading
from scenewright.core.progress import Reporter
from scenewright.core.repair.drawing import as_bytes
from scenewright.core.repair.repairer import Repair, Request

_DENOISING_STEPS = 4
_PERMISSIVE = ("apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "cc0-1.0")


class ImageToImage:
    """It sees the render and the prompt, but no reference photo."""

    def __init__(self, source: str, prompt: str, strength: float, reporter: Reporter) -> None:
        self.name = source
        library: Any = diffusers
        reporter.progress("Loading the repairer", 0.0, source)
        with loading(source, "repairer"):
            dtype = torch.float16 if has_cuda() else torch.float32
            pipeline = library.DiffusionPipeline.from_pretrained(source, use_safetensors=True, dtype=dtype)
            if "image" not in inspect.signature(pipeline).parameters:
                pipeline = library.AutoPipelineForImage2Image.from_pipe(pipeline)
            self._pipeline = pipeline.to(torch_device())
        self._pipeline.set_progress_bar_config(disable=True)
        accepted = inspect.signature(self._pipeline).parameters
        steps = math.ceil(_DENOISING_STEPS / strength) if "strength" in accepted else _DENOISING_STEPS
        wanted = {"prompt": prompt, "strength": strength, "num_inference_steps": steps, "guidance_scale": 1.0}
        self._arguments = {name: value for name, value in wanted.items() if name in accepted}
        if (licence := _licence_of(source)) not in _PERMISSIVE:
            reporter.notice(f"{source}: its licence is {licence or 'not stated'}, which may restrict its use.")

    def repair(self, request: Request) -> Repair:
        image = Image.fromarray(as_bytes(request.render))
        same_noise = torch.Generator().manual_seed(0)
        return Repair(self._pipeline(image=image, generator=same_noise, output_type="np", **self._arguments).images[0])


def _licence_of(source: str) -> str:
    with suppress(OSError, ValueError):
        card = ModelCard.load(Path(source, "README.md") if Path(source).is_dir() else source).data
        return str(card.get("license_name") or card.get("license") or "")
    return ""
