"""The sky model: for drives, for projects with sky masks, and wherever the photos show blue sky."""

from collections.abc import Iterator, Mapping

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.masking.sky import is_blue_sky, sky_evidence
from scenewright.core.options import Use
from scenewright.core.project.drives import drives_slot
from scenewright.core.project.masks import Masks
from scenewright.core.rendering.lens import undistort
from scenewright.core.scene.masks import MaskKind
from scenewright.core.scene.sky import SkyEvidence
from scenewright.core.stages.planners.findings import Findings
from scenewright.core.stages.training_plan import TrainingJob

_SAMPLED_PHOTOS, _MIN_SHARE = 16, 0.25
_MIN_OPEN_SHARE = 0.003  # of a photo
_MAX_POINTS, _MASK_PX = 20_000, 320


def plan(job: TrainingJob) -> None:
    start, count = job.scene.sky if job.scene else None, len(job.data.views)
    unwanted = job.options.sky is Use.OFF or (job.options.sky is Use.AUTO and job.options.dynamic)
    if not start and (unwanted or job.scene):
        return
    finder = _Finder(job)
    if not start and job.options.sky is Use.AUTO:
        sample = [finder.evidence(index) for index in range(0, count, 1 + count // _SAMPLED_PHOTOS)]
        outdoors = finder.has_masks or drives_slot(job.project).receipt()
        shows = [each.sure.mean() > _MIN_OPEN_SHARE if outdoors else is_blue_sky(each) for each in sample]
        if not (any(shows) if outdoors else np.mean(shows) >= _MIN_SHARE):
            return
    from scenewright.core.training.sky import SkyPart

    names = [view.name for view in job.data.views]

    def found() -> Iterator[tuple[str, str, Array]]:
        for name, each in zip(names, job.reporter.map("Finding the sky", finder.evidence, range(count)), strict=True):
            yield "sky", name, _Packed.record_of(each)

    evidence = _Packed(Findings(job, "sky", found()), names)
    job.parts.append(SkyPart(evidence, job.model.up, job.backend.device, start))
    job.unseeded.append(lambda index: evidence[names[index]].sure)
    seen = sum(each.colour is not None for each in evidence.values())
    job.reporter.notice(f"Sky: seen in {seen:,} photos, and put behind the splats.")


class _Packed(Mapping[str, SkyEvidence]):
    """At a bit a pixel, since a long route has very many photos."""

    def __init__(self, findings: Findings, names: list[str]) -> None:
        self._findings, self._names = findings, names

    @staticmethod
    def record_of(evidence: SkyEvidence) -> Array:
        bits = np.packbits([evidence.sure, evidence.possible], axis=2)
        fields = bits, evidence.sure.shape[1], np.nan if evidence.colour is None else evidence.colour
        return np.array(fields, [("bits", "u1", bits.shape), ("width", "i4"), ("colour", "f8", 3)])

    def __getitem__(self, name: str) -> SkyEvidence:
        if (record := self._findings.get("sky", name)) is None:
            raise KeyError(name)
        sure, possible = np.unpackbits(record["bits"], axis=2, count=int(record["width"])).view(bool)
        return SkyEvidence(sure, possible, None if np.isnan(record["colour"][0]) else record["colour"])

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _Finder:
    def __init__(self, job: TrainingJob) -> None:
        self._job, self._masks = job, Masks(job.project)
        self._points = job.model.points[:: 1 + len(job.model.points) // _MAX_POINTS]
        self._lenses = {view.name: view.camera for view in job.model.views}
        photos = [job.project.photos_by_name[view.name] for view in job.data.views]
        self._of_photos = [self._masks.of(photo, MaskKind.SKY) for photo in photos]
        self.has_masks = any(self._of_photos)

    def evidence(self, index: int) -> SkyEvidence:
        view, masked = self._job.data.views[index], None
        if mask := self._of_photos[index]:
            lens = self._lenses[view.name].scaled(_MASK_PX / self._lenses[view.name].width)
            covered = self._masks.covered([mask.picture], (lens.width, lens.height))
            masked = undistort(np.dstack([covered * np.uint8(255)] * 3), lens)[..., 0] > 127
        return sky_evidence(self._job.data.photos[index], view, self._job.model.up, self._points, masked)
