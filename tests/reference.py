"""Splatting in plain torch: every splat at every pixel, in float64. The oracle for all three renderers."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch.nn.functional import conv2d, normalize

from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.splats import Splats, column_count


def harmonics(direction):
    x, y, z = direction.unbind(-1)
    xx, yy, zz = x * x, y * y, z * z
    terms = [
        (1 / 4, x * 0 + 1),
        *[(3 / 4, term) for term in (-y, z, -x)],
        *[(15 / 4, x * y), (15 / 4, -y * z), (5 / 16, 2 * zz - xx - yy), (15 / 4, -x * z), (15 / 16, xx - yy)],
        *[(35 / 32, -y * (3 * xx - yy)), (105 / 4, x * y * z), (21 / 32, -y * (4 * zz - xx - yy))],
        *[(7 / 16, z * (2 * zz - 3 * xx - 3 * yy)), (21 / 32, -x * (4 * zz - xx - yy))],
        *[(105 / 16, z * (xx - yy)), (35 / 32, -x * (xx - 3 * yy))],
    ]
    return torch.stack([(norm / np.pi) ** 0.5 * term for norm, term in terms], -1)


def skew(v):
    return torch.linalg.cross(
        torch.eye(3, dtype=v.dtype).expand(*v.shape[:-1], 3, 3), v[..., None, :].expand(*v.shape, 3)
    )


def project(table, camera, cam_from_world):
    """Centres (N, 2), conics (N, 2, 2), depths, colours and opacities."""
    rotation, translation = cam_from_world[:3, :3], cam_from_world[:3, 3]
    points = table[:, :3] @ rotation.T + translation
    quaternions = normalize(table[:, 6:10])
    turn = skew(quaternions[:, 1:])
    axes = (torch.eye(3) + 2 * quaternions[:, :1, None] * turn + 2 * turn @ turn) * table[:, None, 3:6].exp()
    focal, centre, size = table.new_tensor(
        [[camera.fx, camera.fy], [camera.cx, camera.cy], [camera.width, camera.height]]
    )
    slopes = points[:, :2] / points[:, 2:]
    clamped = slopes.clamp((-0.15 * size - centre) / focal, (1.15 * size - centre) / focal)
    jacobian = torch.cat([torch.eye(2).expand(len(table), 2, 2), -clamped[..., None]], -1)
    flat = (focal / points[:, 2:])[..., None] * jacobian @ rotation @ axes
    coefficients = table[:, 11:].reshape(len(table), -1, 3)
    weights = harmonics(normalize(points @ rotation))[:, : coefficients.shape[1], None]
    colours = ((weights * coefficients).sum(1) + 0.5).clamp_min(0)
    conics = torch.linalg.inv(flat @ flat.mT + 0.3 * torch.eye(2))
    return slopes * focal + centre, conics, points[:, 2], colours, table[:, 10].sigmoid() * (slopes.abs().amax(1) < 3)


def blend(centres, conics, depths, colours, opacities, camera, nudge=0):
    """Planes (5, H, W). `nudge` (N, H, W, 2) moves each splat for one pixel at a time, to get per-pixel gradients."""
    ys, xs = torch.meshgrid(torch.arange(camera.height), torch.arange(camera.width), indexing="ij")
    offsets = torch.stack([xs, ys], -1) + 0.5 - centres[:, None, None] - nudge
    alpha = opacities[:, None, None] * torch.exp(-0.5 * torch.einsum("nhwi,nij,nhwj->nhw", offsets, conics, offsets))
    order = depths.argsort()
    alpha = torch.where((alpha > 1 / 255) & (depths > 0.01)[:, None, None], alpha.clamp_max(0.999), 0)[order]
    weights = alpha * torch.cumprod(1 - alpha, 0) / (1 - alpha)
    channels = torch.cat([colours, depths[:, None], torch.ones_like(depths)[:, None]], 1)[order]
    return torch.einsum("nhw,nc->chw", weights, channels)


def render(splats, view):
    table, pose = torch.tensor(splats.table).double(), torch.tensor(view.cam_from_world)
    return blend(*project(table, view.camera, pose), view.camera).numpy()


def ssim_map(a, b):
    window = torch.exp(-(torch.arange(-5.0, 6).double() ** 2) / 4.5)
    window = torch.outer(window, window) / window.sum() ** 2

    def mean(x):
        return conv2d(x[:, None], window[None, None], padding=5)[:, 0]

    mean_a, mean_b = mean(a), mean(b)
    variances, covariance = mean(a * a) - mean_a**2 + mean(b * b) - mean_b**2, mean(a * b) - mean_a * mean_b
    return (2 * mean_a * mean_b + 1e-4) * (2 * covariance + 9e-4) / (mean_a**2 + mean_b**2 + 1e-4) / (variances + 9e-4)


def photo_loss(rgba):
    photo = torch.tensor(rgba).permute(2, 0, 1).double() / 255
    covered = photo[3] > 0

    def loss(planes):
        a, b = planes[:3] * covered, photo[:3] * covered
        return (photo[3] * (0.8 * (a - b).abs() + 0.2 * (1 - ssim_map(a, b))))[:, covered].mean()

    return loss


def gradients(splats, view, loss_of):
    """The loss, its gradients for the table and the pose, and the pixels' summed absolute pull on each centre."""
    table = torch.tensor(splats.table).double().requires_grad_()
    twist = torch.zeros(6, dtype=torch.float64, requires_grad=True)
    nudge = torch.zeros(len(table), view.camera.height, view.camera.width, 2, requires_grad=True)
    motion = torch.cat([torch.eye(3) + skew(twist[:3]), twist[3:, None]], 1)
    pose = motion @ torch.tensor(view.cam_from_world)
    loss = loss_of(blend(*project(table, view.camera, pose), view.camera, nudge))
    loss.backward()
    return loss.item(), table.grad.numpy(), twist.grad.numpy(), nudge.grad.abs().sum((1, 2)).norm(dim=1).numpy()


def random_scene(seed, count=150, degree=3, size=(75, 50)):
    """Splats of all shapes in, around and behind a randomly placed camera."""
    random = np.random.default_rng(seed)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.random(rng=random).as_matrix(), random.normal(size=3)
    width, height = size
    view = View(Camera(width, height, 0.8 * width, 0.85 * width, 0.47 * width, 0.52 * height), pose)
    splats = Splats(random.normal(0, 0.3, (count, column_count(degree))).astype(np.float32))
    depths = random.uniform(1.5, 6, count) * random.choice([1, -1], count, p=[0.95, 0.05])
    splats.positions[:] = view.unproject(random.uniform(-0.3, 1.3, (count, 2)) * size, depths)
    splats.log_scales[:] = random.normal(-2.3, 0.8, (count, 3))
    splats.logit_opacities[:] = random.normal(0, 3, count)
    splats.harmonics[:, 0] *= 4
    # One large splat beside the camera, which would veil the picture if it were drawn.
    splats.positions[-1], splats.log_scales[-1] = view.centre + [0.5, 0, 0.05] @ view.rotation, -1
    splats.logit_opacities[-1] = 3
    return splats, view


def psnr(a, b, peak=1.0):
    return 10 * np.log10(peak**2 / max(np.mean((np.asarray(a, float) - b) ** 2), 1e-20))
