"""Whether a scene is cut into chunks, and what training it will take. No photo is read."""

import math
from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import Reporter
from scenewright.core.project.drives import drives_slot
from scenewright.core.project.project import Project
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
_TORCH_BYTES = 0.3e9


def plan_chunks(project: Project, options: TrainingOptions, reporter: Reporter) -> tuple[TrainingJob, Array]:
    """The job for the whole scene, with no photos or parts yet, and each training view's chunk."""
    job = gather(project, options, reporter, load_model(project, options.model))
    if options.gpus > 1:
        unshardable = (name for name in ("ground", "looks", "traffic") if getattr(options, name) is Use.AUTO)
        job.options = replace(options, **dict.fromkeys(unshardable, Use.OFF))  # type: ignore[arg-type]
    count = 1 if options.dynamic or options.gpus > 1 else options.chunks
    excess = (options.max_splats or 1) / job.budget.splats
    for_memory = math.ceil(_HELD_PER_KEPT * excess) if excess > 1 else 1
    groups = group_cameras(job.data.views, _viewing_distance(job), count, for_memory)
    if groups.any():
        job.options = replace(options, traffic=Use.OFF)  # a vehicle would be cut up among the chunks
    return job, groups


def share_of(job: TrainingJob, work: float, splats: float, count: int = 1) -> TrainingOptions:
    """Those shares of the job, for one of `count` chunks. Chunks that run side by side get more of the wall clock."""
    options, waves = job.options, math.ceil(count / workers().count)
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
