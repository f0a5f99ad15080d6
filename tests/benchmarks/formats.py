"""Splat files and data sets against the real samples and splat-transform."""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from scenewright.core.formats.splats.files import read_splats, write_splats
from scenewright.core.formats.splats.suffixes import SPLAT_SUFFIXES
from scenewright.core.stages.export import export
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_calibration
from tests.conftest import SHARED
from tests.reference import psnr
from tests.splat_peer import NO_PEER, PEER, differences, first_look, peer_convert, peer_read

SPLATS, PROJECT = SHARED / "data" / "splats", SHARED / "data" / "colmap-project"
RUNS = 5


def likeness_db():
    first, scores = {}, {}
    for path in sorted(SPLATS.iterdir()):
        look = first_look(read_splats(path))
        name, earlier = first.setdefault(path.name.partition(".")[0], (path.name, look))
        if name != path.name:
            scores[f"{path.name} against {name}"] = round(float(psnr(look, earlier)), 1)
    return scores


def written_files(scratch):
    scene, results = read_splats(SPLATS / "dog.ply"), {}
    look = first_look(scene)
    for suffix in SPLAT_SUFFIXES[1:]:
        write_splats(path := scratch / f"dog{suffix}", scene)
        back = read_splats(path)
        results[suffix] = {"bytes": path.stat().st_size, "db": round(float(psnr(first_look(back), look)), 1)}
        if PEER:
            gaps = differences(back.splats, peer_read(path, scratch))
            results[suffix]["largest_difference_from_peer"] = {name: float(f"{gap:.2g}") for name, gap in gaps.items()}
    return results


def playbot_to_ply(scratch):
    """Whole processes, in turn. The best of each."""
    ours = [Path(sys.executable).with_name("scenewright"), "convert", SPLATS / "playbot", scratch / "ours.ply"]
    jobs = {
        "ours": lambda: subprocess.run(ours, check=True, capture_output=True),
        "peer": lambda: peer_convert(SPLATS / "playbot", scratch / "theirs.ply"),
    }
    times = np.array([[timed(job) for job in jobs.values()] for _ in range(RUNS)]).min(axis=0)
    results = {
        name: {"wall_s": wall, "cpu_s": cpu} for name, (wall, cpu) in zip(jobs, times.round(3).tolist(), strict=True)
    }
    gaps = differences(*(read_splats(scratch / name).splats for name in ("ours.ply", "theirs.ply")))
    return results | {"times_faster": round(float(times[1, 0] / times[0, 0]), 2), "largest_difference": gaps}


def timed(job):
    def clocks():
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    began = clocks()
    job()
    return clocks() - began


def round_trips(scratch):
    """For each model, the largest change in any entry of a pose matrix."""

    def poses(source, **options):
        project = Path(tempfile.mkdtemp(dir=scratch))
        import_inputs(project, [source], **options)
        return project, np.array([view.cam_from_world for view in load_calibration(project).models[0].views])

    shutil.copytree(PROJECT / "images", scratch / "nerf" / "images")
    shutil.copy(PROJECT / "transforms.json", scratch / "nerf")
    results = {}
    for name, source in {
        "binary": PROJECT / "sparse",
        "text": PROJECT / "text",
        "transforms": scratch / "nerf",
    }.items():
        project, before = poses(source)
        export(project, colmap=project / "binary", dataset=project / "set")
        export(project, colmap=project / "text", text=True)
        after = {kind: poses(project / kind, images=PROJECT / "images")[1] for kind in ("binary", "text")}
        after["gsplat"] = poses(project / "set")[1]
        shutil.rmtree(project / "set" / "sparse")
        after["transforms"] = poses(project / "set")[1]
        results[name] = {"poses": len(before)} | {
            kind: float(np.abs(each - before).max()) for kind, each in after.items()
        }
    return results


def run() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        return {
            "playbot_to_ply": playbot_to_ply(scratch) if PEER else NO_PEER,
            "likeness_db": likeness_db(),
            "dog_written_as": written_files(scratch),
            "pose_round_trips": round_trips(scratch),
        }
