"""Blocks to one georeferenced site, which becomes the project's calibration."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.alignment.site import Site
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_layout import find_models
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.alignment_topics import ACCEPTED, ACCEPTED_KEY, BLOCKS, REJECTED, BlockSource, Evidence
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_calibration, write_calibration
from scenewright.core.project.slots import key_of
from scenewright.core.scene.georeference import Basis, Georeference
from scenewright.core.scene.model import Calibration, Model
from scenewright.core.stages.alignment import Alignment, checked_name
from scenewright.core.stages.blocks import MAX_BLOCKS, block_slot, read_blocks, solve_block, write_matched
from scenewright.core.stages.cluster import workers
from scenewright.core.stages.georeference import georeferenced, near_origin, settings_of
from scenewright.core.stages.review import Curation
from scenewright.core.stages.setup import setup_of
from scenewright.core.stages.summaries import CalibrationSummary

_REMEDY = "tie it by matches (`align PROJECT match`) or marked points, or reject it"


@dataclass(frozen=True)
class LinkSummary:
    blocks: tuple[str, str]
    by: str
    used: int
    left_out: list[str]
    """Photos or picked points."""
    rms: float
    """In the anchor's units."""
    rms_deg: float

    def __str__(self) -> str:
        turned = f" and {self.rms_deg:.3f}°" * (self.by == Evidence.IMAGES)
        left_out = f"; left out: {', '.join(self.left_out[:5])}{', …' * (len(self.left_out) > 5)}" * bool(self.left_out)
        return f"{' and '.join(self.blocks)}: {self.used:,} {self.by}, RMS {self.rms:.3g} units{turned}{left_out}"


@dataclass(frozen=True)
class SiteSummary:
    blocks: dict[str, int]
    """Photos in each."""
    links: list[LinkSummary]
    unplaced: dict[str, str]
    rejected: list[str]
    calibration: CalibrationSummary | None = None
    georeference: Georeference | None = None

    def __str__(self) -> str:
        states = {name: f", not placed: {why}" for name, why in self.unplaced.items()}
        states |= dict.fromkeys(self.rejected, ", rejected")
        lines = [f"{name}: {count:,} photos{states.get(name, '')}" for name, count in self.blocks.items()]
        return "\n".join(str(part) for part in (*lines, *self.links, self.calibration, self.georeference) if part)


@dataclass(frozen=True)
class _Made:
    """Kept with the result."""

    base: str
    merged: str
    """Names all that the merge depends on, so that new control points need not merge again."""


def describe_site(alignment: Alignment, site: Site) -> SiteSummary:
    names, links = [block.name for block in alignment.blocks], []
    for each in site.residuals:
        out, photos = np.flatnonzero(~each.used), each.common.photos
        left_out = [each.common.names[row] for row in out] if each.common.names else []
        left_out += [] if photos is None else [alignment.project.photos[photo].name for photo in photos[out]]
        rms, rms_deg = (float(np.sqrt(np.square(part[each.used]).mean())) for part in (each.distances, each.angles_deg))
        pair = names[each.pair[0]], names[each.pair[1]]
        links.append(LinkSummary(pair, str(each.common.evidence), int(each.used.sum()), left_out, rms, rms_deg))
    return SiteSummary(
        {block.name: len(block.photos) for block in alignment.blocks},
        links,
        {names[block]: why for block, why in site.unplaced.items()},
        [names[block] for block in sorted(alignment.choices().rejected)],
    )


def calibrate_block(project: Path | str, name: str, photos: Sequence[str], reporter: Reporter = SILENT) -> SiteSummary:
    """Solve the photos with these names, or matching these globs, by themselves."""
    with Project.writing(Path(project)) as opened:
        name, named = _block_name(opened, name), opened.photos_by_name
        globs = [each for each in photos if each not in named]
        chosen = [named[each] for each in photos if each in named]
        chosen += [opened.photos[index] for index in Curation(opened).matching(globs)] if globs else []
        source = BlockSource(tuple(sorted({photo.id for photo in chosen})))
        solve_block(opened, name, source, reporter)
        opened.decisions.record(f"Calibrate block {name}", BLOCKS.changes({name: source}))
        return _preview(opened)


def import_block(
    project: Path | str, name: str, model: Path | str, images: Path | str | None = None, reporter: Reporter = SILENT
) -> SiteSummary:
    """Add a COLMAP model as a block, and those of its photos that are new. The project is made if it is new."""
    from scenewright.core.calibration.frame import levelled
    from scenewright.core.capture.catalogue import Catalogue
    from scenewright.core.formats.colmap import plain_model
    from scenewright.core.stages.import_posed import model_with_photos
    from scenewright.core.stages.publish import publish_calibration

    if len(folders := find_models(Path(model).resolve())) != 1:
        cause = f"holds {len(folders)} COLMAP models; name one" if folders else "holds no COLMAP model"
        raise InputError(f"{model}: {cause}")
    with Project.writing(Path(project), create=True) as opened:
        name, catalogue = _block_name(opened, name), Catalogue(opened.folders, opened.photos)
        reconstruction, _ = model_with_photos(
            folders[0], Path(images).resolve() if images else None, catalogue, reporter
        )
        opened = opened.save(catalogue.folders, list(catalogue.by_name.values()))
        for problem in catalogue.skipped:
            reporter.notice(f"Skipped {problem}")
        plain = levelled(plain_model(reconstruction), opened.photos)
        poses = [(view.name, view.camera, view.cam_from_world.tolist()) for view in plain.views]
        source = BlockSource(imported=key_of(poses, len(plain.points)))
        publish_calibration(opened, block_slot(opened, source), "", None, Calibration([plain], {}), [reconstruction])
        opened.decisions.record(f"Import block {name}", BLOCKS.changes({name: source}))
        return _preview(opened)


def link_by_matches(project: Path | str, reporter: Reporter = SILENT) -> SiteSummary:
    """Find the sparse points that blocks have in common, for those that share too few photos."""
    with Project.writing(Path(project)) as opened:
        _match(opened, reporter)
        Alignment(opened).change_settings(matches=True)
        return _preview(opened)


def align(project: Path | str, reporter: Reporter = SILENT) -> SiteSummary:
    """Merge the blocks, georeference the result, and accept it as the project's calibration."""
    with Project.writing(Path(project)) as opened:
        return accept_site(opened, reporter)


def _solve_named_block(project: Path, block: tuple[str, BlockSource], reporter: Reporter) -> None:
    solve_block(Project.open(project), *block, reporter)


def accept_site(project: Project, reporter: Reporter) -> SiteSummary:
    """`align`, for a project that is already held."""
    blocks = list(project.decisions.of(BLOCKS).items())
    workers().run_each("block", partial(_solve_named_block, project.path.resolve()), blocks, reporter)
    inputs = project.alignment_inputs()
    if (receipt := project.aligned.receipt()) and receipt.inputs == inputs:
        alignment = Alignment(project)
        site, summary = alignment.site(), CalibrationSummary(**receipt.summary)
        georeference = read_calibration(project.aligned.path_of(receipt)).models[0].georeference
    else:
        if settings_of(project).wants_matches:
            _match(project, reporter)
        alignment = Alignment(project)
        site = _checked_site(alignment, reporter)
        summary, georeference = _publish(alignment, site, inputs, reporter)
        if project.trained.receipt():
            reporter.notice("The splats were trained before this alignment, in another frame. Train again.")
    if not project.decisions.of(ACCEPTED):
        project.decisions.record("Accept the alignment", ACCEPTED.changes({ACCEPTED_KEY: True}))
    return replace(describe_site(alignment, site), calibration=summary, georeference=georeference)


def _preview(project: Project) -> SiteSummary:
    alignment = Alignment(project)
    return describe_site(alignment, alignment.site())


def _block_name(project: Project, typed: str) -> str:
    name = checked_name(typed)
    if name.startswith("model ") and name[6:].isdigit():
        raise InputError(f"{name}: names like this are kept for the calibration's own models; choose another")
    if len({name, *project.decisions.of(BLOCKS)}) > MAX_BLOCKS:
        raise InputError(f"{project.path}: has the limit of {MAX_BLOCKS} blocks already")
    return name


def _match(project: Project, reporter: Reporter) -> None:
    from scenewright.core.stages.merging import match_blocks

    if len(blocks := read_blocks(project)) > 1:
        write_matched(project, blocks, match_blocks(project, blocks, reporter))


def _checked_site(alignment: Alignment, reporter: Reporter) -> Site:
    site, path = alignment.site(), alignment.project.path
    if not alignment.blocks:
        raise InputError(f"{path}: has no camera poses yet; run `scenewright calibrate`, or add blocks, first")
    if not site.placed:
        raise InputError(f"{path}: every block is rejected; restore one")
    for index, why in site.unplaced.items():
        block = alignment.blocks[index]
        if not block.optional:
            raise InputError(f"{path}: block {block.name} cannot be placed: {why}; {_REMEDY}")
        reporter.notice(f"{block.name.capitalize()} stays apart: {why}.")
    for index in site.placed.keys() & alignment.choices().nudges.keys():
        reporter.notice(
            f"Block {alignment.blocks[index].name} was moved by hand; only tracks across blocks correct that."
        )
    return site


def _publish(
    alignment: Alignment, site: Site, inputs: str, reporter: Reporter
) -> tuple[CalibrationSummary, Georeference | None]:
    from scenewright.core.formats.colmap import read_reconstruction, write_reconstruction
    from scenewright.core.stages.publish import summarise

    project, base = alignment.project, alignment.project.unaligned_calibration()
    placement = [(alignment.blocks[block].key, each.matrix.tolist()) for block, each in site.placed.items()]
    made = _Made(base[0].folder if base else "", key_of(placement, project.calibration_inputs()))
    model, reconstruction = _joined(alignment, site, made, reporter)
    model = georeferenced(project, replace(model, georeference=None), reconstruction, reporter.notice)
    model = near_origin(
        model, reconstruction, alignment.settings, alignment.blocks[next(iter(site.placed))].model.georeference
    )
    apart = sorted((alignment.blocks[index] for index in site.unplaced), key=lambda block: -len(block.photos))
    models = [model, *(block.model for block in apart)]
    posed = {view.name for each in models for view in each.views}
    copies = {photo.digest: f"a copy of {photo.name}" for photo in project.photos if photo.name in posed}
    earlier = base[0].summary["unregistered"] if base else {}
    unposed = {
        photo.name: copies.get(photo.digest) or earlier.get(photo.name, "in no accepted block")
        for photo in project.photos
        if photo.name not in posed
    }
    calibration = Calibration(models, unposed)
    summary = _with_doubts(summarise(project, calibration), project)
    with project.aligned.publishing(inputs, made, summary) as folder:
        for file in filter(Path.is_file, base[1].iterdir() if base else ()):  # its review and matches still hold
            shutil.copyfile(file, folder / file.name)
        for number, each in enumerate([reconstruction, *(read_reconstruction(block.folder) for block in apart)]):
            write_reconstruction(folder / str(number), each)
        write_calibration(folder, calibration)
    return summary, model.georeference


def _with_doubts(summary: CalibrationSummary, project: Project) -> CalibrationSummary:
    """A site is as doubtful as its worst block."""
    rejected = project.decisions.of(REJECTED)
    sources = (source for name, source in project.decisions.of(BLOCKS).items() if name not in rejected)
    slots = [project.solved, *(block_slot(project, source) for source in sources)]
    parts = [summary, *(CalibrationSummary(**receipt.summary) for slot in slots if (receipt := slot.receipt()))]
    return replace(
        summary,
        rejected_pairs=max(part.rejected_pairs for part in parts),
        doubtful_claims=max(part.doubtful_claims for part in parts),
        may_be_folded=any(part.may_be_folded for part in parts),
    )


def _joined(alignment: Alignment, site: Site, made: _Made, reporter: Reporter) -> tuple[Model, Any]:
    import pycolmap

    from scenewright.core.formats.colmap import plain_model, read_reconstruction
    from scenewright.core.stages.georeference import moved
    from scenewright.core.stages.merging import merge

    project, (index, site_from_anchor) = alignment.project, next(iter(site.placed.items()))
    anchor = alignment.blocks[index]
    if len(site.placed) == 1:
        reconstruction = read_reconstruction(anchor.folder)
        reconstruction.transform(pycolmap.Sim3d(site_from_anchor.matrix))
        return moved(anchor.model, site_from_anchor), reconstruction
    if (receipt := project.aligned.receipt()) and receipt.options["merged"] == made.merged:
        folder = project.aligned.path_of(receipt)
        earlier = read_calibration(folder).models[0]
        basis = earlier.georeference and earlier.georeference.source
        # Neither an imported offset nor a baseline's length that a survey has changed would be found again.
        if not basis or (basis is not Basis.COORDINATES and not setup_of(project).is_metric):
            return earlier, read_reconstruction(folder / "0")
    merged = merge(project, alignment.blocks, site, reporter)
    return replace(plain_model(merged), up=site_from_anchor.rotation @ anchor.model.up), merged
