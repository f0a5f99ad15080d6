"""How close a render is to a photo."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.training.cpu_loss import PlanarPhoto, compare


def psnr_and_ssim(render: Array, photo: Array) -> tuple[float, float]:
    """Of RGB bytes against RGB or RGBA bytes, over the pixels that are not transparent."""
    covered = photo[..., 3] > 0 if photo.shape[2] == 4 else np.ones(photo.shape[:2], bool)
    rgba = np.dstack([photo[..., :3], covered * np.uint8(255)])
    planar = PlanarPhoto.of(rgba)
    planes = np.zeros((3, *planar.planes.shape[1:]), np.float32)
    planes[:, : render.shape[0], : render.shape[1]] = render.transpose(2, 0, 1) / np.float32(255)
    squared = np.square(render.astype(np.float32) - rgba[..., :3]).mean(axis=2)
    error = squared.sum(where=covered, dtype=float) / planar.covered
    return float(10 * np.log10(255**2 / max(error, 1e-10))), compare(planes, planar, 1.0, np.empty_like(planes))[1]
