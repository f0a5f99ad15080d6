"""Drives: seeds and depth from LiDAR, and what to do about things that move."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.options import Use
from scenewright.core.project.drives import drives_slot
from scenewright.core.scene.camera import View
from scenewright.core.stages.planners.findings import Findings
from scenewright.core.stages.training_plan import TrainingJob

if TYPE_CHECKING:
    from scenewright.core.stages.drive_evidence import DriveEvidence
    from scenewright.core.stages.drive_frames import PlacedDrive

DEPTH_PART = "LiDAR depth"
_DEPTH_POINTS, _ALL_DEPTH_POINTS = (1000, 16_000), 8_000_000  # for a photo, at least and at most; and for all


def plan(job: TrainingJob) -> None:
    if drives_slot(job.project).receipt() and not job.options.dynamic:
        from scenewright.core.stages.drive_frames import placed_drives

        if drives := placed_drives(job.project, job.model.views):
            _plan_drives(job, drives)


def _plan_drives(job: TrainingJob, drives: "list[PlacedDrive]") -> None:
    from scenewright.core.stages.drive_evidence import CutOut, DriveEvidence

    findings = Findings(job, "lidar", _read(job, drives, evidence := DriveEvidence()))
    if evidence.problems:
        job.reporter.notice(
            f"LiDAR: going on without {len(evidence.problems):,} of the sweeps. {min(evidence.problems)}"
        )
    names = [view.name for view in job.data.views]
    job.data = replace(job.data, photos=CutOut(job.data.photos, lambda index: findings.get("hidden", names[index])))
    if job.options.depth is not Use.OFF and findings.add_seeds():
        _add_depth(job, findings)
        job.reporter.notice(f"LiDAR: {evidence.sweeps:,} sweeps give the first splats and hold their depth.")
    if evidence.modelled and not job.scene:  # a finished scene's motion carries them
        _add_traffic(job, drives[0], evidence)
    if evidence.moving:
        shown = ", and shown only at the times when it was there" * bool(evidence.modelled)
        job.reporter.notice(f"Traffic: what moves ({evidence.moving:,} found) is kept out of the street{shown}.")


def _read(job: TrainingJob, drives: "list[PlacedDrive]", evidence: "DriveEvidence") -> Iterator[tuple[str, str, Array]]:
    from scenewright.core.drives.sightings import Sightings, stretch_of
    from scenewright.core.stages.drive_evidence import flow_outlines, training_frames

    wanted = bool(job.scene.motion) if job.scene else job.options.traffic is not Use.OFF
    model_movers = wanted and len(drives) == 1  # several drives have several clocks
    training = {view.name for view in job.data.views}
    depth_points = int(np.clip(_ALL_DEPTH_POINTS / (1 if job.findings else len(training)), *_DEPTH_POINTS))
    for logged in drives:
        usable, before = training_frames(logged, training, job.held_out), evidence.sweeps
        drive = _registered(job, logged, usable)
        imported = drive.imported
        frames = sorted(imported.photos[name][1].frame for name in training if name in drive.logged)
        stretches = list(dict.fromkeys(map(stretch_of, frames)))
        for stretch in job.reporter.track("Reading LiDAR", stretches, len(stretches)):
            sightings = Sightings(imported.folder(job.project), imported.drive, stretch, usable)
            yield from evidence.read(drive, sightings, job.data, depth_points, model_movers)
        has_masks = any(record.mask for _, record in imported.photos.values())
        if not (evidence.sweeps > before or imported.drive.boxes or has_masks):
            yield from flow_outlines(drive, job.data, job.reporter)
            job.reporter.notice("Traffic: there is no LiDAR, box or mask, so what moves is masked by optical flow.")


def _registered(job: TrainingJob, drive: "PlacedDrive", usable: set[int]) -> "PlacedDrive":
    """The first step of refining the rig, if its poses are still the log's. The job's views move with it."""
    from scenewright.core.drives.registration import registered
    from scenewright.core.drives.scans import readable_scans
    from scenewright.core.stages.drive_frames import named_views

    log = drive.imported.drive
    wanted = Use.OFF not in (job.options.refine_rig, job.options.depth) and log.lidars
    if not wanted or job.scene or job.project.solved.receipt() or job.project.alignment_accepted:
        return drive
    lidar = max(log.lidars, key=lambda each: len(each.records))
    frames = usable & {drive.imported.photos[name][1].frame for name in drive.logged}
    scans = readable_scans(drive.imported.folder(job.project), log.ego, lidar, frames, [])  # problems are told later
    moved = registered(log, job.reporter.track("Aligning sweeps", scans, len(frames)))
    imported = replace(drive.imported, drive=moved)
    logged = {name: view for name, view in named_views(imported).items() if name in drive.logged}

    def posed(views: list[View]) -> list[View]:
        return [replace(view, cam_from_world=logged.get(view.name, view).cam_from_world) for view in views]

    job.model = replace(job.model, views=posed(job.model.views))
    job.data = replace(job.data, views=posed(job.data.views))
    return replace(drive, imported=imported, logged=logged)


def _add_depth(job: TrainingJob, findings: Findings) -> None:
    from scenewright.core.training.depth_supervision import DepthSamples, DepthSupervision

    def samples_of(name: str) -> DepthSamples | None:
        points = findings.get("depths", name)
        return None if points is None else DepthSamples(points, np.ones(len(points), np.float32))

    job.parts.append(DepthSupervision(DEPTH_PART, samples_of))


def _add_traffic(job: TrainingJob, drive: "PlacedDrive", evidence: "DriveEvidence") -> None:
    from scenewright.core.training.traffic import Traffic

    times_s = {name: view.time_s or 0.0 for name, view in drive.logged.items()}
    job.tag(lambda views: [replace(view, time_s=times_s.get(view.name)) for view in views])
    span_s, metre = (min(times_s.values()), max(times_s.values())), drive.model_from_drive.scale
    job.parts.append(Traffic(evidence.modelled, evidence.mover_seeds, span_s, metre, job.backend.device))
