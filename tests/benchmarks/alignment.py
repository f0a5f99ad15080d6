"""Merging, similarity fits, georeferencing and a large site."""

import json
import runpy
import tempfile
import time
from pathlib import Path

import numpy as np
import pycolmap
from pyproj import Transformer
from scipy.spatial.transform import Rotation

from scenewright.core.alignment.site import Aligner, Choices
from scenewright.core.api import calibrate, export, import_inputs
from scenewright.core.geometry.similarity import Similarity, robust_similarity, spread
from scenewright.core.project.project import Project
from scenewright.core.stages.align import align, calibrate_block
from tests.conftest import SHARED
from tests.sites import any_frame, arc, noisy, ring_of_blocks, turn_error_deg


def rotation_errors(trials, centres, rotations, wrong=0, methods=("rotation_points", "centres", "pycolmap")):
    """Mean degrees by method. Wrong cameras are anywhere near the site, at any angle."""
    random, errors = np.random.default_rng(0), {method: [] for method in methods}
    ransac = pycolmap.RANSACOptions(max_error=0.1 * spread(centres), random_seed=0)
    for _ in range(trials):
        true, (seen, turns) = any_frame(random), noisy(random, centres, rotations)
        rows = random.choice(len(centres), wrong, replace=False)
        seen[rows] += random.normal(0, spread(centres), (wrong, 3))
        turns[rows] = Rotation.random(wrong, rng=random).as_matrix()
        source, source_turns = true.inverse().apply(centres), true.inverse().turn(rotations)
        for method in methods:
            if method == "pycolmap":
                robust = pycolmap.estimate_sim3d_robust(source, seen, ransac)
                found = robust["tgt_from_src"] if robust else pycolmap.estimate_sim3d(source, seen)
                found = Similarity.from_matrix(found.matrix()) if found else Similarity()
            else:
                both = (source_turns, turns) if method == "rotation_points" else None
                found = robust_similarity(source, seen, both, allow_line=True).target_from_source
            errors[method].append(turn_error_deg(found, true))
    return {method: round(float(np.mean(each)), 3) for method, each in errors.items()}


def similarity_figures(trials=1000):
    line = np.linspace((30, -20, 12), (30, 20, 12), 5), arc(5)[1]
    five = rotation_errors(trials, *arc(5))
    return {
        "arc_of_5_deg": five,
        "cut": round(1 - five["rotation_points"] / five["centres"], 3),
        "two_cameras_deg": rotation_errors(trials // 4, *arc(2), methods=["rotation_points"]),
        "straight_path_deg": rotation_errors(trials // 4, *line),
        "30_cameras_deg": rotation_errors(trials // 4, *arc(30)),
        "30_cameras_9_wrong_deg": rotation_errors(trials // 4, *arc(30), wrong=9),
    }


def castle(folder):
    data, score = SHARED / "data" / "castle", runpy.run_path(str(SHARED / "tools" / "score_poses.py"))["score"]
    for name in "single", "blocks":
        import_inputs(folder / name, [data / "images"])
    calibrate(folder / "single")
    names = [photo.name for photo in Project.open(folder / "blocks").photos]
    calibrate_block(folder / "blocks", "first", names[:11])
    calibrate_block(folder / "blocks", "second", names[8:])
    began = time.perf_counter()
    figures = {"merged_images": align(folder / "blocks").calibration.registered}
    figures["merge_s"] = round(time.perf_counter() - began, 2)
    for name in "single", "blocks":
        export(folder / name, colmap=folder / f"{name}-model")
        figures[f"{name}_auc3"] = score(folder / f"{name}-model", data / "reference")["auc3"]
    return figures


def drone(folder, pattern="*"):
    """Scored from the exported files and the photos' EXIF."""
    import_inputs(folder / "drone", sorted((SHARED / "data" / "drone-beach" / "images").glob(pattern)))
    calibrate(folder / "drone")
    export(folder / "drone", colmap=folder / "model")
    place, model = (
        json.loads((folder / "model" / "georeference.json").read_text()),
        pycolmap.Reconstruction(folder / "model"),
    )
    to_map, photos = Transformer.from_crs("EPSG:4326", place["crs"]), Project.open(folder / "drone").photos_by_name
    images = list(model.images.values())
    errors = [each.projection_center() + place["offset"] - to_map.transform(*photos[each.name].gps) for each in images]
    points = np.array([point.xyz for point in model.points3D.values()])
    return {
        "crs": place["crs"],
        "cameras": len(images),
        "gps_rms_m": round(float(np.sqrt(np.square(errors).sum(axis=1).mean())), 3),
        "off_nadir_deg": round(
            float(np.mean([np.degrees(np.arccos(-each.viewing_direction()[2])) for each in images])), 2
        ),
        "flying_height_m": round(float(images[0].projection_center()[2] - np.median(points[:, 2])), 1),
    }


def large_site():
    blocks, _ = ring_of_blocks(np.random.default_rng(0), 20, 2000, 500)
    began = time.perf_counter()
    aligner = Aligner(blocks)
    placed, toggles_ms = len(aligner.align(Choices()).placed), []
    align_s = time.perf_counter() - began
    for photo in range(2000, 40_000, 2000):
        began = time.perf_counter()
        aligner.align(Choices(cameras={photo: False}))
        toggles_ms.append(1000 * (time.perf_counter() - began))
    return {"blocks_placed": placed, "align_s": round(align_s, 2), "toggle_ms": round(float(np.median(toggles_ms)), 1)}


def run() -> dict:
    figures = {"similarity": similarity_figures(), "20_blocks_40000_cameras": large_site()}
    if (SHARED / "data").is_dir():
        for name, measure in {"castle": castle, "drone_beach": drone}.items():
            with tempfile.TemporaryDirectory() as folder:
                figures[name] = measure(Path(folder))
    return figures
