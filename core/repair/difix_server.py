"""Run by the Python of Difix's own environment, which has no Scenewright: `difix_server.py SRC_FOLDER WEIGHTS`.

It answers once when loaded, and once for each line of file names, with a line of JSON: {"problem": ""}.
"""

import json
import os
import sys
from collections.abc import Iterator
from importlib import import_module


def _serve(source: str, weights: str) -> Iterator[None]:
    import torch
    from PIL import Image

    sys.path.insert(0, source)
    kind = import_module("pipeline_difix").DifixPipeline
    pipeline = kind.from_pretrained(weights, trust_remote_code=True, use_safetensors=True)
    pipeline.set_progress_bar_config(disable=True)
    pipeline.to("cuda" if torch.cuda.is_available() else "cpu")
    yield
    for files in map(json.loads, sys.stdin):
        image, reference = (Image.open(files[name]).convert("RGB") for name in ("image", "reference"))
        pipeline(
            prompt="remove degradation",
            image=image,
            ref_image=reference,
            num_inference_steps=1,
            timesteps=[199],
            guidance_scale=0.0,
        ).images[0].save(files["output"])
        yield


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # what the libraries print must not pass for an answer
    try:
        for _ in _serve(*sys.argv[1:]):
            print(json.dumps({"problem": ""}), file=answers)
    except Exception as error:
        print(json.dumps({"problem": " ".join([type(error).__name__, *str(error).splitlines()[:1]])}), file=answers)
