"""Rigid-rig pose refinement: by default for drives."""

from collections.abc import Callable

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.geometry.rig_motion import motion_of, split_corrections
from scenewright.core.geometry.trajectory import applied
from scenewright.core.options import Use
from scenewright.core.project.drives import drives_slot
from scenewright.core.stages.loading import load_model
from scenewright.core.stages.planners.lidar import DEPTH_PART
from scenewright.core.stages.training_plan import TrainingJob
from scenewright.core.training.rig_refinement import RigRefinement


def plan(job: TrainingJob) -> None:
    use = job.options.refine_rig
    driven = drives_slot(job.project).receipt()
    refines = (use is Use.ON or (use is Use.AUTO and driven)) and (job.findings or not job.scene)
    if not (refines or (job.scene and driven)):
        return
    from scenewright.core.stages.drive_frames import rig_layouts

    training = {view.name for view in job.data.views}
    layouts = [each for each in rig_layouts(job.project, job.model.views) if not training.isdisjoint(each.slots)]
    if not layouts and use is Use.ON and not job.scene:
        raise InputError(f"{job.project.path}: has no rig to refine; import a drive, or see `scenewright rig`")
    settled = any(part.name == DEPTH_PART for part in job.parts)
    for number, layout in enumerate(layouts):
        if job.scene:  # its views are refined already
            before = {view.name: view.cam_from_world for view in load_model(job.project, job.options.model).views}
            twists = split_corrections(layout, before, {view.name: view.cam_from_world for view in job.model.views})[0]
            motions = list(map(motion_of, layout.against_lidar(twists)))
            remountings = {name: motions[sensor] for name, (sensor, _) in layout.slots.items()}
            _keep_lidar_on_rig(job, remountings.get)
        if refines:
            job.parts.append(part := RigRefinement(layout, job.data.views, settled, _free(job, len(layouts))))
            if job.scene:
                part.begin(job.scene.splats)
            part.name += f" {number + 1}" * bool(number)
            _keep_lidar_on_rig(job, part.remounting)
            counts = f"{len(layout.sensors)} cameras' mountings and {len(layout.times_s):,} frames' poses"
            job.reporter.notice(f"Rig: refining {counts}; the Alignment workspace shows the corrections.")


def _free(job: TrainingJob, rigs: int) -> tuple[bool, bool]:
    """A coarse pass is too blurred to tell the mountings. It leaves them to the first chunk, if that sees every rig."""
    if not job.findings:
        return True, True
    return (True, False) if job.scene else (rigs > 1, True)


def _keep_lidar_on_rig(job: TrainingJob, remounting: Callable[[str], Array | None]) -> None:
    """A camera that turns in its mounting turns away from the LiDAR too."""
    for part in (each for each in job.parts if each.name == DEPTH_PART):
        from scenewright.core.training.depth_supervision import DepthSamples, DepthSupervision

        assert isinstance(part, DepthSupervision)

        def moved(name: str, first: Callable[[str], DepthSamples | None] = part.samples_of) -> DepthSamples | None:
            samples, motion = first(name), remounting(name)
            if samples is None or motion is None:
                return samples
            return samples._replace(points_in_cam=applied(motion.astype("f4"), samples.points_in_cam))

        part.samples_of = moved
