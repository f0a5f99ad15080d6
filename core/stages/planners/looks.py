"""Looks, where the photos were taken at several times, and exposure, where they differ within one."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.graph.sequences import Sequence, parse_time
from scenewright.core.options import CalibrationOptions, Use
from scenewright.core.project.drives import drives_slot
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.sequences import Labels
from scenewright.core.stages.training_plan import TrainingJob
from scenewright.core.training.light_meter import LightMeter, drifts
from scenewright.core.training.look_groups import Light, Stamp, sort_into_looks

MAX_LOOKS = 32
_UNEVEN = 0.08  # a deviation in log gain
_ONE_CAMERA_SHARE = 0.8
_COMPARED_PX = 48


def plan(job: TrainingJob) -> None:
    if job.options.dynamic:  # an event is one time, and allows for its cameras' colours itself
        return
    photos = _Photos(job)
    names = list(job.scene.looks.names) if job.scene and job.scene.looks else []
    if not job.scene and job.options.looks is not Use.OFF:
        names = _tag_looks(job, photos)
    look_of = np.array([round(view.look or 0) for view in job.data.views])
    if names:
        _add_looks(job, names, look_of)
    if job.options.exposure is not Use.OFF:
        _add_exposure(job, photos, look_of)


class _Photos:
    """What is known of the job's photos, each thing worked out only if it is asked for."""

    def __init__(self, job: TrainingJob) -> None:
        self._job = job

    @cached_property
    def stamps(self) -> dict[str, Stamp]:
        """Of every view of the model, in order."""
        job, found = self._job, {}
        is_drive, training = bool(drives_slot(job.project).receipt()), {view.name for view in job.data.views}
        focals = {view.name: view.camera.fx for view in job.model.views}
        for sequence in Labels(job.project, CalibrationOptions()).sequences:
            photos = [job.project.photos[index] for index in sequence.photos]
            first = parse_time(photos[0].taken)
            for photo, run in zip(photos, _runs(sequence, photos, focals, is_drive), strict=True):
                time = parse_time(photo.taken)
                if sequence.captured:
                    time = sequence.captured + (time - first) if time and first else sequence.captured
                found[photo.name] = Stamp(sequence.appearance, time, run, photo.name in training)
        return {view.name: found[view.name] for view in job.model.views}

    @cached_property
    def meter(self) -> LightMeter:
        return LightMeter(self._job.data, self._job.model.points)

    @cached_property
    def light(self) -> Light:
        log_gains = self.meter.log_gains(np.zeros(len(self._job.data.views)))
        values = np.zeros((2, len(self.stamps), 3))
        values[:, [stamp.trains for stamp in self.stamps.values()]] = log_gains, self.meter.backdrops()
        return Light(*values)


def _runs(sequence: Sequence, photos: list[Photo], focals: dict[str, float], is_drive: bool) -> list[str]:
    """A rig's cameras make one run. In a collection, which has no order and many lenses, each photo stands alone."""
    if is_drive or photos[0].rig_slot:
        return ["rig"] * len(photos)
    if sequence.ordered:
        stems = [re.sub(r"[\W_]*\d+$", "", PurePosixPath(photo.name).stem) for photo in photos]
        return [f"{sequence.name}/{stem}" for stem in stems] if len(set(stems)) > 1 else [sequence.name] * len(photos)
    lenses = Counter(focals[photo.name] for photo in photos if photo.name in focals)
    return [sequence.name if max(lenses.values(), default=0) > _ONE_CAMERA_SHARE * lenses.total() else ""] * len(photos)


def _tag_looks(job: TrainingJob, photos: _Photos) -> list[str]:
    """Their names, or none if there is only one."""
    forced = job.options.looks is Use.ON
    names, look_of = sort_into_looks(list(photos.stamps.values()), lambda: photos.light, forced)
    if len(names) > MAX_LOOKS:
        raise InputError(
            f"{job.project.path}: has {len(names)} looks, and the limit is {MAX_LOOKS}; "
            "give more sequences the same appearance label, or train with --looks off"
        )
    if len(names) == 1:
        if forced:
            job.reporter.notice("Looks: there is only one. Give the sequences capture times or appearance labels.")
        return []
    job.tag(lambda views: [replace(view, look=float(look)) for view, look in zip(views, look_of, strict=True)])
    counts = Counter(view.look for view in job.data.views)
    listed = "; ".join(f"{name}: {counts[look]:,}" for look, name in enumerate(names))
    job.reporter.notice(f"Looks: {len(names)}, each with its own colours. Photos in {listed}.")
    return names


def _add_looks(job: TrainingJob, names: list[str], look_of: Array) -> None:
    from scenewright.core.training.looks import LooksPart
    from scenewright.core.training.skies import Skies
    from scenewright.core.training.sky import SkyPart

    by_look = [{view.name for view in job.data.views if view.look == look} for look in range(len(names))]
    sky, looks = (job.scene.sky, job.scene.looks) if job.scene else (None, None)
    job.parts[:] = [Skies(part, by_look, sky) if isinstance(part, SkyPart) else part for part in job.parts]
    counts = np.bincount(look_of, minlength=len(names))
    job.parts.append(LooksPart(names, counts, job.backend.device, looks))


def _add_exposure(job: TrainingJob, photos: _Photos, look_of: Array) -> None:
    is_asked = job.options.exposure is Use.ON
    if not is_asked and photos.meter.unevenness(look_of) < _UNEVEN:
        return
    from scenewright.core.training.exposure import Exposure

    log_gains = _log_gains_over(job.scene, job) if job.scene else photos.meter.log_gains(look_of)
    surroundings = None if is_asked or job.scene else photos.meter.surroundings(look_of)
    if surroundings is not None and not drifts(log_gains, surroundings):
        surroundings = None
    has_sky = any(part.name == "sky" for part in job.parts)
    alone = {name for name, stamp in photos.stamps.items() if has_sky and not stamp.run}
    names, groups = [view.name for view in job.data.views], None if job.scene else look_of
    job.parts.append(Exposure(names, log_gains, groups, job.backend.device, alone, surroundings))
    job.reporter.notice(f"Exposure: the photos differ by about {log_gains.std():.0%}, so each is allowed its own.")


def _log_gains_over(scene: SplatScene, job: TrainingJob) -> Array:
    """How each photo differs from a finished scene, which chunks and repairs must not drift away from."""
    renderer, views = Renderer(scene, job.uses_gsplat), job.data.views
    log_gains = np.zeros((len(views), 3))
    for index in sorted(range(len(views)), key=lambda index: views[index].look or 0):
        camera = views[index].camera.scaled(min(1.0, _COMPARED_PX / views[index].camera.height))
        picture, rgba = renderer.render(replace(views[index], camera=camera)), job.data.photo_for(index, camera)
        if (solid := (picture.alpha > 0.9) & (rgba[..., 3] > 0)).any():
            log_gains[index] = np.median(np.log((rgba[solid, :3] + 1.0) / (picture.rgb[solid] + 1.0)), axis=0)
    return log_gains
