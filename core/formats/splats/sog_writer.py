"""Writes PlayCanvas's SOG: zipped, or as loose files if the path names the index."""

import io
import json
import math
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scenewright.core.arrays import Array
from scenewright.core.formats.atomic import replacing, write_atomically
from scenewright.core.formats.splats import packing
from scenewright.core.formats.splats.codebooks import cluster, quantise
from scenewright.core.formats.splats.recorded_up import up_comments
from scenewright.core.formats.splats.sog_reader import FIRST_ROTATION_TAG, MAX_PALETTE, PALETTE_COLUMNS, VERSION
from scenewright.core.formats.splats.suffixes import SOG_INDEX
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.machine import CORES
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import HARMONICS, Splats

_LEAST_PALETTE = 1024


def write_sog(path: Path, scene: SplatScene) -> None:
    splats = Splats(scene.splats.table.take(morton_order(scene.splats.positions), axis=0))
    meta, pictures = _encoded(splats)
    meta["asset"] = {"generator": "Scenewright", "comments": up_comments(scene.up)}
    with ThreadPoolExecutor(CORES) as pool:
        files = dict(zip(pictures, pool.map(_webp, pictures.values()), strict=True))
    if path.name.lower() == SOG_INDEX:
        path.unlink(missing_ok=True)  # an earlier index would misread the new pictures
        for name, contents in (files | {path.name: json.dumps(meta).encode()}).items():
            write_atomically(path.with_name(name), contents)
        return
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, contents in (files | {SOG_INDEX: json.dumps(meta).encode()}).items():
            archive.writestr(name, contents)


def _encoded(splats: Splats) -> tuple[dict[str, Any], dict[str, Array]]:
    meta: dict[str, Any] = {"version": VERSION, "count": len(splats)}
    pictures = {}
    width = 4 * math.ceil(math.sqrt(len(splats)) / 4)

    def add(section: str, name: str, *channels: Array, width: int = width, **fields: Any) -> None:
        pictures[f"{name}.webp"] = _picture(np.column_stack(channels), width)
        meta.setdefault(section, {**fields, "files": []})["files"].append(f"{name}.webp")

    logs = np.sign(splats.positions) * np.log1p(np.abs(splats.positions), dtype=float)
    low, high = logs.min(axis=0), logs.max(axis=0)
    steps = np.rint(packing.shares_of(logs, low, high) * 65535).astype(np.uint16)
    add("means", "means_l", steps & 255, mins=low.tolist(), maxs=high.tolist())
    add("means", "means_u", steps >> 8)
    largest, others = packing.drop_largest(packing.unit_quaternions(splats.quaternions))
    add("quats", "quats", packing.to_bytes((others + 1) * 127.5), largest + FIRST_ROTATION_TAG)
    levels, picks = quantise(splats.log_scales)
    add("scales", "scales", picks, codebook=levels.tolist())
    levels, picks = quantise(splats.harmonics[:, 0])
    add("sh0", "sh0", picks, packing.opacity_bytes(splats.logit_opacities), codebook=levels.tolist())
    if splats.degree:
        most = min(MAX_PALETTE, max(_LEAST_PALETTE, len(splats) // 2))
        palette, labels = cluster(splats.table[:, HARMONICS + 3 :], most)
        levels, picks = quantise(palette)
        fields = {"count": len(palette), "bands": splats.degree, "codebook": levels.tolist()}
        add("shN", "shN_centroids", picks.reshape(-1, 3), width=PALETTE_COLUMNS * palette.shape[1] // 3, **fields)
        add("shN", "shN_labels", labels & 255, labels >> 8)
    return meta, pictures


def _picture(rows: Array, width: int) -> Array:
    pixels = np.zeros((-(-len(rows) // width) * width, 4), np.uint8)
    pixels[:, 3] = 255
    pixels[: len(rows), : rows.shape[1]] = rows
    return pixels.reshape(-1, width, 4)


def _webp(pixels: Array) -> bytes:
    stream = io.BytesIO()
    # Without `exact`, the encoder discards the colour of transparent pixels.
    Image.fromarray(pixels).save(stream, "WEBP", lossless=True, exact=True, method=1, quality=25)
    return stream.getvalue()
