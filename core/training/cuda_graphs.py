"""Python takes longer to launch a small kernel than a GPU takes to run it. A CUDA graph launches many at once."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

_MAX_RECORDINGS = 4  # each keeps all its intermediate results in memory


class Graphed:
    """A differentiable function of tensors and hashable settings, replayed once it has met their shapes before.

    The function may not wait for the GPU. Its results, and its inputs' gradients, last only until the next call.
    Unlike `torch.cuda.make_graphed_callables`, this follows the shapes, and frees its memory as soon as it is dropped.
    """

    def __init__(self, function: Callable[..., tuple[Tensor, ...]]) -> None:
        self._function = function
        self._met: set[Hashable] = set()
        self._recordings: dict[Hashable, _Recording] = {}

    def __call__(self, tensors: Sequence[Tensor], *settings: Hashable) -> tuple[Tensor, ...]:
        key = *((each.shape, each.requires_grad) for each in tensors), *settings
        has_room = tensors[0].is_cuda and len(self._recordings) < _MAX_RECORDINGS
        if has_room and key in self._met and key not in self._recordings:
            self._recordings[key] = _Recording(lambda *inputs: self._function(*inputs, *settings), tensors)
        self._met.add(key)
        if key not in self._recordings:
            return self._function(*tensors, *settings)
        return _Replay.apply(self._recordings[key], *tensors)  # type: ignore[no-any-return, no-untyped-call]


class _Recording:
    def __init__(self, function: Callable[..., tuple[Tensor, ...]], examples: Sequence[Tensor]) -> None:
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        self.inputs = [each.new_empty(each.shape) for each in examples]
        leaves = [
            each.detach().requires_grad_(like.requires_grad) for each, like in zip(self.inputs, examples, strict=True)
        ]
        with torch.cuda.graph(self.forward, capture_error_mode="thread_local"):
            outputs = function(*leaves)
        self.outputs = [each.detach() for each in outputs]
        self.d_outputs = {place: torch.empty_like(each) for place, each in enumerate(outputs) if each.requires_grad}
        varied = {place: leaf for place, leaf in enumerate(leaves) if leaf.requires_grad}
        with torch.cuda.graph(self.backward, self.forward.pool(), capture_error_mode="thread_local"):
            slopes = torch.autograd.grad(
                [outputs[place] for place in self.d_outputs], [*varied.values()], [*self.d_outputs.values()]
            )
        self.d_inputs = dict(zip(varied, slopes, strict=True))


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, recording: _Recording, *tensors: Tensor) -> tuple[Tensor, ...]:
        context.recording = recording
        context.set_materialize_grads(False)
        for target, source in zip(recording.inputs, tensors, strict=True):
            target.copy_(source)
        recording.forward.replay()
        return tuple(each.detach() for each in recording.outputs)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        recording: _Recording = context.recording
        for place, target in recording.d_outputs.items():
            target.copy_(slopes[place])
        recording.backward.replay()
        d_inputs = {place: each.detach() for place, each in recording.d_inputs.items()}  # else autograd copies them
        return None, *map(d_inputs.get, range(len(recording.inputs)))
