"""Tracks what moves in a training job's views. It never sees any others, so held-out cameras leave no trace."""

from dataclasses import replace
from functools import partial

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.depth.estimation import Predictor
from scenewright.core.depth.fitting import fit_prediction
from scenewright.core.dynamic.clips import Clip
from scenewright.core.dynamic.generations import Methods, sketched
from scenewright.core.dynamic.lifting import standing_depth
from scenewright.core.dynamic.sketch import Sketch
from scenewright.core.dynamic.streams import Frame, Stream
from scenewright.core.errors import InputError
from scenewright.core.options import Matcher
from scenewright.core.project.slots import key_of
from scenewright.core.rendering.lens import undistort
from scenewright.core.stages.clips import clips_of
from scenewright.core.stages.movers import movers_of
from scenewright.core.stages.tracks import kept_sketch
from scenewright.core.stages.training_plan import TrainingJob

_NOMINAL_RELIEF = 0.5


def streams_of(job: TrainingJob) -> list[Stream]:
    rows = {view.name: row for row, view in enumerate(job.data.views)}
    clips = [
        replace(clip, frames=[clip.frames[n] for n in own], own_times_s=clip.own_times_s[own])
        for clip in clips_of(job.project)
        if len(own := [n for n, photo in enumerate(clip.frames) if photo.name in rows]) > 1
    ]
    if not clips:
        raise InputError(f"{job.project.path}: has no clip to train on; --dynamic needs videos or numbered frames")
    return [_stream(job, clip, [rows[photo.name] for photo in clip.frames]) for clip in clips]


def _stream(job: TrainingJob, clip: Clip, rows: list[int]) -> Stream:
    lenses = {view.name: view.camera for view in job.model.views}
    movers = movers_of(job.project, clip, job.reporter)

    def load(frame: int) -> tuple[Array, Array]:
        moving = movers.mask(frame) * np.uint8(255)
        lens = lenses[clip.frames[frame].name].resized(*moving.shape[::-1])
        return job.data.photos[rows[frame]], undistort(np.dstack([moving] * 3), lens)[..., 0] > 127

    return Stream(clip.name, [job.data.views[row] for row in rows], load)


def sketch_for(job: TrainingJob, streams: list[Stream]) -> Sketch:
    options, calibration = job.options, job.project.calibration_options()
    frames = [(view.name, view.time_s) for stream in streams for view in stream.views]
    models = calibration.hard_pair_matcher, options.depth_model, options.tracker_model
    inputs = key_of(job.project.training_inputs(), options.model, frames, models)

    def compute() -> Sketch:
        return sketched(streams, job.model.points, job.model.error_px, _methods(job), job.reporter)

    return kept_sketch(job.project, inputs, compute)


def _methods(job: TrainingJob) -> Methods:
    methods, calibration = Methods(), job.project.calibration_options()
    if (matcher := calibration.hard_pair_matcher) is not Matcher.SIFT:
        from scenewright.core.models.matchers import LICENCE_NOTES, LearnedMatcher

        if matcher in LICENCE_NOTES:
            job.reporter.notice(LICENCE_NOTES[matcher])
        source = calibration.loftr_model if matcher is Matcher.LOFTR else calibration.lightglue_model
        methods = replace(methods, matcher=LearnedMatcher(matcher, source).match)
    if job.options.tracker_model:
        from scenewright.core.models.tracker import LICENCE_NOTE, LearnedTracker

        job.reporter.notice(LICENCE_NOTE)
        methods = replace(methods, tracker=LearnedTracker(job.options.tracker_model).follow)
    if job.options.depth_model:
        from scenewright.core.models.depth import load_depth_model

        methods = replace(methods, depth=partial(_predicted_depth, load_depth_model(job.options.depth_model)))
    return methods


def _predicted_depth(predictor: Predictor, frame: Frame, static_points: Array) -> Array:
    """Scaled to the static scene where that shows. A fixed camera alone measures none, so it gets a nominal scale."""
    prediction, (pixels, depths) = predictor.predict(frame.image), frame.view.project(static_points)
    inside = frame.view.contains(pixels, depths)
    fit = fit_prediction(np.where(frame.still, prediction, np.nan), pixels[inside], depths[inside], predictor.inverse)
    if not fit.problem:
        return fit.depth(prediction)
    nearness = prediction if predictor.inverse else -prediction
    relief = (nearness - np.median(nearness[frame.moving] if frame.moving.any() else nearness)) / (
        np.ptp(nearness) or 1
    )
    depth: Array = standing_depth(frame, static_points) * np.exp(-_NOMINAL_RELIEF * relief, dtype=np.float32)
    return depth
