"""A large scene: one coarse pass settles what all share, then each chunk is refined by itself, then they are joined."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import has_splat_scene, read_splat_scene, write_splat_scene
from scenewright.core.stages.cluster import workers
from scenewright.core.stages.loading import load_model
from scenewright.core.stages.training_plan import TrainingJob, gather, planned, trained, with_photos
from scenewright.core.training.budget import Budget, plan_budget
from scenewright.core.training.chunking import Ownership, divide, group_cameras
from scenewright.core.training.starting import rewound_checkpoint
from scenewright.core.training.training_set import TrainingSet

HELD_PER_KEPT = 2
"""A chunk holds the coarse scene besides its own splats, and that is as large as they are."""
_COARSE_SHARE = 0.2  # of the time
_COARSE_SCALE = 0.5
_CHUNKS_START_AT = 0.2  # progress
_DIVISION, _COARSE = "division.h5", "coarse"


@dataclass(frozen=True)
class _Chunk:
    """All that a worker needs to know."""

    project: Path
    folder: Path
    number: int
    options: TrainingOptions


def plan_chunks(project: Project, options: TrainingOptions, reporter: Reporter) -> tuple[TrainingJob, Array]:
    """The job for the whole scene, and each training view's chunk."""
    job = with_photos(gather(project, options, reporter, load_model(project, options.model)))
    if options.gpus > 1:
        unshardable = (name for name in ("ground", "looks", "traffic") if getattr(options, name) is Use.AUTO)
        job.options = replace(options, **dict.fromkeys(unshardable, Use.OFF))  # type: ignore[arg-type]
    count = 1 if options.dynamic or options.gpus > 1 else options.chunks
    excess = (options.max_splats or 1) / job.budget.splats
    for_memory = math.ceil(HELD_PER_KEPT * excess) if excess > 1 else 1
    groups = group_cameras(job.data.views, job.model.points, count, for_memory)
    if groups.any():
        job.options = replace(options, traffic=Use.OFF)  # a vehicle would be cut up among the chunks
    return planned(job), groups


def chunk_budget(job: TrainingJob, count: int) -> Budget:
    options = _share_of(job, 1 / count, 1 / count, count)
    return plan_budget(options, len(job.data.views) // count, job.backend.speed, job.backend.free_bytes)


def prepare_chunks(job: TrainingJob, groups: Array, folder: Path) -> list[_Chunk]:
    """The coarse pass. Sky, looks and poses are learnt here, so that all chunks agree on them."""
    count = int(groups.max()) + 1
    if not (folder / _DIVISION).exists():
        options, views = _share_of(job, _COARSE_SHARE, 1), job.data.views
        small = [replace(view, camera=view.camera.scaled(_COARSE_SCALE)) for view in views]
        budget = replace(chunk_budget(job, count), seconds=_COARSE_SHARE * job.budget.seconds)
        coarse = replace(job, options=options, budget=budget, data=TrainingSet(small, job.data.photos))
        scene, steps = trained(coarse, folder / "coarse.h5")
        write_splat_scene(folder / _COARSE, scene)
        refined = {view.name: view.cam_from_world for view in scene.views}
        views = [replace(view, cam_from_world=refined[view.name]) for view in views]
        owners, serves = divide(scene, views, groups, job.uses_gsplat)
        with writing(folder / _DIVISION) as file:
            file.update(owners=owners, serves=serves, steps=steps)
            file["views"] = np.flatnonzero(np.isin(list(refined), [view.name for view in views]))
    with reading(folder / _DIVISION) as file:
        loads = file["serves"][()].sum(axis=1)
    work = (1 - _COARSE_SHARE) / (1 - _CHUNKS_START_AT)
    return [
        _Chunk(job.project.path.resolve(), folder.resolve(), number, _share_of(job, work * share, share, count))
        for number, share in enumerate((loads / loads.sum()).tolist())
    ]


def train_chunks(chunks: list[_Chunk], reporter: Reporter) -> tuple[list[Path], int]:
    """The folders of their scenes, and the steps that all took. Those that are finished are not redone."""
    folders = [chunk.folder / str(chunk.number) for chunk in chunks]
    pending = [chunk for chunk, folder in zip(chunks, folders, strict=True) if not has_splat_scene(folder)]
    if len(pending) < len(chunks):
        reporter.notice(f"{len(chunks) - len(pending)} of {len(chunks)} chunks are already trained.")
    workers().run_each("chunk", _train_chunk, pending, reporter)
    steps = 0
    for path in (chunks[0].folder / _DIVISION, *(folder / "steps.h5" for folder in folders)):
        with reading(path) as file:
            steps += int(file["steps"][()])
    return folders, steps


def _share_of(job: TrainingJob, work: float, splats: float, count: int = 1) -> TrainingOptions:
    """Those shares of the job, for one of `count` chunks. Chunks that run side by side get more of the wall clock."""
    options, waves = job.options, math.ceil(count / workers().count)
    return replace(
        options,
        seconds=max(0.1, job.budget.seconds * work * count / waves),
        steps=options.steps and max(1, round(options.steps * work)),
        max_splats=options.max_splats and max(100, round(options.max_splats * splats)),
    )


def _train_chunk(chunk: _Chunk, reporter: Reporter) -> None:
    project, coarse = Project.open(chunk.project), read_splat_scene(chunk.folder / _COARSE)
    with reading(chunk.folder / _DIVISION) as file:
        names = {coarse.views[index].name for index in file["views"][()][file["serves"][chunk.number]]}
        ownership = Ownership(file["owners"][()] == chunk.number)
    options = replace(chunk.options, refine_poses=False, refine_rig=Use.OFF)
    model = replace(load_model(project, options.model), views=coarse.views)
    said_before = Reporter(
        lambda event: None if isinstance(event, Notice) else reporter.emit(event),
        reporter.should_stop,
        reporter.previews,
    )
    job = planned(replace(with_photos(gather(project, options, said_before, model, names)), scene=coarse))
    job.parts.append(ownership)
    with_neighbours = replace(options, max_splats=job.budget.splats + int(np.count_nonzero(~ownership.owned)))
    job.budget = plan_budget(with_neighbours, len(names), job.backend.speed, job.backend.free_bytes)
    folder = chunk.folder / str(chunk.number)
    start = rewound_checkpoint(
        coarse.splats, job.data, job.budget, _CHUNKS_START_AT, coarse.splats.positions[ownership.owned]
    )
    scene, steps = trained(job, folder / "checkpoint.h5", start)
    with writing(folder / "steps.h5") as file:
        file["steps"] = steps
    write_splat_scene(folder, replace(scene.rows(ownership.owned), sky=coarse.sky, losses=coarse.losses))
    (folder / "checkpoint.h5").unlink(missing_ok=True)
