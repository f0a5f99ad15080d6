"""A large scene: one coarse pass settles what all share, then each chunk is refined by itself, then they are joined."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import has_splat_scene, join_splat_scenes, read_splat_scene, write_splat_scene
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.chunk_plan import chunk_budget, estimate_of, let_go, share_of
from scenewright.core.stages.cluster import workers
from scenewright.core.stages.loading import load_model
from scenewright.core.stages.planners.lidar import DEPTH_PART
from scenewright.core.stages.training_plan import TrainingJob, gather, planned, trained, with_photos
from scenewright.core.training.budget import plan_budget
from scenewright.core.training.chunking import Ownership, divide, nearest_to, with_seeds
from scenewright.core.training.rig_refinement import RigRefinement
from scenewright.core.training.seeding import seed_splats
from scenewright.core.training.starting import rewound_checkpoint
from scenewright.core.training.training_set import TrainingSet

_COARSE_SHARE = 0.1  # of the time, and so the progress at which chunks start
_COARSE_SCALE = 0.5
_DIVISION, _COARSE = "division.h5", "coarse"


@dataclass(frozen=True)
class _Chunk:
    """All that a worker needs to know."""

    project: Path
    folder: Path
    number: int
    options: TrainingOptions
    posed_by: str
    """The scene in `folder` whose views it takes."""


def trained_in_chunks(job: TrainingJob, groups: Array, folder: Path) -> tuple[SplatScene, int, list[str]]:
    """From `plan_chunks`: the scene, the steps that it took and its parts. Finished chunks are not redone."""
    job.reporter.notice(str(estimate_of(job, groups)))
    parts = _coarse_pass(job, groups, folder)
    pilots = int(RigRefinement.name in parts)  # the first chunk settles the rig's mountings for the others
    with reading(folder / _DIVISION) as file:
        loads, steps = file["serves"][()].sum(axis=1), int(file["steps"][()])
    count, chunks = len(loads), []
    for number, share in enumerate((loads / loads.sum()).tolist()):
        options = _agreed(share_of(job, share, share, count, pilots), parts, number < pilots)
        posed_by = "0" if 0 < pilots <= number else _COARSE
        chunks.append(_Chunk(job.project.path.resolve(), folder.resolve(), number, options, posed_by))
    pieces = [folder / str(number) for number in range(count)]
    if done := [chunk for chunk, piece in zip(chunks, pieces, strict=True) if has_splat_scene(piece)]:
        job.reporter.notice(f"{len(done)} of {count} chunks are already trained.")
    for wave in chunks[:pilots], chunks[pilots:]:
        task = "further chunk" if pilots else "chunk"
        workers().run_each(task, _train_chunk, [chunk for chunk in wave if chunk not in done], job.reporter)
    for piece in pieces:
        with reading(piece / "steps.h5") as file:
            steps += int(file["steps"][()])
    let_go()
    return join_splat_scenes(pieces, folder / "joined"), steps, [*parts, f"{count} chunks"]


def _coarse_pass(whole: TrainingJob, groups: Array, folder: Path) -> list[str]:
    """Sky, looks and poses are learnt here, so that all chunks agree on them. Returns the names of its parts."""
    job = planned(with_photos(replace(whole, findings=folder, parts=[], unseeded=[])))
    if not (folder / _DIVISION).exists():
        views, seconds = job.data.views, _COARSE_SHARE * job.budget.seconds
        small = [replace(view, camera=view.camera.scaled(_COARSE_SCALE)) for view in views]
        budget = replace(chunk_budget(job, int(groups.max()) + 1), seconds=seconds, photo_bytes=0)
        options, data = share_of(job, _COARSE_SHARE, 1), TrainingSet(small, job.data.photos)
        scene, steps = trained(replace(job, options=options, budget=budget, data=data), folder / "coarse.h5")
        write_splat_scene(folder / _COARSE, scene)
        refined = {view.name: view.cam_from_world for view in scene.views}
        views = [replace(view, cam_from_world=refined[view.name]) for view in views]
        owners, serves = divide(scene, views, groups, job.uses_gsplat)
        with writing(folder / _DIVISION) as file:
            file.update(owners=owners, serves=serves, steps=steps)
            file["views"] = np.flatnonzero(np.isin(list(refined), [view.name for view in views]))
    return [part.name for part in job.parts]


def _agreed(options: TrainingOptions, parts: list[str], is_pilot: bool) -> TrainingOptions:
    """A chunk does not decide for itself which parts it needs."""

    def use(wanted: bool) -> Use:
        return Use.ON if wanted else Use.OFF

    return replace(
        options,
        refine_poses=False,
        refine_rig=use(is_pilot),
        altitudes=use("altitudes" in parts),
        exposure=use("exposure" in parts),
        depth=Use.AUTO if DEPTH_PART in parts else options.depth,  # no stereo where a stretch has no sweeps
    )


def _train_chunk(chunk: _Chunk, reporter: Reporter) -> None:
    let_go()
    project, options, coarse = Project.open(chunk.project), chunk.options, read_splat_scene(chunk.folder / _COARSE)
    with reading(chunk.folder / _DIVISION) as file:
        served = zip(file["views"][()].tolist(), file["serves"][chunk.number].tolist(), strict=True)
        shares = {coarse.views[index].name: share for index, share in served if share}
        ownership = Ownership(file["owners"][()] == chunk.number, shares)
    said_before = Reporter(
        lambda event: None if isinstance(event, Notice) else reporter.emit(event),
        reporter.should_stop,
        reporter.previews,
    )
    model = replace(load_model(project, options.model), views=read_splat_scene(chunk.folder / chunk.posed_by).views)
    job = gather(project, options, said_before, model, shares.keys())
    job = planned(with_photos(replace(job, scene=coarse, findings=chunk.folder)))
    job.parts.append(ownership)

    near = nearest_to(job.model.points, shares, coarse.views)
    points, colours = job.model.points[near], job.model.colours[near]
    seeds = seed_splats(points, colours, job.data, job.budget.splats // 2, options.degree, job.unseeded)
    parents, splats = with_seeds(coarse.splats, seeds)
    for part in job.parts:
        part.follow(parents, splats.table)
    with_neighbours = replace(options, max_splats=job.budget.splats + int(np.count_nonzero(~ownership.owned)))
    job.budget = plan_budget(with_neighbours, len(shares), job.backend.speed, job.backend.free_bytes)
    folder = chunk.folder / str(chunk.number)
    start = rewound_checkpoint(splats, job.data, job.budget, _COARSE_SHARE, splats.positions[ownership.owned])
    scene, steps = trained(job, folder / "checkpoint.h5", start)
    with writing(folder / "steps.h5") as file:
        file["steps"] = steps
    write_splat_scene(folder, replace(scene.rows(ownership.owned), sky=coarse.sky, losses=coarse.losses))
    (folder / "checkpoint.h5").unlink(missing_ok=True)
