"""What every model from transformers needs: the library, errors in the user's terms, and a device."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from scenewright.core.errors import InputError
from scenewright.core.machine import has_cuda


@contextmanager
def loading(source: str, role: str) -> Iterator[Any]:
    """The transformers library, which shows a download's progress itself."""
    if not find_spec("transformers"):
        raise InputError(f"{source}: the {role} needs `pip install transformers`")
    import transformers

    library: Any = transformers
    library.logging.set_verbosity_error()
    try:
        yield library
    except (OSError, ValueError, ImportError, RuntimeError) as error:
        raise InputError(f"{source}: cannot load the {role} ({str(error).strip().splitlines()[0]})") from None


def best_placement(model: Any) -> Callable[[], AbstractContextManager[Any]]:
    """Move a model to the GPU if there is one. Run it within the result: 16 bits where the CPU is faster at them."""
    import torch

    model.to("cuda" if has_cuda() else "cpu", memory_format=torch.channels_last)
    return partial(torch.autocast, "cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
