"""The one place that draws with gsplat."""

from typing import NamedTuple

import gsplat
import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.rendering.picture import DILATION_PX2, MAX_SLOPE, NEAR
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, QUATERNION, Splats

_TILE_PX = 8


class Layout(NamedTuple):
    """All about a drawing that is not in a tensor."""

    width: int
    height: int
    degree: int
    with_depth: bool


def uploaded(array: Array, device: torch.device | str) -> Tensor:
    """A float32 copy, made without waiting for the GPU to finish its work."""
    return torch.tensor(array, dtype=torch.float32).to(device, non_blocking=True)


def project(table: Tensor, cam_from_world: Tensor, intrinsics: Tensor, layout: Layout) -> tuple[Tensor, ...]:
    """The ellipses that `blend` takes, centres first. Unlike `gsplat.rasterization`, it never waits for the GPU."""
    means, quaternions, scales, opacities, harmonics = _attributes(table, cam_from_world)
    radii, centres, depths, conics, _ = gsplat.fully_fused_projection(
        *(means, None, quaternions, scales, cam_from_world[None], intrinsics[None], layout.width, layout.height),
        eps2d=DILATION_PX2,
        near_plane=NEAR,
        opacities=opacities,
    )
    rays = means + (cam_from_world[:3, :3] * cam_from_world[:3, 3:]).sum(dim=0)
    colours = gsplat.spherical_harmonics(layout.degree, rays, harmonics, masks=radii[0, :, 0] > 0)
    channels = (colours[None] + 0.5).clamp_min(0)
    if layout.with_depth:
        channels = torch.cat([channels, depths[..., None]], dim=2)
    return centres, conics, channels, opacities[None], radii, depths.detach()


def blend(ellipses: tuple[Tensor, ...], layout: Layout) -> tuple[Tensor, Tensor]:
    """Planes of red, green, blue and depth if asked for, and alpha. A backward pass gives the centres an `absgrad`."""
    centres, conics, channels, opacities, radii, depths = ellipses
    tiles = -(-layout.width // _TILE_PX), -(-layout.height // _TILE_PX)
    _, keys, rows = gsplat.isect_tiles(centres, radii, depths, _TILE_PX, *tiles)
    starts = gsplat.isect_offset_encode(keys, 1, *tiles)
    return _as_planes(
        *gsplat.rasterize_to_pixels(
            centres, conics, channels, opacities, layout.width, layout.height, _TILE_PX, starts, rows, absgrad=True
        )
    )


def draw_shard(
    table: Tensor, cam_from_world: Tensor, intrinsics: Tensor, layout: Layout
) -> tuple[Tensor, Tensor, Tensor]:
    """What `blend` gives, of all the processes' tables together, and the centres of this one's."""
    channels, alpha, intermediates = gsplat.rasterization(
        *(*_attributes(table, cam_from_world), cam_from_world[None], intrinsics[None], layout.width, layout.height),
        eps2d=DILATION_PX2,
        near_plane=NEAR,
        sh_degree=layout.degree,
        tile_size=_TILE_PX,
        packed=False,
        render_mode="RGB+D" if layout.with_depth else "RGB",
        distributed=True,
    )
    return *_as_planes(channels, alpha), intermediates["means2d"]


def _attributes(table: Tensor, cam_from_world: Tensor) -> tuple[Tensor, ...]:
    columns = [LOG_SCALE, QUATERNION - LOG_SCALE, LOGIT_OPACITY - QUATERNION, 1, table.shape[1] - HARMONICS]
    means, log_scales, quaternions, logits, harmonics = torch.split(table, columns, dim=1)  # each slice costs a table
    with torch.no_grad():
        points = (means[:, None] * cam_from_world[:3, :3]).sum(dim=2) + cam_from_world[:3, 3]
        ahead = points[:, :2].abs().amax(dim=1) < MAX_SLOPE * points[:, 2]
    opacities = logits.squeeze(1).sigmoid() * ahead
    return means, quaternions, log_scales.exp(), opacities, harmonics.reshape(len(table), -1, 3)


def _as_planes(channels: Tensor, alpha: Tensor) -> tuple[Tensor, Tensor]:
    return channels.squeeze(0).permute(2, 0, 1), alpha.view(alpha.shape[1:3])


class GsplatRenderer:
    def __init__(self, splats: Splats, device: str = "cuda") -> None:
        self._table, self._degree = uploaded(splats.table, device), splats.degree

    def planes(self, view: View) -> Array:
        layout = Layout(view.camera.width, view.camera.height, self._degree, with_depth=True)
        if not len(self._table):
            return np.zeros((5, layout.height, layout.width), np.float32)
        pose, intrinsics = (uploaded(each, self._table.device) for each in (view.cam_from_world, view.camera.matrix))
        planes, alpha = blend(project(self._table, pose, intrinsics, layout), layout)
        return torch.cat([planes, alpha[None]]).contiguous().cpu().numpy()
