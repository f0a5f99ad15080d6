"""A project's blocks: the models of its calibration, and those calibrated or imported under a name."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.alignment.blocks import Block
from scenewright.core.alignment.links import Common
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.alignment_topics import BLOCKS, BlockSource, Evidence
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_calibration
from scenewright.core.project.slots import Slot, key_of
from scenewright.core.scene.matches import Pair
from scenewright.core.scene.model import Model

MAX_BLOCKS = 200
_MATCHED = "matched-points.h5"


@dataclass(frozen=True, eq=False)
class StoredBlock(Block):
    folder: Path
    """Its COLMAP model."""
    optional: bool
    """Calibration split it off, so the site may do without it."""


def block_slot(project: Project, source: BlockSource) -> Slot:
    return Slot(project.results / f"block-{key_of(source)}")


def read_blocks(project: Project) -> list[StoredBlock]:
    found: list[tuple[str, Path, Model, bool]] = []
    if base := project.unaligned_calibration():
        models, solved = read_calibration(base[1]).models, bool(project.solved.receipt())
        found += [(f"model {number}", base[1] / str(number), model, solved) for number, model in enumerate(models)]
    for name, source in sorted(project.decisions.of(BLOCKS).items()):
        slot = block_slot(project, source)
        if receipt := slot.receipt():
            found.append((name, slot.path_of(receipt) / "0", read_calibration(slot.path_of(receipt)).models[0], False))
    place = {photo.name: index for index, photo in enumerate(project.photos)}
    original = {photo.digest: index for index, photo in reversed(list(enumerate(project.photos)))}
    blocks = []
    for name, folder, model, optional in found:
        views = [view for view in model.views if view.name in place]
        own = np.array([place[view.name] for view in views], np.int64)
        same = np.array([original[project.photos[index].digest] for index in own.tolist()], np.int64)
        photos = np.where(np.bincount(same, minlength=len(place))[same] == 1, same, own)
        if views:
            key = f"{folder.parent.name}/{folder.name}"
            blocks.append(StoredBlock(name, key, replace(model, views=views), photos, folder, optional))
    return blocks


def solve_block(project: Project, name: str, source: BlockSource, reporter: Reporter) -> None:
    """Unless its result is current. Features and matches are shared with the rest of the project."""
    ids, slot, options = set(source.photos), block_slot(project, source), project.calibration_options()
    part = Project(project.path, replace(project.manifest, photos=[each for each in project.photos if each.id in ids]))
    inputs = key_of(part.calibration_inputs(), options)
    if (receipt := slot.receipt()) and (source.imported or receipt.inputs == inputs):
        return
    if source.imported:
        raise InputError(f"{project.path}: the poses of block {name} are gone; import it again")
    if len(part.photos) < 2:
        raise InputError(f"{project.path}: block {name} needs at least two photos that overlap")
    from scenewright.core.stages import solving
    from scenewright.core.stages.publish import publish_calibration

    solution = solving.solve(part, options, Reporter(reporter.emit, reporter.should_stop))
    placed, wanted = len(solution.calibration.models[0].views), len(part.photos) - len(part.excluded_names())
    if placed < wanted:
        reporter.notice(f"Block {name} holds {placed:,} of its {wanted:,} photos; the rest do not join them.")
    if solution.summary(part).may_be_folded:
        reporter.notice(f"Block {name} may be folded: it relies on doubtful matches.")
    publish_calibration(part, slot, inputs, None, solution.calibration, solution.reconstructions, solution.reviewed)


def write_matched(project: Project, blocks: list[StoredBlock], links: dict[Pair, Common]) -> None:
    with writing(project.results / _MATCHED) as file:
        for (a, b), common in links.items():
            file[key_of(blocks[a].key, blocks[b].key)] = np.stack([common.first, common.second])


def read_matched(project: Project, blocks: list[StoredBlock]) -> dict[Pair, Common]:
    if not (project.results / _MATCHED).exists():
        return {}
    with reading(project.results / _MATCHED) as file:
        keys = {(a, b): key_of(blocks[a].key, blocks[b].key) for b in range(len(blocks)) for a in range(b)}
        return {pair: Common(Evidence.MATCHES, *file[key][()]) for pair, key in keys.items() if key in file}
