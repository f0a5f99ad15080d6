"""Hands a curated graph to other tools: a COLMAP database, a pair list and the decisions."""

from pathlib import Path

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing_files, write_atomically
from scenewright.core.formats.colmap_database import copy_keeping
from scenewright.core.project.curation_topics import TIE_POINTS
from scenewright.core.project.layout import DECISIONS, is_project
from scenewright.core.project.merging import copy_masks
from scenewright.core.project.review_files import read_match_graph
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.review import PairState
from scenewright.core.stages.decision_lists import write_decision_list
from scenewright.core.stages.foreign_matches import Origin, reindexed
from scenewright.core.stages.review import Curation
from scenewright.core.stages.summaries import Written

DATABASE, PAIRS, DECISION_LIST = "curated.db", "pairs.txt", "decisions.csv"


def export_curation(curation: Curation, folder: Path) -> Written:
    """The decisions always; the database and the pair list once there are matches."""
    receipt = curation.project.foreign.receipt()
    origin = Origin(**receipt.summary) if receipt else None
    if is_project(folder) or (origin and (folder / DATABASE).resolve() == Path(origin.database)):
        raise InputError(f"{folder}: holds a project or its source database; export to another folder")
    log = curation.decisions.path
    write_atomically(folder / DECISIONS, log.read_bytes() if log.exists() else b"")
    copy_masks(curation.decisions, folder)
    write_decision_list(curation, folder / DECISION_LIST)
    if not curation.folder:
        return Written([str(folder / name) for name in (DECISIONS, DECISION_LIST)])
    kept = curation.pairs[curation.in_use].tolist()
    lines = (f"{curation.name_of(a)} {curation.name_of(b)}\n" for a, b in kept)
    with replacing_files(folder, DATABASE) as scratch:
        aside, ids = scratch / DATABASE, curation.labels.ids
        (scratch / PAIRS).write_bytes("".join(lines).encode())
        if (
            origin
            and origin.unchanged
            and origin.image_ids.keys() >= set(ids)
            and not curation.decisions.of(TIE_POINTS)
        ):
            # Their own file has descriptors, cameras and rigs, and the pairs of any missing images.
            image_ids = [origin.image_ids[each] for each in ids]
            copy_keeping(Path(origin.database), aside, set(image_ids), ((image_ids[a], image_ids[b]) for a, b in kept))
        else:
            graph = reindexed(read_match_graph(curation.folder), curation.review.photo_ids, ids)
            matches = {(a, b): graph.matches[a, b] for a, b in map(sorted, kept)}
            _write_database(aside, curation, MatchGraph(graph.keypoints, matches))
    return Written([str(folder / name) for name in (DATABASE, PAIRS, DECISIONS, DECISION_LIST)])


def export_cautions(curation: Curation) -> list[str]:
    """What could surprise whoever maps from the export."""
    kept, cautions = curation.states == PairState.KEPT.value, []
    if curation.folder and not curation.checked:
        cautions.append("Its pairs have not been searched for look-alikes, so a model made from it may fold.")
    elif np.isin(curation.review.pairs.claim[kept], curation.review.doubtful_claims()).any():
        cautions.append("It holds doubtful pairs that have no verdict, so a model made from it may fold.")
    if curation.folder and any(" " in photo.name for photo in curation.project.photos):
        cautions.append(f"COLMAP cannot read the names with spaces in {PAIRS}; give it {DATABASE}.")
    return cautions


def _write_database(path: Path, curation: Curation, graph: MatchGraph) -> None:
    import pycolmap

    from scenewright.core.calibration.cameras import camera_groups
    from scenewright.core.calibration.database import Problem, fill_database

    photos, lens = curation.project.photos, curation.project.calibration_options().lens
    try:
        with pycolmap.Database.open(path) as database:
            fill_database(database, Problem(photos, camera_groups(photos, shared=True), lens, graph))
    except RuntimeError as error:  # SQLite's, such as for a full disk
        raise InputError(f"{path.parents[1] / path.name}: could not be written ({error})") from None
