"""Ground and air together: where the photos fall into two distinct scales."""

from scenewright.core.options import Use
from scenewright.core.stages.training_plan import TrainingJob
from scenewright.core.training.altitudes import Altitudes, split_by_footprint

_MIN_RATIO, _MIN_DISTINCTNESS = 2.5, 0.8


def plan(job: TrainingJob) -> None:
    use = job.options.altitudes
    if use is Use.OFF or job.options.dynamic:
        return
    levels = split_by_footprint(job.data.views, job.model.points)
    if not levels:
        if use is Use.ON:
            job.reporter.notice("Altitudes: too few photos show sparse points to tell near from far.")
        return
    if use is Use.ON or (levels.ratio >= _MIN_RATIO and levels.distinctness >= _MIN_DISTINCTNESS):
        job.parts.append(Altitudes(levels))
        far = sum(levels.is_far.values())
        job.reporter.notice(
            f"Altitudes: {far:,} photos see the scene {levels.ratio:.1f} times more coarsely than the other "
            f"{len(levels.is_far) - far:,}, so the two share the training evenly."
        )
