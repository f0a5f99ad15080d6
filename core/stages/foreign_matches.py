"""Matches from other people's COLMAP databases. The project keeps its own copy, and never writes to theirs."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_database import read_images, read_keypoints, read_matches, untouched
from scenewright.core.formats.images import read_image
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_match_graph, read_review, remove_review, write_review
from scenewright.core.project.slots import key_of
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.review import PairState, PairTable, Review
from scenewright.core.stages.colmap_photos import add_colmap_photos

_COLOUR_SIDE_PX = 400
_NO_KEYPOINTS = Keypoints(np.zeros((0, 2), np.float32), np.zeros((0, 3), np.uint8))


@dataclass(frozen=True)
class Origin:
    database: str
    stamp: str
    image_ids: dict[str, int]
    """By photo id."""

    @property
    def unchanged(self) -> bool:
        return Path(self.database).is_file() and _stamp(Path(self.database)) == self.stamp


def imported_match_graph(project: Project) -> MatchGraph | None:
    """Indexed like `project.photos`. A photo that no database knew has no keypoints."""
    slot = project.foreign
    if not (receipt := slot.receipt()) or not (review := read_review(slot.path_of(receipt))):
        return None
    return reindexed(read_match_graph(slot.path_of(receipt)), review.photo_ids, [photo.id for photo in project.photos])


def reindexed(graph: MatchGraph, photo_ids: list[str], new_ids: list[str]) -> MatchGraph:
    if photo_ids == new_ids:
        return graph
    keypoints = dict(zip(photo_ids, graph.keypoints, strict=True))
    place, matches = {photo_id: index for index, photo_id in enumerate(new_ids)}, {}
    for pair, each in graph.matches.items():
        a, b = (place.get(photo_ids[index], -1) for index in pair)
        if min(a, b) >= 0:
            swapped = Matches(np.ascontiguousarray(each.indices[:, ::-1]), each.is_inlier, each.fundamental.T)
            matches[min(a, b), max(a, b)] = each if a < b else swapped
    return MatchGraph([keypoints.get(photo_id, _NO_KEYPOINTS) for photo_id in new_ids], matches)


def read_database(
    path: Path, images: Path | None, catalogue: Catalogue, reporter: Reporter
) -> tuple[Origin, MatchGraph]:
    """Add its photos to the catalogue. The graph is in the order of the origin's photo ids."""
    with untouched(path) as database:
        if not (listed := read_images(database)):
            raise InputError(f"{path}: the database holds no images")
        found = add_colmap_photos({image.name: image.size for image in listed}, path, images, catalogue, reporter)
        listed = [image for image in listed if image.name in found]
        photos, stored = [found[image.name] for image in listed], read_keypoints(database)
        scales = [np.divide((found[image.name].width, found[image.name].height), image.size) for image in listed]
        for photo, image, scale in zip(photos, listed, scales, strict=True):
            if image.focal_px and not photo.focal_px:
                catalogue.by_name[photo.name] = replace(photo, focal_px=image.focal_px * float(scale[0]))

        def keypoints_of(index: int) -> Keypoints:
            pixels = (stored.get(listed[index].id, _NO_KEYPOINTS.pixels) * scales[index]).astype(np.float32)
            return Keypoints(pixels, _colours(catalogue.path_of(photos[index]), photos[index], pixels))

        graph = MatchGraph(list(reporter.map("Reading keypoints", keypoints_of, range(len(listed)))), {})
        place = {image.id: index for index, image in enumerate(listed)}
        for first, second, matches in read_matches(database):
            if first in place and second in place and len(matches.indices):
                a, b = place[first], place[second]
                if (matches.indices.max(axis=0) >= [len(graph.keypoints[each].pixels) for each in (a, b)]).any():
                    raise ValueError(f"{listed[a].name} and {listed[b].name} match keypoints that they do not have")
                fundamental = matches.fundamental / np.outer([*scales[b], 1], [*scales[a], 1])
                graph.matches[a, b] = _with_fundamental(replace(matches, fundamental=fundamental), graph, (a, b))
    return Origin(str(path), _stamp(path), {found[image.name].id: image.id for image in listed}), graph


def keep_matches(project: Project, origin: Origin, graph: MatchGraph) -> int:
    """They replace what earlier databases said about the same photos. Returns the number of verified pairs."""
    ids = [photo.id for photo in project.photos]
    graph = reindexed(graph, list(origin.image_ids), ids)
    if earlier := imported_match_graph(project):
        stays = [photo_id not in origin.image_ids for photo_id in ids]
        graph.matches.update({(a, b): each for (a, b), each in earlier.matches.items() if stays[a] and stays[b]})
        keypoints = [(earlier if stay else graph).keypoints[index] for index, stay in enumerate(stays)]
        graph = MatchGraph(keypoints, graph.matches)
    pairs = sorted(graph.matches)
    rows = [graph.matches[pair] for pair in pairs]
    table = PairTable(
        photos=np.array(pairs, np.int32).reshape(-1, 2),
        matches=np.array([len(each.indices) for each in rows], np.int32),
        inliers=np.array([each.is_inlier.sum() for each in rows], np.int32),
        state=np.array([PairState.KEPT if each.verified else PairState.FAILED for each in rows], np.uint8),
        suspicion=np.zeros(len(rows), np.float32),
        claim=np.full(len(rows), -1, np.int32),
    )
    before, posed = project.foreign.receipt(), project.imported.receipt()
    if posed and not (before and before.inputs == origin.stamp):
        remove_review(project.imported.path_of(posed))  # it judged other matches
    with project.foreign.publishing(origin.stamp, None, origin) as folder:
        write_review(folder, Review(ids, table, []), graph)
    return int(table.in_use.sum())


def _stamp(path: Path) -> str:
    files = (file.stat() for file in (path, Path(f"{path}-wal")) if file.exists())
    return key_of([(stat.st_size, stat.st_mtime_ns) for stat in files])


def _colours(path: Path, photo: Photo, pixels: Array) -> Array:
    scale = min(1.0, _COLOUR_SIDE_PX / max(photo.width, photo.height))
    size = max(1, round(photo.width * scale)), max(1, round(photo.height * scale))
    columns, rows = np.clip(np.nan_to_num(pixels) * scale, 0, np.subtract(size, 1)).astype(int).T
    colours: Array = read_image(path, photo.orientation, size)[rows, columns, :3]
    return colours


def _with_fundamental(matches: Matches, graph: MatchGraph, pair: Pair) -> Matches:
    if matches.fundamental.any() or not matches.verified:
        return matches
    import cv2  # only old databases and those made by scripts lack the matrix

    first, second = (graph.keypoints[photo].pixels[matches.inliers[:, side]] for side, photo in enumerate(pair))
    fitted = cv2.findFundamentalMat(first, second, cv2.FM_8POINT)[0]
    return matches if fitted is None else replace(matches, fundamental=fitted)
