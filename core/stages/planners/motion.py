"""A moving scene: views get their times, tracks give the seeds, and a scaffold carries them."""

from dataclasses import replace
from functools import partial

from scenewright.core.stages.clips import timed
from scenewright.core.stages.training_plan import TrainingJob


def plan(job: TrainingJob) -> None:
    if not (job.scene.motion if job.scene else job.options.dynamic):
        return
    from scenewright.core.dynamic.assembly import DEGREE, assembled, cameras_by_view
    from scenewright.core.dynamic.camera_colour import CameraColour
    from scenewright.core.dynamic.carrier import Carrier
    from scenewright.core.stages.tracking import sketch_for, streams_of

    if not job.scene:
        job.tag(partial(timed, job.project))
    streams, device = streams_of(job), job.backend.device
    sketch = sketch_for(job, streams)
    if job.scene and job.scene.motion:
        colour = CameraColour(cameras_by_view(streams), sketch.guides.gains, device)
        job.parts += [Carrier(job.scene.motion, device), colour]
        return
    parts, job.budget = assembled(sketch, streams, job.budget, device)
    job.parts += parts
    job.options = replace(job.options, degree=DEGREE)
