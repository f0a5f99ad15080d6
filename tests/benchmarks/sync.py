"""Time offsets: by motion on real videos, and by sound and by poses on the synthetic event."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import combinations, islice

import av
import numpy as np

from scenewright.core.dynamic.offsets import correlate, place
from scenewright.core.dynamic.signals import motion_signal
from scenewright.core.formats.mp4 import SOUND_RATE_HZ, write_mp4
from scenewright.core.geometry.similarity import fit_similarity
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.clips import own_clips
from scenewright.core.stages.loading import load_calibration
from scenewright.core.stages.movers import gestures_of
from scenewright.core.stages.sync import SURE
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_video
from tests.benchmarks.harness import DATA, scenewright, scratch


def late_crew(seed, frames, **changes):
    """All but the first start up to a quarter of their length early or late."""
    starts_s = np.random.default_rng(seed).uniform(-1, 1, len(CREW)) * frames / 120 * (np.arange(len(CREW)) > 0)
    return [
        replace(each, start_s=start_s, frames=frames, **changes) for each, start_s in zip(CREW, starts_s, strict=True)
    ]


def offsets_s(project):
    found = np.array([clip["offset_s"] for clip in scenewright("sync", project).result["clips"]])
    return found - found[0]


def worst_frames(project, crew):
    return round(float(30 * np.abs(offsets_s(project) - [each.start_s for each in crew]).max()), 3)


def trimming(trims=(("cam01", 5), ("cam02", 12), ("cam03", 23), ("cam04", 30))):
    """Each clip in turn loses its first frames and is encoded again. The worst error of its offset to any other."""
    with scratch() as folder:
        videos = sorted((DATA / "unsynced-videos").glob("*.mp4"))
        names, project = [video.stem for video in videos], folder / "whole" / "project"
        project.parent.mkdir()
        scenewright(
            "import", project, *(shutil.copyfile(each, project.with_name(each.name)) for each in videos), "--dynamic"
        )
        figures = {
            "sync_s": scenewright("sync", project).seconds,
            "offsets_frames": (60 * (whole := offsets_s(project))).round(2).tolist(),
        }
        for name, count in trims:
            home, at = shutil.copytree(project.parent, folder / f"{name}-{count}"), names.index(name)
            with av.open(videos[at]) as source:
                size = source.streams.video[0].width, source.streams.video[0].height
                pictures = (frame.to_ndarray(format="rgb24") for frame in islice(source.decode(video=0), count, None))
                write_mp4(home / videos[at].name, pictures, size, 60, None)
            scenewright("import", home / "project", home / videos[at].name)
            moved = 60 * (offsets_s(home / "project") - whole)
            figures[f"{name}_less_{count}_error_frames"] = round(
                float(np.abs(np.delete(moved[at] - moved, at) - count).max()), 2
            )
        return figures


def unposed_tripods(trials=100, seed=9):
    """Two to six of basketball's cameras, each trimmed at random, by motion alone. The clock is not counted."""
    with scratch() as folder:
        scenewright("import", folder / "project", DATA / "basketball")
        with Project.writing(folder / "project") as project:
            gestures = [gestures_of(project, clip) for clip in own_clips(project)]
    rng, counts = np.random.default_rng(seed), Counter()
    for _ in range(trials):
        cameras = np.sort(rng.choice(len(gestures), rng.integers(2, 7), replace=False))
        starts, ends = rng.integers(0, 13, len(cameras)), len(gestures[0]) - rng.integers(0, 11, len(cameras))
        signals = [
            motion_signal(gestures[camera][start:end], np.arange(end - start) / 30, 30)
            for camera, start, end in zip(cameras, starts, ends, strict=True)
        ]
        found = place({(a, b): correlate(signals[a], signals[b]) for a, b in combinations(range(len(signals)), 2)}, {})
        clock = min(found, key=lambda clip: (found[clip].confidence < SURE, clip))
        for clip in found.keys() - {clock}:
            error = 30 * (found[clip].offset_s - found[clock].offset_s) - starts[clip] + starts[clock]
            sureness = "sure" if found[clip].confidence >= SURE else "doubtful"
            counts[f"{sureness}_{'right' if abs(error) < 1.5 else 'wrong'}"] += 1
    return {key: counts[key] for key in ("sure_right", "sure_wrong", "doubtful_right", "doubtful_wrong")}


def sound(seed=0, frames=120, noise=0.1):
    """Blank pictures, and each microphone with its own echo, tone and noise. The music's level is about 0.1."""
    event, crew, rng = Event(seed), late_crew(seed, frames), np.random.default_rng(seed)
    with scratch() as folder:
        for operator in crew:
            heard = event.sound(operator.start_s + np.arange(SOUND_RATE_HZ * frames // 30) / SOUND_RATE_HZ)
            heard = heard + 0.5 * np.roll(heard, rng.integers(500, 4000)) + rng.normal(0, noise, len(heard))
            heard = np.convolve(heard, np.ones(taps := rng.integers(1, 12)) / taps, "same") * rng.uniform(0.1, 0.8)
            blank = [np.full((64, 64, 3), 128, np.uint8)] * frames
            write_mp4(folder / "videos" / f"{operator.name}.mp4", blank, (64, 64), 30, heard.astype(np.float32))
        scenewright("import", folder / "project", folder / "videos", "--dynamic")
        return {"worst_error_frames": worst_frames(folder / "project", crew)}


def silent_videos(seed=0, frames=48, cameras=3):
    """No sound and no poses, with one clip at another rate and one of another size."""
    event, crew = Event(seed), late_crew(seed, frames)[:cameras]
    crew[1], crew[2] = replace(crew[1], rate_hz=25), replace(crew[2], camera=Camera.from_fov(400, 300, 48))
    with scratch() as folder:
        scenewright(
            "import", folder / "project", *(write_video(folder, event, each, False) for each in crew), "--dynamic"
        )
        calibrated, views = (
            scenewright("calibrate", folder / "project"),
            load_calibration(folder / "project").models[0].views,
        )
        true = {view.name: view.centre for operator in crew for view in event.views(operator)}
        found, wanted = np.array([view.centre for view in views]), np.array([true[view.name] for view in views])
        errors_m = np.linalg.norm(fit_similarity(found, wanted).apply(found) - wanted, axis=1)
        return {
            "calibrate_s": calibrated.seconds,
            "placed": f"{len(views)} of {len(true)}",
            "median_position_error_mm": round(float(1000 * np.median(errors_m)), 1),
            "worst_error_frames": worst_frames(folder / "project", crew),
        }


def run():
    return {
        "trimming": trimming(),
        "unposed_tripods": unposed_tripods(),
        "sound": sound(),
        "silent_videos": [silent_videos(seed) for seed in range(3)],
    }
