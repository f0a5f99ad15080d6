"""The one place that calls gsplat."""

from typing import Any

import gsplat
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.rendering.picture import DILATION_PX2, MAX_SLOPE, NEAR
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, QUATERNION, Splats, degree_of


def rasterise(table: Tensor, camera: Camera, cam_from_world: Tensor, with_depth: bool) -> tuple[Tensor, dict[str, Any]]:
    """Differentiable planes (RGB, depth if asked for, alpha) and gsplat's intermediate results."""
    points = table.detach()[:, :LOG_SCALE] @ cam_from_world.detach()[:3, :3].T + cam_from_world.detach()[:3, 3]
    ahead = points[:, :2].abs().amax(dim=1) < MAX_SLOPE * points[:, 2]
    channels, alpha, intermediates = gsplat.rasterization(
        means=table[:, :LOG_SCALE],
        quats=table[:, QUATERNION:LOGIT_OPACITY],
        scales=table[:, LOG_SCALE:QUATERNION].exp(),
        opacities=table[:, LOGIT_OPACITY].sigmoid() * ahead,
        colors=table[:, HARMONICS:].reshape(len(table), -1, 3),
        viewmats=cam_from_world[None],
        Ks=table.new_tensor(camera.matrix)[None],
        width=camera.width,
        height=camera.height,
        near_plane=NEAR,
        eps2d=DILATION_PX2,
        sh_degree=degree_of(table.shape[1]),
        packed=False,
        render_mode="RGB+D" if with_depth else "RGB",
        absgrad=table.requires_grad,
    )
    return torch.cat([channels[0], alpha[0]], dim=-1).permute(2, 0, 1), intermediates


class GsplatRenderer:
    def __init__(self, splats: Splats, device: str = "cuda") -> None:
        self._table = torch.tensor(splats.table, device=device)

    def planes(self, view: View) -> Array:
        planes, _ = rasterise(self._table, view.camera, self._table.new_tensor(view.cam_from_world), with_depth=True)
        return planes.cpu().numpy()
