"""Heads blurred in an export of basketball with no manual step, and the share of pixels that change."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import laplace

from scenewright.core.stages.export import export
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.privacy import blur

DATA = Path(__file__).resolve().parents[3] / "shared/data/basketball"

# Model-labelled, by looking at the frames before any detector was run: left, top, right, bottom.
HEADS = {
    "cam03/000004": [(126, 101, 155, 136), (495, 104, 564, 172)],
    "cam03/000023": [(138, 104, 165, 138), (438, 86, 509, 165)],
    "cam03/000041": [(200, 106, 223, 138), (332, 69, 419, 175)],
    "cam03/000057": [(190, 58, 279, 167)],
    "cam05/000009": [(351, 152, 372, 181), (18, 131, 90, 202)],
    "cam05/000031": [(381, 154, 405, 183), (0, 150, 6, 190)],
    "cam05/000050": [(421, 153, 447, 184)],
    "cam07/000002": [(230, 38, 254, 68)],
    "cam07/000027": [(256, 40, 280, 72)],
    "cam07/000046": [(314, 41, 338, 74)],
    "cam12/000013": [(338, 41, 360, 70), (146, 207, 214, 277)],
    "cam12/000035": [(387, 42, 411, 72), (10, 201, 90, 272)],
    "cam12/000058": [(432, 43, 459, 76), (0, 167, 53, 224)],
    "cam18/000006": [(87, 81, 125, 123), (608, 185, 640, 250)],
    "cam18/000019": [(89, 80, 125, 122), (613, 214, 640, 278)],
    "cam18/000038": [(163, 69, 193, 109), (604, 274, 640, 350)],
    "cam18/000053": [(188, 66, 216, 105), (523, 309, 625, 360)],
    "cam22/000011": [(237, 71, 262, 102), (313, 156, 388, 246)],
    "cam22/000029": [(272, 74, 296, 105), (173, 166, 257, 265)],
    "cam22/000049": [(325, 74, 350, 106), (0, 155, 80, 250)],
}
MIN_CHANGED, MAX_DETAIL = 0.9, 0.5
"""A head counts as blurred if this much of its box differs, and no more than this of its fine detail is left."""


def read(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"), float)


def detail_left(before, after):
    """The part of the original's fine detail that is still there: 1 if untouched, near 0 if gone."""
    old, new = (laplace(each.mean(axis=2)) for each in (before, after))
    return float((old * new).sum() / (old * old).sum())


def score(plain, private):
    """Two exports' image folders. Both have been through the same encoder, so only blurring tells them apart."""
    changed, missed, details = {}, [], []
    for path in sorted(plain.rglob("*.*")):
        name = path.relative_to(plain)
        before, after = read(path), read(private / name)
        differs = (before != after).any(axis=2)
        changed[stem := name.with_suffix("").as_posix()] = differs.mean()
        for left, top, right, bottom in HEADS.get(stem, []):
            box = np.s_[top:bottom, left:right]
            details.append(detail_left(before[box], after[box]))
            if differs[box].mean() < MIN_CHANGED or details[-1] > MAX_DETAIL:
                missed.append(f"{stem} {left},{top}")
    assert len(details) == sum(map(len, HEADS.values()))
    return {
        "heads": len(details),
        "heads_blurred": round(1 - len(missed) / len(details), 3),
        "missed": missed,
        "median_detail_left": round(float(np.median(details)), 3),
        "pixels_changed": round(float(np.mean(list(changed.values()))), 4),
        "pixels_changed_in_labelled_frames": round(float(np.mean([changed[stem] for stem in HEADS])), 4),
    }


def run() -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        project, plain, private = (Path(scratch, name) for name in ("project", "plain", "private"))
        import_inputs(project, [DATA])
        export(project, dataset=plain)
        began = time.perf_counter()
        photos = blur(project).photos
        seconds = time.perf_counter() - began
        export(project, dataset=private)
        return score(plain / "images", private / "images") | {"seconds_per_photo": round(seconds / photos, 2)}
