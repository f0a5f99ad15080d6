"""Lets the installed `gsplat.rasterization` run without CUDA.

Its own Python code still checks our arguments and strings the steps together. Projection and harmonics are gsplat's
own torch versions of its kernels. Only the blending is the tests' reference, as gsplat's version of that needs CUDA.
"""

from types import SimpleNamespace

import torch
from gsplat import rendering
from gsplat.cuda import _torch_impl

from tests import reference


def _project(
    means, covars, quats, scales, viewmats, intrinsics, width, height, *, eps2d, near_plane, far_plane, **rest
):
    assert covars is None and not rest["packed"] and not rest["calc_compensations"]
    covars, _ = _torch_impl._quat_scale_to_covar_preci(quats, scales, compute_preci=False)
    return _torch_impl._fully_fused_projection(
        means, covars, viewmats, intrinsics, width, height, eps2d, near_plane, far_plane
    )


def install(monkeypatch):
    depths = []

    def intersect(means2d, radii, splat_depths, *_, **__):
        depths[:] = [torch.where(radii[0].amin(dim=1) > 0, splat_depths[0], -1)]
        return None, None, None

    def blend(means2d, conics, colours, opacities, width, height, *_, absgrad, backgrounds, **__):
        assert backgrounds is None
        nudge = torch.zeros(means2d.shape[1], height, width, 2, requires_grad=absgrad)
        size, matrices = SimpleNamespace(width=width, height=height), conics[0][:, [0, 1, 1, 2]].reshape(-1, 2, 2)
        moved = nudge + 0 * means2d[0][:, None, None]
        if absgrad:
            moved.register_hook(lambda gradient: setattr(means2d, "absgrad", gradient.abs().sum((1, 2))[None]))
        planes = reference.blend(means2d[0], matrices, depths[0], colours[0], opacities[0], size, moved)
        return planes[:-2].permute(1, 2, 0)[None], planes[-1][None, ..., None]

    def harmonics(degree, directions, coefficients, masks):
        return _torch_impl._spherical_harmonics(degree, directions, coefficients)

    def gather_counts(world_size, count, device):
        counts = [None] * world_size
        torch.distributed.all_gather_object(counts, count)
        return counts

    def exchange(received, sent, **_):
        flat = torch.cat(received)
        torch.distributed.all_to_all_single(flat, torch.cat(sent), list(map(len, received)), list(map(len, sent)))
        for target, piece in zip(received, flat.split(list(map(len, received))), strict=True):
            target.copy_(piece)

    # gsplat's own insists on CUDA, and gloo's cannot exchange pieces of unequal size.
    monkeypatch.setattr(rendering, "all_gather_int32", gather_counts)
    monkeypatch.setattr(torch.distributed, "all_to_all", exchange)
    monkeypatch.setattr(torch.distributed, "get_backend", lambda group=None: "exchanging")
    monkeypatch.setattr(rendering, "fully_fused_projection", _project)
    monkeypatch.setattr(rendering, "spherical_harmonics", harmonics)
    monkeypatch.setattr(rendering, "isect_tiles", intersect)
    monkeypatch.setattr(
        rendering, "isect_offset_encode", lambda _, images, columns, rows: torch.zeros(images, rows, columns)
    )
    monkeypatch.setattr(rendering, "rasterize_to_pixels", blend)
