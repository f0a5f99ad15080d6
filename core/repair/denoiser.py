"""A small diffusion model of what a render lacks, fitted to one scene in seconds.

It denoises the difference between a photo and a render. There is no time to learn to paint, so it predicts that
difference as a per-pixel mix of what other sources propose, and says how far off it may be. The
network works at half size, and its mix is enlarged, so the proposals keep their detail.

A coarse rehearsal wants another mix on average than a finished scene does. So the network learns only where to stray
from the rehearsal's average, and then strays from the usual mix instead.
"""

from typing import Any

import diffusers
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from scenewright.core.arrays import Array
from scenewright.core.models.pretrained import best_placement
from scenewright.core.progress import Reporter
from scenewright.core.repair.effort import Effort
from scenewright.core.repair.evidence import CHANNELS, GAIN, PROPOSALS, USUAL_MIX, Pair

_WIDTHS = (16, 24, 32)
_MULTIPLE = 2 ** len(_WIDTHS)
_CROP_PX, _BATCH = 64, 8
_RATE, _WARM_UP = 4e-3, 0.05
_LEVELS, _STEPS = 1000, 2
_SIGNAL = 0.25  # the difference's size against the noise; small, so that no level gives the answer away
_CALM = 0.25
"""The cost of straying from the usual mix: a few dozen pairs are soon learnt by heart."""
_RIDGE = 0.01


class Denoiser:
    def __init__(self, weights: dict[str, Array] | None = None) -> None:
        library: Any = diffusers
        torch.manual_seed(0)
        self._unet = library.UNet2DModel(
            in_channels=CHANNELS + PROPOSALS + 3,
            out_channels=PROPOSALS + 1,
            block_out_channels=_WIDTHS,
            down_block_types=("DownBlock2D",) * len(_WIDTHS),
            up_block_types=("UpBlock2D",) * len(_WIDTHS),
            layers_per_block=1,
            norm_num_groups=1,
            add_attention=False,
        )
        for parameter in self._unet.conv_out.parameters():  # unfitted, it does not stray
            torch.nn.init.zeros_(parameter)
        if weights:
            self._unet.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
        self._precision = best_placement(self._unet)
        self._scheduler = library.DDIMScheduler(
            _LEVELS, prediction_type="sample", clip_sample=False, timestep_spacing="trailing"
        )
        self._scheduler.set_timesteps(_STEPS)

    def weights(self) -> dict[str, Array]:
        return {name: values.cpu().numpy() for name, values in self._unet.state_dict().items()}

    def fit(self, pairs: list[Pair], effort: Effort, reporter: Reporter) -> None:
        average = self._as_mix(_best_even_mix(pairs))
        random, optimiser = np.random.default_rng(0), torch.optim.AdamW(self._unet.parameters(), fused=True)
        size = min(_CROP_PX, *(side for pair in pairs for side in pair.weight.shape[1:])) // _MULTIPLE * _MULTIPLE
        for done in effort.progress():
            reporter.progress("Fitting", done)
            optimiser.param_groups[0]["lr"] = _RATE * min((done + 0.005) / _WARM_UP, 1 - done)
            crops = np.stack([_crop(pairs[index], size, random) for index in random.integers(len(pairs), size=_BATCH)])
            batch = torch.from_numpy(crops).to(self._unet.device)
            levels = torch.from_numpy(random.integers(_LEVELS // _STEPS - 1, _LEVELS, _BATCH)).to(batch.device)
            optimiser.zero_grad()
            loss = self._loss(batch[:, :-4], batch[:, -4:-1], batch[:, -1:], levels, average)
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    @torch.inference_mode()
    def denoise(self, evidence: Array) -> tuple[Array, Array]:
        """What to add to the render (H, W, 3), and the error to expect after that (H, W)."""
        height, width = evidence.shape[1:]
        padded = np.pad(evidence, ((0, 0), (0, -height % _MULTIPLE), (0, -width % _MULTIPLE)), "edge")
        given = torch.from_numpy(padded)[None].to(self._unet.device)
        summary = _summary(given)
        sample = torch.zeros_like(summary[:, :3])  # the noise's mean, so that neighbouring views get the same guess
        for level in self._scheduler.timesteps:
            straying, log_error = self._predict(summary, sample, level)
            mix = self._as_mix(np.array(USUAL_MIX)) + straying
            sample = self._scheduler.step(_mixed(summary, mix) * _SIGNAL, level, sample).prev_sample
        change = _mixed(given, _enlarged(mix))[0, :, :height, :width].permute(1, 2, 0) / GAIN
        error = _enlarged(log_error.exp() / GAIN)[0, 0, :height, :width]
        return change.contiguous().cpu().numpy(), error.contiguous().cpu().numpy()

    def _as_mix(self, shares: Array) -> Tensor:
        return torch.as_tensor(shares[:, None, None], dtype=torch.float32, device=self._unet.device)

    def _loss(self, evidence: Tensor, truth: Tensor, weight: Tensor, levels: Tensor, average: Tensor) -> Tensor:
        clean = avg_pool2d(truth, 2) * _SIGNAL
        noisy = self._scheduler.add_noise(clean, torch.randn_like(clean), levels)
        straying, log_error = self._predict(_summary(evidence), noisy, levels)
        squared = (_mixed(evidence, _enlarged(average + straying)) - truth).square().mean(dim=1, keepdim=True)
        surprise = log_error + (avg_pool2d(squared.detach(), 2) + 1e-4).sqrt() * torch.exp(-log_error)
        cost = _CALM * straying.square().sum(dim=1).mean()
        return (weight * squared).mean() + 0.1 * ((avg_pool2d(weight, 2) > 0) * surprise).mean() + cost

    def _predict(self, summary: Tensor, noisy: Tensor, levels: Tensor) -> tuple[Tensor, Tensor]:
        """How the mix that gives the clean difference strays, and the log of its error."""
        with self._precision():
            given = torch.cat([summary, noisy], dim=1).contiguous(memory_format=torch.channels_last)
            output = self._unet(given, levels).sample.float().contiguous()
        return output[:, :-1].tanh(), output[:, -1:].clamp(-4, 4) - 1


def _proposals(evidence: Tensor) -> Tensor:
    return torch.unflatten(evidence[:, : 3 * PROPOSALS], 1, (PROPOSALS, 3))


def _summary(evidence: Tensor) -> Tensor:
    """At half size, followed by how much each proposal would change."""
    return torch.cat([avg_pool2d(evidence, 2), avg_pool2d(_proposals(evidence).abs().mean(dim=2), 2)], dim=1)


def _mixed(evidence: Tensor, mix: Tensor) -> Tensor:
    return (_proposals(evidence) * mix[:, :, None]).sum(dim=1)


def _enlarged(planes: Tensor) -> Tensor:
    enlarged: Tensor = interpolate(planes, scale_factor=2, mode="bilinear")
    return enlarged


def _best_even_mix(pairs: list[Pair]) -> Array:
    """The same at every pixel, by least squares."""
    normal, wanted = 1e-6 * np.eye(PROPOSALS), np.zeros(PROPOSALS)
    for evidence, truth, weight in pairs:
        root = np.sqrt(weight / truth.size)
        rows = (root * evidence[: 3 * PROPOSALS]).reshape(PROPOSALS, -1)
        normal += rows @ rows.T
        wanted += rows @ (root * truth).ravel()
    return np.linalg.solve(normal + _RIDGE * np.diag(np.diag(normal)), wanted)


def _crop(pair: Pair, size: int, random: np.random.Generator) -> Array:
    """Edges, where renders are worst, come up as often as the middle."""
    top, left = (np.clip(random.integers(side) - size // 2, 0, side - size) for side in pair.weight.shape[1:])
    crop = np.concatenate([each[:, top : top + size, left : left + size] for each in pair])
    return crop[..., ::-1] if random.random() < 0.5 else crop
