"""The one place that calls gsplat."""

from typing import Any

import gsplat
import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.rendering.picture import DILATION_PX2, MAX_SLOPE, NEAR
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, QUATERNION, Splats, degree_of


def rasterise(
    table: Tensor, camera: Camera, cam_from_world: Tensor, with_depth: bool, sharded: bool = False
) -> tuple[Tensor, dict[str, Any]]:
    """Differentiable planes (RGB, depth if asked for, alpha) and gsplat's intermediate results."""
    columns = [LOG_SCALE, QUATERNION - LOG_SCALE, LOGIT_OPACITY - QUATERNION, 1, table.shape[1] - HARMONICS]
    # The gradient of each slice would cost a whole table.
    means, log_scales, quaternions, logits, harmonics = torch.split(table, columns, dim=1)
    points = means.detach() @ cam_from_world.detach()[:3, :3].T + cam_from_world.detach()[:3, 3]
    ahead = points[:, :2].abs().amax(dim=1) < MAX_SLOPE * points[:, 2]
    channels, alpha, intermediates = gsplat.rasterization(
        means=means,
        quats=quaternions,
        scales=log_scales.exp(),
        opacities=logits.squeeze(1).sigmoid() * ahead,
        colors=harmonics.reshape(len(table), -1, 3),
        viewmats=cam_from_world[None],
        Ks=table.new_tensor(camera.matrix)[None],
        width=camera.width,
        height=camera.height,
        near_plane=NEAR,
        eps2d=DILATION_PX2,
        sh_degree=degree_of(table.shape[1]),
        packed=False,
        render_mode="RGB+D" if with_depth else "RGB",
        absgrad=table.requires_grad and not sharded,
        distributed=sharded,
    )
    return torch.cat([channels[0], alpha[0]], dim=-1).permute(2, 0, 1), intermediates


class GsplatRenderer:
    def __init__(self, splats: Splats, device: str = "cuda") -> None:
        self._table = torch.tensor(splats.table, device=device)

    def planes(self, view: View) -> Array:
        if not len(self._table):
            return np.zeros((5, view.camera.height, view.camera.width), np.float32)
        planes, _ = rasterise(self._table, view.camera, self._table.new_tensor(view.cam_from_world), with_depth=True)
        return planes.contiguous().cpu().numpy()
