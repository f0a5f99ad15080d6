"""`survey` on a real flight and a long synthetic one, the fit of predicted depth, and depth as a start for splats."""

import json
import shutil
import subprocess

import laspy
import numpy as np
import rasterio

from scenewright.core.depth.fitting import fit_prediction
from scenewright.core.geometry.similarity import fit_similarity
from scenewright.core.synthetic.flight import Flight
from tests.benchmarks.harness import DATA, scenewright, scratch
from tests.benchmarks.training import train_and_score
from tests.flights import check_point_errors, distorted_prediction, heights_at, on_map, write_flight

BEACH = DATA / "drone-beach"


def against_reference(folder):
    """Each point of the reference is compared with the cell that it falls in. Gaps count against the coverage."""
    x, y, z = laspy.read(BEACH / "reference.laz").xyz.T
    with rasterio.open(folder / "dsm.tif") as surface:
        columns, rows = np.floor(~surface.transform * (x, y)).astype(int)
        heights = np.pad(surface.read(1, masked=True).filled(np.nan), 1, constant_values=np.nan)
    found = heights[(rows + 1).clip(0, heights.shape[0] - 1), (columns + 1).clip(0, heights.shape[1] - 1)]
    covered = np.isfinite(found)
    squares = np.unique(x // 0.5 + 1j * (y // 0.5), return_inverse=True)[1]  # so that dense parts count no more
    design, differences = np.column_stack([x - x.mean(), y - y.mean(), np.ones(len(x))])[covered], (found - z)[covered]
    left = differences - np.median(differences)
    for _ in range(20):  # least absolute deviations, so that trees do not tilt the plane
        weighted = design.T / np.maximum(np.abs(left), 0.01)
        plane = np.linalg.solve(weighted @ design, weighted @ differences)
        left = differences - design @ plane
    return {
        "coverage": round(covered.mean(), 3),
        "coverage_by_area": round(np.mean(np.bincount(squares, covered) / np.bincount(squares)), 3),
        "median_difference_m": round(np.median(np.abs(left)), 3),
        "offset_m": round(plane[2], 2),
        "tilt_deg": round(np.degrees(np.hypot(*plane[:2])), 2),
    }


def as_gdal_reads(path):
    if not shutil.which("gdalinfo"):
        return "gdalinfo is not installed"
    info = json.loads(subprocess.run(["gdalinfo", "-json", path], capture_output=True, check=True).stdout)
    return {"epsg": info["stac"]["proj:epsg"], "size": info["size"], "centre": info["cornerCoordinates"]["center"]}


def beach():
    """From the photos to the products, as one process, start-up included. Kernels are compiled beforehand."""
    with scratch() as folder:
        warm_up(folder)
        done = scenewright("survey", folder / "project", BEACH / "images", "-o", folder / "out")
        return {
            "seconds_per_frame": round(done.seconds / done.result["frames"], 2),
            "peak_gb": done.peak_gb,
            "stages_s": done.result["seconds"],
            **against_reference(folder / "out"),
            "gdal": {name: as_gdal_reads(folder / "out" / name) for name in ("dsm.tif", "ortho.tif")},
        }


def warm_up(folder):
    photos = write_flight(Flight.plan(2, 3, width=240), folder / "warm photos")
    scenewright("survey", folder / "warm", photos, "-o", folder / "warm out")


def worst_step_m(flight, folder, block_m=10):
    """The largest change in the surface's median error from one block of ground to the next: a seam, by the truth."""
    size = np.max([view.centre[:2] for view in flight.views], axis=0) // block_m
    corners, within = np.mgrid[: size[0], : size[1]].transpose(1, 2, 0), np.mgrid[0:1:0.2, 0:1:0.2].reshape(2, -1).T
    flat = block_m * (corners[:, :, None] + within).reshape(-1, 2)
    true = on_map(flight, np.column_stack([flat, flight.terrain.height_at(flat)]))
    errors = np.median((heights_at(folder, true) - true[:, 2]).reshape(*corners.shape[:2], -1), axis=2)
    return round(float(max(np.nanmax(np.abs(np.diff(errors, axis=axis))) for axis in (0, 1))), 3)


def gps_floor_m(flight):
    """What the noise in GPS alone leaves: the true scene, tilted and scaled to fit the readings."""
    centres, points = np.array([view.centre for view in flight.views]), flight.terrain.check_points
    placed = fit_similarity(centres, flight.gps - flight.common_gps_error).apply(points)
    return round(float(np.abs(placed - points)[:, 2].max()), 3)


def long_flight(lines=16, per_line=25, short_lines=4):
    """GPS is off by a bias, and by noise of 1 m along each level axis and 0.5 m in height.

    Time and memory are set beside those of the same flight's first lines.
    """
    flight = Flight.plan(lines, per_line)
    with scratch() as folder:
        warm_up(folder)
        photos = write_flight(flight, folder / "photos", range(short_lines * per_line))
        short = scenewright("survey", folder / "short", photos, "-o", folder / "short out")
        write_flight(flight, photos, range(short_lines * per_line, lines * per_line))
        whole = scenewright("survey", folder / "whole", photos, "-o", folder / "out")
        clusters = json.loads((folder / "whole/results/surveying/record.json").read_text())["clusters"]
        errors, step = check_point_errors(flight, folder / "out"), worst_step_m(flight, folder / "out")
    level, height = np.hypot(*errors[:, :2].T), np.abs(errors[:, 2])
    return {
        "placed": whole.result["placed"],
        "check_points": len(errors),
        "horizontal_m": {"rms": round(np.sqrt(np.mean(level**2)), 3), "worst": round(level.max(), 3)},
        "vertical_m": {"rms": round(np.sqrt(np.mean(height**2)), 3), "worst": round(height.max(), 3)},
        "worst_vertical_m_of_a_perfect_model": gps_floor_m(flight),
        "worst_seam_m": {
            key: round(max(each[key] for each in clusters[1:]), 3) for key in ("seam_m", "corrected_seam_m")
        },
        "seconds_per_frame": {
            run.result["frames"]: round(run.seconds / run.result["frames"], 3) for run in (short, whole)
        },
        "peak_gb": {run.result["frames"]: run.peak_gb for run in (short, whole)},
        "worst_step_m": step,
        "seconds_per_cluster": [round(sum(each["seconds"].values()), 1) for each in clusters],
    }


def fits(trials=100):
    """The worst error of the fitted map from a prediction to depth, at any pixel of any trial."""
    flight, rows = Flight.plan(3, 6, width=240), {}
    depths = [flight.terrain.render(view)[1] for view in flight.views[::4]]
    for inverse in False, True:
        errors, dropped = [], 0
        for seed in range(trials):
            true = depths[seed % len(depths)]
            clean, noisy, pixels, anchors = distorted_prediction(true, inverse, seed)
            fit = fit_prediction(noisy, pixels, anchors, inverse)
            errors.append(1.0 if fit.problem else np.abs(fit.depth(clean) / true - 1).max())
            dropped += bool(fit_prediction(-noisy, pixels, anchors, inverse).problem)
        rows["inverse" if inverse else "depth"] = {
            "worst_error": round(float(max(errors)), 4),
            "inverted_dropped": dropped / trials,
        }
    return rows


def sparse_views(steps=1000, keep_every=5):
    """Fox from 9 of its photos, scored on the usual 7. Every run has the sparse points of all 50."""
    names, rows = sorted(path.name for path in (DATA / "fox/images").iterdir()), {}
    unused = [name for place, name in enumerate(np.delete(names, np.s_[::8])) if place % keep_every != 2]
    with scratch() as folder:
        for use in "off", "auto", "on":
            options = "--holdout-every", 8, "--steps", steps, "--depth", use, *(f"--exclude={name}" for name in unused)
            row = train_and_score(folder / use, *options)
            rows[use] = {key: row[key] for key in ("psnr", "process_seconds")}
    return rows


def run():
    return {"sparse views": sparse_views(), "drone-beach": beach(), "400 frames": long_flight(), "fits": fits()}
