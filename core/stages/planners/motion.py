"""A moving scene: views get their times, tracks give the seeds, and a scaffold carries them."""

from dataclasses import replace
from functools import partial

from scenewright.core.stages.clips import timed
from scenewright.core.stages.training_plan import TrainingJob
from scenewright.core.training.parts import LossPart


def plan(job: TrainingJob) -> None:
    if not (job.scene.motion if job.scene else job.options.dynamic):
        return
    from scenewright.core.dynamic.assembly import DEGREE, assembled, cameras_by_view
    from scenewright.core.dynamic.camera_colour import CameraColour
    from scenewright.core.dynamic.carrier import Carrier
    from scenewright.core.dynamic.scaffold_part import Recipe
    from scenewright.core.stages.tracking import sketch_for, streams_of

    motion, device = job.scene and job.scene.motion, job.backend.device
    if motion:
        job.parts.append(Carrier(motion, device))
    if not job.options.dynamic:  # a drive's traffic
        return
    if not motion:
        job.tag(partial(timed, job.project))
    streams = streams_of(job)
    sketch = sketch_for(job, streams)
    if motion:
        job.parts.append(CameraColour(cameras_by_view(streams), sketch.guides.gains, device))
    else:
        # A sky or a ground would be misled by steps that draw the movers alone.
        silhouettes = not any(isinstance(part, LossPart) for part in job.parts)
        recipe = Recipe(depth_loss=bool(job.options.depth_model), silhouettes=silhouettes)
        parts, job.budget = assembled(sketch, streams, job.budget, device, recipe)
        job.parts += parts
    job.options = replace(job.options, degree=DEGREE)
