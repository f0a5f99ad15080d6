"""Unfolding the look-alike sets, beside stock COLMAP."""

import runpy
import tempfile
from pathlib import Path

import numpy as np
import pycolmap
from PIL import Image

from scenewright.core.options import CalibrationOptions
from scenewright.core.project.curation_topics import Verdict, verdict_on_rows
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_pair, read_review
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from tests.benchmarks.harness import SHARED, scenewright, tool

NAIVE = CalibrationOptions(unordered=True, all_pairs=True, auto_reject=False)
MAX_VERDICTS = 3


def shuffled_copy(data, folder):
    """The photos without their metadata and under shuffled names, and the reference renamed to match."""
    reference = pycolmap.Reconstruction(data / "reference")
    for name in "images", "reference":
        (folder / name).mkdir(parents=True)
    numbers = np.random.default_rng(0).permutation(reference.num_images())
    for image, number in zip(reference.images.values(), numbers, strict=True):
        with Image.open(data / "images" / image.name) as photo:
            image.name = f"{number:04d}.jpg"
            Image.fromarray(np.asarray(photo)).save(folder / "images" / image.name, quality=95)
    reference.write(folder / "reference")
    return folder / "images", folder / "reference"


def unfolded(project, reference):
    score = runpy.run_path(str(SHARED / "tools/score_poses.py"))["score"]
    return score(Project.open(project).calibration()[1] / "0", reference)["unfolded"]


def judge_top_claim(project, reference):
    """Accept it if the reference cameras put most of the shown pair's matches at points in front of both."""
    opened, truth = Project.open(project), pycolmap.Reconstruction(reference)
    review = read_review(folder := opened.calibration()[1])
    pair = review.claims[0].pair
    *keypoints, matches = read_pair(folder, review.pairs.row_of(pair))
    images = [truth.find_image_with_name(opened.photos[photo].name) for photo in pair]
    poses = [image.cam_from_world().matrix() for image in images]
    flats = [images[s].camera.cam_from_img(keypoints[s].pixels[matches.inliers[:, s]].astype(float)) for s in (0, 1)]
    rows = [flat[:, [axis]] * pose[2] - pose[axis] for flat, pose in zip(flats, poses, strict=True) for axis in (0, 1)]
    points = np.linalg.svd(np.stack(rows, axis=1))[2][:, -1]
    in_cams = [points / points[:, 3:] @ pose.T for pose in poses]
    true = np.ones(len(points), bool)
    for in_cam, flat in zip(in_cams, flats, strict=True):
        true &= (in_cam[:, 2] > 0) & (np.linalg.norm(in_cam[:, :2] / in_cam[:, 2:] - flat, axis=1) < 0.01)
    # A look-alike further along a straight path passes that test, but at a great distance or from the far side.
    rays = [flat @ pose[:2, :3] + pose[2, :3] for flat, pose in zip(flats, poses, strict=True)]
    cosines = np.sum(rays[0] * rays[1], axis=1) / np.prod(np.linalg.norm(rays, axis=2), axis=0)
    true &= cosines > 0
    true &= in_cams[0][:, 2] < 3 * _reach(truth)
    verdict = Verdict.ACCEPT if true.mean() > 0.5 else Verdict.REJECT
    opened.decisions.record("Judge", verdict_on_rows(review, review.rows_of(0), verdict))


def _reach(model):
    return np.linalg.norm(np.ptp([image.projection_center() for image in model.images.values()], axis=0))


def _timed(*commands):
    """Each in a new process, so that start-up counts."""
    return round(sum(scenewright(*command).seconds for command in commands), 2)


def measure(data, folder):
    results, (images, reference) = {}, shuffled_copy(data, folder / "copy")
    cases = {"ordered": (data / "images", data / "reference", []), "shuffled": (images, reference, ["--unordered"])}
    for case, (photos, truth, flags) in cases.items():
        seconds = _timed(["import", folder / case, photos], ["calibrate", folder / case, *flags])
        results[case] = {"seconds": seconds, "unfolded": unfolded(folder / case, truth)}
    import_inputs(project := folder / "queue", [images])
    warned, resolves_s = calibrate(project, NAIVE).may_be_folded, []
    folded = not unfolded(project, reference)
    while len(resolves_s) < MAX_VERDICTS and not unfolded(project, reference):
        judge_top_claim(project, reference)
        resolves_s.append(_timed(["calibrate", project]))
    queue = {"starts_folded": folded, "warned": warned, "verdicts": len(resolves_s), "resolves_s": resolves_s}
    return results | {"queue": queue | {"unfolded": unfolded(project, reference)}}


def run() -> dict:
    results = {}
    for name in "lookalike-street", "lookalike-books", "lookalike-cup":
        with tempfile.TemporaryDirectory() as scratch:
            data, folder = SHARED / "data" / name, Path(scratch)
            results[name] = measure(data, folder)
            results[name]["colmap"] = tool("colmap_baseline", data / "images", folder / "colmap", data / "reference")
    return results
