"""Moving scenes, scored on a held-out camera. `synthetic` and `ablations` also run on a GPU box."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from scenewright.core.geometry.poses import interpolate
from scenewright.core.options import Device
from scenewright.core.progress import SILENT
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.loading import load_scene
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_posed, write_video
from tests.benchmarks.harness import DATA, scenewright, scratch, tool
from tests.dancing import Dance, mean_scores, region_scores, seen_by

BASKETBALL = DATA / "basketball"
STARTS_S = (0.0, 0.113, -0.153, 0.047)


def crew_of(frames):
    return [replace(operator, frames=frames) for operator in CREW]


def trained_scores(dance, sketch, steps, device, **recipe):
    trainer = dance.trainer(sketch, steps, Device(device), **recipe)
    trainer.run(SILENT)
    return dance.scores(trainer.scene(), every=3)


def synthetic(frames=48, steps=3000, device="cpu", seed=0):
    """Three moving cameras with true poses and times, and masks that are found."""
    dance = Dance(Event(seed), crew_of(frames))
    return trained_scores(dance, dance.sketch(), steps, device)


def ablations(frames=21, steps=1000, device="cpu", seed=0):
    dance = Dance(Event(seed), crew_of(frames))
    sketch = dance.sketch()
    results = {"full": trained_scores(dance, sketch, steps, device)}
    for name, methods in {
        "no_filter": {"filtered": False},
        "back_projected_noisy_depth": {"triangulated": False, "depth": dance.noisy_depth},
    }.items():
        results[name] = trained_scores(dance, dance.sketch(**methods), steps, device)
    results["with_depth_loss"] = trained_scores(dance, sketch, steps, device, depth_loss=True)
    for name in ("mixed_batches", "silhouettes"):
        results[f"no_{name}"] = trained_scores(dance, sketch, steps, device, **{name: False})
    return results


def withheld(frames=48, steps=3000, seed=0):
    """From bare videos that start at different times, against the same pictures with true poses and times."""
    event, crew = Event(seed), [replace(each, start_s=at) for each, at in zip(crew_of(frames), STARTS_S, strict=True)]
    with scratch() as folder:
        videos = [write_video(folder, event, operator) for operator in crew]
        dance = Dance(event, crew, decoded={video.stem: decoded(video) for video in videos})
        scenewright("import", folder / "project", *videos, "--dynamic")
        scenewright("train", folder / "project", "--dynamic", "--holdout", "cam3*", "--steps", steps)
        scene = load_scene(folder / "project")
    views = [[view for view in scene.views if view.name.startswith(operator.name)] for operator in crew]
    errors_s = [own[0].time_s - views[0][0].time_s - start_s for own, start_s in zip(views, STARTS_S, strict=True)]
    return {
        "given": trained_scores(dance, dance.sketch(), steps, "cpu"),
        "withheld": dance.scores(scene, views[-1], every=3),
        "worst_offset_frames": round(float(np.abs(errors_s).max() * crew[0].rate_hz), 3),
    }


def decoded(video):
    import av

    with av.open(str(video)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def basketball(budget=("--seconds", 600), variants=("five", "three", "static"), sheets=None):
    """Which pixels a training camera sees is judged by the depths of the first variant, as there are no true ones."""
    flags = {
        "five": ["--dynamic"],
        "three": ["--dynamic", "--exclude", "cam05/*", "--exclude", "cam18/*"],
        "static": [],
    }
    sheets, results, geometry = Path(sheets or tempfile.mkdtemp(prefix="basketball-")), {}, None
    with scratch() as folder:
        scenewright("import", folder / "project", BASKETBALL)
        for name in variants:
            run = scenewright("train", folder / "project", "--holdout", "cam22/*", *budget, *flags[name])
            scenewright("render", folder / "project", "--holdout", "-o", folder / name)
            scene = load_scene(folder / "project")
            geometry = geometry or scene
            cameras = ("cam03", "cam07", "cam12", *(() if name == "three" else ("cam05", "cam18")))
            results[name] = basketball_scores(folder / name, geometry, cameras) | {
                "moving_by_tool": tool("score_images", folder / name, BASKETBALL / "images", BASKETBALL / "masks"),
                "steps": run.result["steps"],
                "seconds": run.seconds,
                "peak_gb": run.peak_gb,
                "sheet": str(contact_sheet(scene, sheets / f"{name}.jpg")),
            }
    return results


def basketball_scores(renders, geometry, cameras):
    renderer, views, rows = Renderer(geometry), {view.name: view for view in geometry.views}, []
    for name in sorted(geometry.held_out):
        others = [views[name.replace("cam22", camera)] for camera in cameras]
        depths = [renderer.render(view).depth for view in (views[name], *others)]
        render, photo = cv2.imread(str(renders / f"{name}.png")), cv2.imread(str(BASKETBALL / "images" / name))
        moving = cv2.imread(str(next((BASKETBALL / "masks").glob(f"{name.split('.')[0]}.*"))), cv2.IMREAD_GRAYSCALE) > 0
        rows.append(region_scores(render, photo, moving, seen_by(views[name], depths[0], others, depths[1:])))
    return mean_scores(rows)


def contact_sheet(scene, path):
    """A row for each of several times: the held-out view, then views halfway between training cameras."""
    renderer, rows = Renderer(scene), []
    poses = {view.name.split("/")[0]: view.cam_from_world for view in scene.views}
    between = [interpolate(poses[a], poses[b], 0.5) for a, b in (("cam05", "cam12"), ("cam07", "cam18"))]
    for view in [view for view in scene.views if view.name in scene.held_out][2::9]:
        shots = [view, *(replace(view, cam_from_world=pose) for pose in between)]
        rows.append(np.hstack([renderer.render(shot).rgb for shot in shots]))
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.vstack(rows)[..., ::-1])
    return path


def long_clip(frames=(60, 600), seconds=(10, 40), width=256):
    """Peak memory and the cost of a step, for a clip and for one ten times as long. Neither has its splats thinned."""
    results, camera = {}, Camera.from_fov(width, width * 9 // 16, 42)
    for count, budget_s in zip(frames, seconds, strict=True):
        with scratch() as folder:
            write_posed(folder / "event", Event(), [replace(each, camera=camera) for each in crew_of(count)[:-1]])
            shutil.rmtree(folder / "event" / "masks")
            scenewright("import", folder / "project", folder / "event")
            run = scenewright(
                "train", folder / "project", "--dynamic", "--seconds", budget_s, "--max-splats", 2_000_000
            )
        results[f"{count}_frames"] = {
            "peak_gb": run.peak_gb,
            "step_ms": round(1000 * budget_s / run.result["steps"], 1),
            "splats": run.result["splats"],
            "seconds": run.seconds,
        }
    return results


def run():
    return {each.__name__: each() for each in (synthetic, ablations, withheld, basketball, long_clip)}
