"""Scores a survey's products against the synthetic flight that it was made from, by the files alone."""

import numpy as np
import rasterio
from rasterio.windows import from_bounds

from scenewright.core.synthetic.flight import ORIGIN


def write_flight(flight, folder, frames=None, without_gps=()):
    for number in range(len(flight.views)) if frames is None else frames:
        flight.write_photo(number, folder, gps=number not in without_gps)
    return folder


def on_map(flight, points):
    """Where a perfect survey would put the terrain's points (N, 2 or 3): off by the error common to all of GPS."""
    return points + (ORIGIN + flight.common_gps_error)[: np.shape(points)[-1]]


def heights_at(folder, places):
    with rasterio.open(folder / "dsm.tif") as surface:
        return np.array([np.ma.filled(each, np.nan)[0] for each in surface.sample(places[:, :2], masked=True)], float)


def check_point_errors(flight, folder):
    """(N, 3): the painted targets as the orthophoto and the surface model have them, less the truth."""
    true, found = on_map(flight, flight.terrain.check_points), []
    with rasterio.open(folder / "ortho.tif") as photo:
        for x, y, _ in true:
            window = from_bounds(x - 4, y - 4, x + 4, y + 4, photo.transform).round_offsets().round_lengths()
            red, green, blue = photo.read((1, 2, 3), window=window).astype(float)
            rows, columns = np.nonzero(np.minimum(red, blue) - green > 100)
            found.append(photo.window_transform(window) * (columns.mean() + 0.5, rows.mean() + 0.5))
    return np.column_stack([found, heights_at(folder, np.array(found))]) - true


def distorted_prediction(depth, inverse, seed, count=400):
    """The truth under a random scale and shift, without and with noise, and anchors of which a fifth are wrong."""
    random, true = np.random.default_rng(seed), 1 / depth if inverse else depth
    clean = (true - random.uniform(-1, 1) * true.mean()) * 10 ** random.uniform(-2, 2)
    noisy = clean + random.normal(0, 0.1 * clean.std(), clean.shape)
    pixels = random.uniform(0, 1, (count, 2)) * depth.shape[::-1]
    anchors = depth[tuple(pixels.astype(int).T[::-1])] * random.normal(1, 0.002, count)
    anchors[: count // 5] *= random.uniform(0.3, 3, count // 5)
    return clean, noisy, pixels, anchors


def tiny_depth_anything(folder):
    """The real architecture with random weights."""
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 56}
    backbone = transformers.Dinov2Config(out_indices=[1, 2], reshape_hidden_states=False, **sizes)
    neck = {"neck_hidden_sizes": [4, 4], "reassemble_factors": [2, 1], "fusion_hidden_size": 8, "head_hidden_size": 4}
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone, reassemble_hidden_size=8, initializer_range=0.3, **neck
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    torch.nn.init.constant_(model.head.conv3.weight, 1)  # else its last ReLU may leave nothing
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "DPTImageProcessor", "size": {"height": 56, "width": 56}, "keep_aspect_ratio": true,'
        ' "ensure_multiple_of": 14}'
    )
    return folder
