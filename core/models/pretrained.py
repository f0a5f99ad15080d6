"""What every model from transformers needs: the library, errors in the user's terms, and a device."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from safetensors import SafetensorError

from scenewright.core.errors import InputError
from scenewright.core.machine import torch_device


@contextmanager
def naming_failures(source: str, role: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"{source}: cannot load the {role} ({cause})") from None


@contextmanager
def loading(source: str, role: str) -> Iterator[Any]:
    """The transformers library, which shows a download's progress itself."""
    if not find_spec("transformers"):
        raise InputError(
            f"{source}: the {role} needs transformers: run pip install '.[models]' in Scenewright's folder"
        )
    import transformers

    library: Any = transformers
    library.logging.set_verbosity_error()
    with naming_failures(source, role):
        yield library


def best_placement(model: Any) -> Callable[[], AbstractContextManager[Any]]:
    """Move a model to the GPU if there is one. Run it within the result: 16 bits where the CPU is faster at them."""
    import torch

    model.to(torch_device(), memory_format=torch.channels_last)
    return partial(torch.autocast, "cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
