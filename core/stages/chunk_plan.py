"""Whether a scene is cut into chunks, and what training it will take. No photo is read."""

import gc
import math
from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.machine import release_freed_memory
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import Reporter
from scenewright.core.project.drives import drives_slot
from scenewright.core.project.project import Project
from scenewright.core.stages.clips import clips_of, timed
from scenewright.core.stages.cluster import workers
from scenewright.core.stages.loading import load_model
from scenewright.core.stages.planners.lidar import DEPTH_PART
from scenewright.core.stages.summaries import TrainingEstimate
from scenewright.core.stages.training_plan import TrainingJob, gather
from scenewright.core.training.budget import Budget, plan_budget
from scenewright.core.training.chunking import group_cameras
from scenewright.core.training.seeding import distance_to_cameras

_HELD_PER_KEPT = 2  # a chunk holds the coarse scene besides its own splats, and that is as large as they are
_STREET_M = 10.0  # how far a drive's cameras are from what they see
_SPAN_FRAMES, _WHOLE_FRAMES = 60, 240
_TORCH_BYTES = 0.3e9


def plan_chunks(project: Project, options: TrainingOptions, reporter: Reporter) -> tuple[TrainingJob, Array]:
    """The job for the whole scene, with no photos or parts yet, and each training view's chunk."""
    job = gather(project, options, reporter, load_model(project, options.model))
    if options.gpus > 1:
        unshardable = (name for name in ("ground", "looks", "traffic") if getattr(options, name) is Use.AUTO)
        job.options = replace(options, **dict.fromkeys(unshardable, Use.OFF))  # type: ignore[arg-type]
    if options.dynamic:
        return job, _spans(job)
    count = 1 if options.gpus > 1 else options.chunks
    excess = (options.max_splats or 1) / job.budget.splats
    for_memory = math.ceil(_HELD_PER_KEPT * excess) if excess > 1 else 1
    groups = group_cameras(job.data.views, _viewing_distance(job), count, for_memory)
    if groups.any():
        job.options = replace(options, traffic=Use.OFF)  # a vehicle would be cut up among the chunks
    return job, groups


def share_of(job: TrainingJob, work: float, splats: float, count: int = 1, alone: int = 0) -> TrainingOptions:
    """Those shares of the job, for one of `count` chunks. All but `alone` of them run side by side, if there are
    workers, and so get more of the wall clock.
    """
    options, waves = job.options, alone + math.ceil((count - alone) / workers().count)
    return replace(
        options,
        seconds=max(0.1, job.budget.seconds * work * count / waves),
        steps=options.steps and max(1, round(options.steps * work)),
        max_splats=options.max_splats and max(100, round(options.max_splats * splats)),
    )


def chunk_budget(job: TrainingJob, count: int) -> Budget:
    options = share_of(job, 1 / count, 1 / count, count)
    return plan_budget(options, len(job.data.views) // count, job.backend.speed, job.backend.free_bytes)


def estimate_of(job: TrainingJob, groups: Array) -> TrainingEstimate:
    count = int(groups.max()) + 1
    budget = chunk_budget(job, count) if count > 1 else job.budget
    held = replace(budget, splats=budget.splats * (_HELD_PER_KEPT if count > 1 else 1))
    memory_gb = round((held.peak_bytes + _TORCH_BYTES) / 1e9, 1)
    return TrainingEstimate(count, count * budget.splats, memory_gb, job.budget.seconds, _expected_parts(job))


def let_go() -> None:
    """Of the last chunk's job. Closures refer back to it, so it would stay until Python happened to look."""
    gc.collect()
    release_freed_memory()


def _spans(job: TrainingJob) -> Array:
    """A long event is cut in time, unless its views also refine something that the spans would have to share."""
    options, clips = job.options, clips_of(job.project)
    times_s = np.array([view.time_s or 0.0 for view in timed(job.project, job.data.views)])
    frames = np.ptp(times_s) * max(clips, key=lambda clip: len(clip.frames)).rate_hz if clips else 0
    count = options.chunks or (math.ceil(frames / _SPAN_FRAMES) if frames > _WHOLE_FRAMES else 1)
    if options.refine_poses or Use.ON in (options.sky, options.ground, options.refine_rig):
        count = 1
    return np.argsort(np.argsort(times_s)) * min(count, len(times_s)) // len(times_s)


def _viewing_distance(job: TrainingJob) -> float:
    """Infinite if nothing tells: the cameras may all be looking at one thing."""
    if len(job.model.points):
        return float(np.median(distance_to_cameras(job.model.points, job.data.views)))
    return _STREET_M if drives_slot(job.project).receipt() else math.inf


def _expected_parts(job: TrainingJob) -> list[str]:
    """Those that the options ask for, or that a drive has by default. The photos may call for more."""
    options = job.options
    is_drive = bool(drives_slot(job.project).receipt()) and not options.dynamic
    depth = DEPTH_PART if is_drive else "stereo depth"
    usual = {depth: options.depth, "rig refinement": options.refine_rig, "ground": options.ground, "sky": options.sky}
    parts = [name for name, use in usual.items() if use is Use.ON or (is_drive and use is Use.AUTO)]
    if options.dynamic:
        return [*parts, "motion"]
    return parts + [name for name in ("altitudes", "looks", "exposure") if getattr(options, name) is Use.ON]
