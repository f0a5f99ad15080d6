"""A small diffusion model of what a render lacks, fitted to one scene in seconds.

It denoises the difference between a photo and a render. There is no time to learn to paint, so it predicts that
difference as a per-pixel mix of what other sources propose, plus a little of its own, and says how far off it may be.
"""

from typing import Any

import diffusers
import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.models.pretrained import best_placement
from scenewright.core.progress import Reporter
from scenewright.core.repair.effort import Effort
from scenewright.core.repair.evidence import CHANNELS, GAIN, PROPOSALS, RELIABLE_PROPOSALS, Pair

_WIDTHS = (16, 24, 32)
_MULTIPLE = 2 ** (len(_WIDTHS) - 1)
_CROP_PX, _BATCH = 48, 8
_RATE, _WARM_UP = 4e-3, 0.05
_LEVELS, _STEPS = 1000, 2
_SIGNAL = 0.25  # the difference's size against the noise; small, so that no level gives the answer away
_OWN = 0.1  # of its own colours, against the proposals
_CALM, _DOUBT = 0.3, 1.0
"""The cost of straying from the usual mix: a few dozen pairs are soon learnt by heart. Unreliable ones cost more."""


class Denoiser:
    def __init__(self, weights: dict[str, Array] | None = None) -> None:
        library: Any = diffusers
        torch.manual_seed(0)
        self._unet = library.UNet2DModel(
            in_channels=CHANNELS + 3,
            out_channels=PROPOSALS + 4,
            block_out_channels=_WIDTHS,
            down_block_types=("DownBlock2D",) * len(_WIDTHS),
            up_block_types=("UpBlock2D",) * len(_WIDTHS),
            layers_per_block=1,
            norm_num_groups=1,
            add_attention=False,
        )
        for parameter in self._unet.conv_out.parameters():  # unfitted, it changes nothing
            torch.nn.init.zeros_(parameter)
        self._unet.register_buffer("usual_mix", torch.zeros(PROPOSALS + 3, 1, 1))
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
        self._unet.usual_mix[:RELIABLE_PROPOSALS, 0, 0] = torch.from_numpy(_best_even_mix(pairs))
        random, optimiser = np.random.default_rng(0), torch.optim.AdamW(self._unet.parameters(), fused=True)
        size = min(_CROP_PX, *(side for pair in pairs for side in pair.weight.shape)) // _MULTIPLE * _MULTIPLE
        for done in effort.progress():
            reporter.progress("Fitting", done)
            optimiser.param_groups[0]["lr"] = _RATE * min((done + 0.005) / _WARM_UP, 1 - done)
            crops = np.stack([_crop(pairs[index], size, random) for index in random.integers(len(pairs), size=_BATCH)])
            batch = torch.from_numpy(crops).permute(0, 3, 1, 2).to(self._unet.device)
            levels = torch.from_numpy(random.integers(_LEVELS // _STEPS - 1, _LEVELS, _BATCH)).to(batch.device)
            optimiser.zero_grad()
            self._loss(batch[:, :-4], batch[:, -4:-1], batch[:, -1:], levels).backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    @torch.inference_mode()
    def denoise(self, evidence: Array) -> tuple[Array, Array]:
        """What to add to the render (H, W, 3), and the error to expect after that (H, W)."""
        height, width = evidence.shape[:2]
        padded = np.pad(evidence, ((0, -height % _MULTIPLE), (0, -width % _MULTIPLE), (0, 0)), "edge")
        given = torch.from_numpy(padded)[None].permute(0, 3, 1, 2).to(self._unet.device)
        sample = torch.zeros_like(given[:, :3])  # the noise's mean, so that neighbouring views get the same guess
        for level in self._scheduler.timesteps:
            guess, log_error, _ = self._predict(given, sample, level)
            sample = self._scheduler.step(guess * _SIGNAL, level, sample).prev_sample
        result = torch.cat([guess, log_error.exp()], dim=1)[0, :, :height, :width].permute(1, 2, 0) / GAIN
        return result[..., :3].contiguous().cpu().numpy(), result[..., 3].contiguous().cpu().numpy()

    def _loss(self, evidence: Tensor, truth: Tensor, weight: Tensor, levels: Tensor) -> Tensor:
        noisy = self._scheduler.add_noise(truth * _SIGNAL, torch.randn_like(truth), levels)
        guess, log_error, straying = self._predict(evidence, noisy, levels)
        squared = (guess - truth).square().mean(dim=1, keepdim=True)
        surprise = log_error + (squared.detach() + 1e-4).sqrt() * torch.exp(-log_error)
        strayed = straying.square().mean(dim=(0, 2, 3))
        cost = _CALM * strayed.sum() + _DOUBT * strayed[RELIABLE_PROPOSALS:].sum()
        return (weight * squared + 0.1 * (weight > 0) * surprise).mean() + cost

    def _predict(self, evidence: Tensor, noisy: Tensor, levels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The clean difference, the log of its error, and how its mix strays from the usual."""
        with self._precision():
            given = torch.cat([evidence, noisy], dim=1).contiguous(memory_format=torch.channels_last)
            output = self._unet(given, levels).sample.float()
        proposals, straying = torch.unflatten(evidence[:, : 3 * PROPOSALS], 1, (PROPOSALS, 3)), output[:, :-1].tanh()
        mix = self._unet.usual_mix + straying
        guess = (proposals * mix[:, :PROPOSALS, None]).sum(dim=1) + _OWN * mix[:, PROPOSALS:]
        return guess, output[:, -1:].clamp(-4, 4) - 1, straying


def _best_even_mix(pairs: list[Pair]) -> Array:
    """The same at every pixel, by least squares. Steps on crops would take long to find it."""
    normal, wanted = 1e-3 * np.eye(RELIABLE_PROPOSALS), np.zeros(RELIABLE_PROPOSALS)
    for evidence, truth, weight in pairs:
        root = np.sqrt(weight / truth.size).reshape(-1, 1, 1)
        proposals = root * evidence[..., : 3 * RELIABLE_PROPOSALS].reshape(-1, RELIABLE_PROPOSALS, 3)
        rows = proposals.transpose(1, 0, 2).reshape(RELIABLE_PROPOSALS, -1)
        normal += rows @ rows.T
        wanted += rows @ (root * truth.reshape(-1, 1, 3)).ravel()
    return np.linalg.solve(normal, wanted)


def _crop(pair: Pair, size: int, random: np.random.Generator) -> Array:
    """Edges, where renders are worst, come up as often as the middle."""
    top, left = (np.clip(random.integers(side) - size // 2, 0, side - size) for side in pair.weight.shape)
    crop = np.dstack([each[top : top + size, left : left + size] for each in pair])
    return crop[:, ::-1] if random.random() < 0.5 else crop
