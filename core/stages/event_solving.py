"""Calibrates an event: keyframes like any photos, but without what moves, and then every frame between them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.calibration.cameras import initial_camera
from scenewright.core.calibration.refinement import Held, adjust
from scenewright.core.doppelgangers.curation import solve_and_review
from scenewright.core.dynamic.clips import Clip
from scenewright.core.dynamic.corners import FOLLOWED_PX
from scenewright.core.dynamic.resection import Seen, resected, turning
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import Reconstruction, plain_camera, plain_model, plain_views
from scenewright.core.formats.colmap_building import reconstruction_of
from scenewright.core.options import CalibrationOptions, Intrinsics
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.rig import Setup
from scenewright.core.stages.clips import required_clips
from scenewright.core.stages.frames import working_image
from scenewright.core.stages.keyframes import Keyframes
from scenewright.core.stages.movers import corners_of
from scenewright.core.stages.publish import Reviewed, publish_calibration
from scenewright.core.stages.setup import setup_of
from scenewright.core.stages.summaries import CalibrationSummary

_OUTLIER_ERRORS = (6, 4, 3)  # times the mean


def solve_event(project: Project, options: CalibrationOptions, reporter: Reporter) -> CalibrationSummary:
    inputs, clips = project.calibration_inputs(), required_clips(project)
    shared = replace(options, intrinsics=Intrinsics.SHARED)
    keys, solved = Keyframes(project, clips, shared, reporter), list[Reconstruction]()
    reviewed = None
    if len(keys.photos) > 1:
        solved, review = solve_and_review(curation := keys.static(), shared, reporter)
        reviewed = Reviewed(review, curation.graph, None)
        if len(keys.fixed) > 1 and (not solved or solved[0].num_reg_images() < len(keys.photos)):
            again, review = solve_and_review(curation := keys.with_movers(curation), shared, reporter)
            if again and (not solved or again[0].num_reg_images() > solved[0].num_reg_images()):
                solved, reviewed = again, Reviewed(review, curation.graph, None)
        if not solved and len(clips) > 1:
            raise InputError(f"{project.path}: {keys.why_unplaced(curation)}")
    for model in solved:
        _tighten(model, curation.setup)
    models = [_with_every_frame(project, clips, model, reporter) for model in solved]
    models = sorted(models, key=lambda model: -model.num_reg_images()) or [
        _on_the_spot(project, clips[0], options, reporter)
    ]
    plain = list(map(plain_model, models))
    calibration = Calibration(plain, _reasons(project, clips, {view.name for each in plain for view in each.views}))
    return publish_calibration(project, project.solved, inputs, options, calibration, models, reviewed)


def _tighten(model: Reconstruction, setup: Setup) -> None:
    """The subject is nearer than all that placed the cameras, so errors that a still scene would bear show on it."""
    locked = (
        model.image(place + 1) for place, lens in setup.lenses.items() if lens.locked and model.exists_image(place + 1)
    )
    held = Held(frozenset(image.camera_id for image in locked))
    for limit in _OUTLIER_ERRORS:
        pycolmap.ObservationManager(model).filter_all_points3D(limit * model.compute_mean_reprojection_error(), 0.0)
        adjust(model, 20, held=held, tolerance=1e-6)
        model.update_point_3d_errors()


def _with_every_frame(project: Project, clips: list[Clip], keyed: Reconstruction, reporter: Reporter) -> Reconstruction:
    """As in any solved model, a photo's image id is its place in the project plus one."""
    model, excluded = pycolmap.Reconstruction(), project.excluded_names()
    ids = {photo.name: place + 1 for place, photo in enumerate(project.photos)}
    images = {image.name: image for image in map(keyed.image, keyed.reg_image_ids())}
    for camera in keyed.cameras.values():
        model.add_camera_with_trivial_rig(camera)
    for clip in clips:
        if not (keys := {at: images[photo.name] for at, photo in enumerate(clip.frames) if photo.name in images}):
            continue
        for at, (photo, pose) in enumerate(zip(clip.frames, _poses(project, clip, keyed, keys, reporter), strict=True)):
            if at in keys or (pose is not None and photo.name not in excluded):
                pixels = np.array([point.xy for point in keys[at].points2D] if at in keys else []).reshape(-1, 2)
                image = pycolmap.Image(photo.name, pixels, next(iter(keys.values())).camera_id, ids[photo.name])
                model.add_image_with_trivial_frame(
                    image, keys[at].cam_from_world() if pose is None else pycolmap.Rigid3d(pose[:3])
                )
    for point in keyed.points3D.values():
        track = [(ids[keyed.image(seen.image_id).name], seen.point2D_idx) for seen in point.track.elements]
        model.add_point3D(point.xyz, pycolmap.Track([pycolmap.TrackElement(*seen) for seen in track]), point.color)
    model.update_point_3d_errors()
    return model


def _poses(
    project: Project, clip: Clip, keyed: Reconstruction, keys: Mapping[int, pycolmap.Image], reporter: Reporter
) -> list[Array | None]:
    first, count = clip.frames[min(keys)], len(clip.frames)
    view = next(view for view in plain_views(keyed) if view.name == first.name)
    if corners_of(project, clip).camera_is_fixed:
        return [view.cam_from_world] * count

    def picture_of(frame: int) -> Array:
        read.add(frame)
        reporter.progress(f"Placing the frames of {clip.name}", len(read) / count)
        return working_image(project, clip.frames[frame], FOLLOWED_PX)

    read, seen = set[int](), {}
    for at, image in keys.items():
        points = image.get_observation_points2D()
        seen[at] = Seen(np.array([p.xy for p in points]), np.array([keyed.point3D(p.point3D_id).xyz for p in points]))
    return list(resected(picture_of, count, seen, view.camera, clip.rate_hz))


def _on_the_spot(project: Project, clip: Clip, options: CalibrationOptions, reporter: Reporter) -> Reconstruction:
    """A lone camera that goes nowhere sees no depth, but how it turns can still be told."""
    known = setup_of(project).lenses.get(project.photos.index(clip.frames[0]))
    camera, excluded = plain_camera(initial_camera(clip.frames[0], 1, options.lens, known)), project.excluded_names()
    guess = "" if known or clip.frames[0].focal_px else ", and its focal length is a guess"
    reporter.notice(f"{clip.name} stays in one spot, so nothing in it can be triangulated{guess}.")
    poses = zip(clip.frames, turning(corners_of(project, clip), camera), strict=True)
    views = [View(camera, pose, photo.name) for photo, pose in poses if photo.name not in excluded]
    return reconstruction_of(views, np.zeros((0, 3)), np.zeros((0, 3)))


def _reasons(project: Project, clips: list[Clip], placed: set[str]) -> dict[str, str]:
    reasons = dict.fromkeys(project.photos_by_name, "is not a frame of any clip")
    for clip in clips:
        names = [photo.name for photo in clip.frames]
        lost = "the static scene cannot be followed to this frame"
        reasons |= dict.fromkeys(
            names, f"{clip.name} shares no view with the others" if placed.isdisjoint(names) else lost
        )
    reasons |= dict.fromkeys(project.excluded_names(), "excluded")
    return {name: reason for name, reason in reasons.items() if name not in placed}
