"""The end of a survey: drift is corrected over all clusters, and the products are made."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scenewright.core.alignment.gps import UP
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.formats.colmap import plain_model
from scenewright.core.geometry.poses import face_one_way
from scenewright.core.geometry.similarity import fit_similarity
from scenewright.core.machine import release_freed_memory
from scenewright.core.options import CalibrationOptions
from scenewright.core.project import alignment_topics as topics
from scenewright.core.scene.georeference import Georeference
from scenewright.core.scene.model import Calibration
from scenewright.core.stages.georeference import georeferenced
from scenewright.core.stages.loading import load_photo
from scenewright.core.stages.publish import publish_calibration
from scenewright.core.stages.surveying import Surveyor
from scenewright.core.survey.adjustment import FINAL, adjust
from scenewright.core.survey.colmap_model import colmap_model
from scenewright.core.survey.describing import georeference_of, with_depth, with_poses
from scenewright.core.survey.frame_depth import FrameDepth
from scenewright.core.survey.fusion import Source, sample_points
from scenewright.core.survey.painting import exposure_gains
from scenewright.core.survey.patches import footprint
from scenewright.core.survey.products import Grid, overview, write_depth_tiff, write_products
from scenewright.core.survey.records import DEPTH, FrameRecord, SurveyPreview, SurveyRecord, SurveySummary

_CELL_PX = 1.5  # pixels of depth along a cell of the surface model
_MARK = "made-by-survey"
_NO_FOCAL = (
    "The photos give no focal length, and all look one way, so heights may be stretched. `scenewright rig` takes the "
    "camera's intrinsics."
)


def close_survey(surveyor: Surveyor) -> SurveySummary:
    block, store, reporter, surveyor.seconds = surveyor.block, surveyor.store, surveyor.reporter, {}
    with surveyor.timing("adjusting"):
        if block.placed:
            adjust(block, block.placed, FINAL, reporter)
        if not block.placed:
            count = len(surveyor.photos)
            raise InputError(f"{surveyor.project.path}: none of the {count:,} photos could be placed: too few overlap")
        record = replace(surveyor.state.record, frames=with_poses(surveyor.state.record.frames, block))
        place = _settle_place(surveyor, record)
        if not place and surveyor.why_no_gps:
            reporter.notice(surveyor.why_no_gps)
        if surveyor.guesses_focal and face_one_way(block.frames["rotation"][block.placed, 2]):
            reporter.notice(_NO_FOCAL)
        seams = (surveyor.seam(number, each.cluster, corrected=True) for number, each in enumerate(record.clusters))
        clusters = [replace(each, corrected_seam_m=seam) for each, seam in zip(record.clusters, seams, strict=True)]
        record = replace(record, frames=with_poses(record.frames, block), clusters=clusters, georeference=place)

    summary = SurveySummary(
        len(record.frames), len(block.placed), len(clusters), record.unit, place.crs if place else ""
    )
    with store.slot.publishing(store.inputs(surveyor.options), surveyor.options, summary) as folder:
        with surveyor.timing("depth"):
            corrected = _corrected(surveyor, record.frames, folder)
        if not (sources := [source for _, source in corrected if source]):
            why = next(iter(replace(record, frames=[frame for frame, _ in corrected]).problems.items()), ("", ""))
            raise InputError(f"{surveyor.project.path}: no frame has any depth. For one: {': '.join(why)}")
        release_freed_memory()
        with surveyor.timing("products"):
            grid = _grid(surveyor, sources)
            summary.points = write_products(folder, grid, sources, place, reporter)
            footprints = [footprint(block.view(frame), block.seen_in(frame)["point"]) for frame in block.placed]
            patch = overview(folder, grid, np.array(place.offset if place else np.zeros(3)), footprints)
            patch.write(folder / "overview.h5")
        record = replace(
            record,
            frames=[frame for frame, _ in corrected],
            patches=[store.relative(folder / "overview.h5")],
            closing_seconds=surveyor.seconds,
        )
        summary.cell, summary.seconds, summary.problems = grid.cell, record.seconds, record.problems
        summary.mapped_area = round(np.count_nonzero(np.isfinite(patch.heights)) * patch.cell**2, 1)
        summary.gap_area = round(np.count_nonzero(patch.gaps) * patch.cell**2, 1)
        summary.worst_seam = max(filter(None, (each.corrected_seam_m for each in clusters)), default=None)
        store.show(record)
    reporter.emit(SurveyPreview())
    return summary


def _settle_place(surveyor: Surveyor, record: SurveyRecord) -> Georeference | None:
    """Offer the cameras to the project, then let control points and scale bars move the block, if there are any."""
    project, block, names = surveyor.project, surveyor.block, [photo.name for photo in surveyor.photos]
    place, present = georeference_of(block, names), project.unaligned_calibration()
    offers = not present or (present[1] / _MARK).exists()
    has_control = bool(project.decisions.of(topics.SURVEYED) or project.decisions.of(topics.SCALE_BARS))
    if not (offers or has_control):
        return place
    image_ids = {photo.name: number for number, photo in enumerate(project.photos, 1)}
    reconstruction = colmap_model(block, names, [image_ids[name] for name in names])
    model = replace(plain_model(reconstruction), up=UP, georeference=place)
    mark = f"{surveyor.state.key} {project.photos_key}"
    if offers and not (present and (present[1] / _MARK).read_text() == mark):  # else splats would go stale for nothing
        left_out = dict.fromkeys(project.excluded_names(), "excluded")
        left_out |= {
            frame.name: "it matches too little of the other frames" for frame in record.frames if not frame.placed
        }
        inputs, calibration = project.calibration_inputs(), Calibration([model], left_out)
        publish_calibration(project, project.solved, inputs, CalibrationOptions(), calibration, [reconstruction])
        if published := project.unaligned_calibration():
            write_atomically(published[1] / _MARK, mark.encode())
    if not has_control:
        return place
    moved = georeferenced(project, model, reconstruction, surveyor.reporter.notice)
    block.move(fit_similarity(model.points, moved.points))
    return moved.georeference


def _corrected(surveyor: Surveyor, records: list[FrameRecord], folder: Path) -> list[tuple[FrameRecord, Source | None]]:
    block, store, gains = surveyor.block, surveyor.store, exposure_gains(surveyor.block)

    def correct(frame: int) -> tuple[FrameRecord, Source | None]:
        record, file = records[frame], folder / "frames" / f"{frame}.h5"
        if not (record.placed and record.depth_file):
            return replace(record, depth_file="", coverage=0.0), None
        found = FrameDepth.read(store.results / record.depth_file)
        found = found.corrected(block.seen_in(frame)["keypoint"], block.anchor_depths(frame))
        found.write(file)
        if not (record := with_depth(record, found, store.relative(file))).coverage:
            return record, None
        named = Path(f"{record.name}.tif")
        inside = (part for part in named.parts if part not in ("..", named.anchor))  # a model's names may climb
        write_depth_tiff(folder.joinpath(DEPTH, *inside), found)
        full = block.view(frame, record.name)
        view = replace(full, camera=surveyor.depth_camera(full.camera))
        sharp = view.camera.scaled(2) if view.camera.width < full.camera.width else view.camera
        photo = partial(load_photo, surveyor.project, record.name, sharp)
        return record, Source(
            view, file, photo, sample_points(view, found.depth), int(np.count_nonzero(found.depth)), gains[frame]
        )

    return list(surveyor.reporter.map("Correcting depth", correct, range(len(records))))


def _grid(surveyor: Surveyor, sources: list[Source]) -> Grid:
    block = surveyor.block
    cameras = [(block.camera(frame), surveyor.depth_camera(block.camera(frame))) for frame in block.placed]
    pixels = [
        np.median(block.anchor_depths(frame)) / small.fx
        for frame, (_, small) in zip(block.placed, cameras, strict=True)
    ]
    zoom = 3 if any(small.width < full.width for full, small in cameras) else 2
    return Grid.around(sources, float(f"{_CELL_PX * np.median(pixels):.2g}"), zoom)
