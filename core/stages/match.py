"""Features and matches for a project's photos, computed once and kept."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from scenewright.core.formats.images import read_image
from scenewright.core.graph.features import extract_features, reading_size
from scenewright.core.graph.matching import match_descriptors
from scenewright.core.graph.pairing import SHORTLIST, capture_runs, explore_pairs
from scenewright.core.graph.retrieval import most_alike, pooled_descriptors
from scenewright.core.graph.verification import verify
from scenewright.core.machine import has_cuda
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.shards import Record, ShardStore
from scenewright.core.project.slots import key_of
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair
from scenewright.core.scene.photo import Photo

_METHOD = "sift-1"  # part of every key: change it when features or matches would come out differently


def build_match_graph(project: Project, options: CalibrationOptions, reporter: Reporter) -> MatchGraph:
    photos = project.photos
    keys = [key_of(_METHOD, photo.digest, photo.orientation, options.max_features) for photo in photos]
    with _one_opencv_thread():
        features = _features(project, keys, options.max_features, reporter)
        graph = MatchGraph([Keypoints(record["pixels"], record["colours"]) for record in features], {})
        descriptors, gpu = [record["descriptors"] for record in features], has_cuda()
        diagonals = [math.hypot(photo.width, photo.height) for photo in photos]

        def match(pair: Pair) -> Record:
            a, b = pair
            indices = match_descriptors(descriptors[a], descriptors[b], gpu)
            return vars(verify(indices, features[a]["pixels"], features[b]["pixels"], (diagonals[a], diagonals[b])))

        def inliers_of(pairs: list[Pair]) -> Iterator[int]:
            new = [(a, b) for a, b in pairs if keys[a] + keys[b] not in store]
            for (a, b), record in zip(new, reporter.map("Matching", match, new), strict=True):
                store[keys[a] + keys[b]] = record
            for a, b in pairs:
                graph.matches[a, b] = Matches(**store[keys[a] + keys[b]])
                yield int(graph.matches[a, b].is_inlier.sum())

        alike = most_alike(pooled_descriptors(descriptors, reporter), SHORTLIST)
        with ShardStore(project.results / "matches") as store:
            explore_pairs([] if options.unordered else capture_runs(photos), alike, inliers_of)
    return graph


def _features(project: Project, keys: list[str], max_features: int, reporter: Reporter) -> list[Record]:
    def extract(photo: Photo) -> Record:
        image = read_image(project.path_of(photo), photo.orientation, reading_size(photo.width, photo.height))
        keypoints, descriptors = extract_features(image, (photo.width, photo.height), max_features)
        return {**vars(keypoints), "descriptors": descriptors}

    with ShardStore(project.results / "features") as store:
        new = {key: photo for key, photo in zip(keys, project.photos, strict=True) if key not in store}
        for key, record in zip(new, reporter.map("Finding features", extract, list(new.values())), strict=True):
            store[key] = record
    return [store[key] for key in keys]


@contextmanager
def _one_opencv_thread() -> Iterator[None]:
    """Each core already has a photo or a pair of its own."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
