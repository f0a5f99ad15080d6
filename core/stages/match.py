"""Features and matches for a project's photos, computed once and kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations, compress, pairwise

import cv2
import numpy as np

from scenewright.core.formats.images import read_image
from scenewright.core.graph.features import extract_features, reading_size
from scenewright.core.graph.matching import match_descriptors
from scenewright.core.graph.pairing import SHORTLIST, explore_pairs
from scenewright.core.graph.policy import PairPolicy, frames_of
from scenewright.core.graph.retrieval import most_alike, pooled_descriptors
from scenewright.core.graph.verification import verify_pair
from scenewright.core.machine import has_cuda
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.curation_topics import REREGISTER, VERDICTS, Verdict, by_pair
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.project.shards import Record, ShardStore
from scenewright.core.project.slots import key_of
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.cluster import workers
from scenewright.core.stages.setup import setup_of

_METHOD = "sift-2"  # part of every key: change it when features or matches would come out differently
_WIDER = 200  # photos to match with one that is to be registered again


def build_match_graph(
    project: Project, options: CalibrationOptions, policy: PairPolicy, reporter: Reporter
) -> MatchGraph:
    photos, decisions = project.photos, project.decisions
    ids = [photo.id for photo in photos]
    masks, panorama_of = Masks(project), frames_of(photos).tolist()
    keys = [features_key(masks, photo, options.max_features) for photo in photos]
    with one_opencv_thread():
        features = _features(project, masks, keys, options.max_features, reporter)
        graph = MatchGraph([Keypoints(record["pixels"], record["colours"]) for record in features], {})
        descriptors, unmatched = [record["descriptors"] for record in features], MatchGraph(graph.keypoints, {})

        def match(pair: Pair) -> Record:
            indices = match_descriptors(descriptors[pair[0]], descriptors[pair[1]], has_cuda())
            return vars(verify_pair(indices, pair, photos, unmatched))

        def inliers_of(wanted: list[Pair]) -> list[int]:
            pairs = [(a, b) for a, b in wanted if panorama_of[a] != panorama_of[b]]  # faces have no parallax
            new = [(a, b) for a, b in pairs if keys[a] + keys[b] not in store]
            for (a, b), record in zip(new, workers().map("Matching", match, new, reporter), strict=True):
                store[keys[a] + keys[b]] = record
            graph.matches.update({(a, b): Matches(**store[keys[a] + keys[b]]) for a, b in pairs})
            return [int(graph.matches[pair].is_inlier.sum()) if pair in graph.matches else 0 for pair in wanted]

        with ShardStore(project.results / "matches") as store:
            if options.all_pairs:
                inliers_of(list(combinations(range(len(photos)), 2)))
                return graph
            vectors = pooled_descriptors(descriptors, reporter)
            explore_pairs(policy, most_alike(vectors, SHORTLIST), inliers_of)
            again = [index for index, photo_id in enumerate(ids) if photo_id in decisions.of(REREGISTER)]
            wider = [(min(a, b), max(a, b)) for a in again for b in np.argsort(-vectors @ vectors[a])[:_WIDER].tolist()]
            wider += _across_rigs(project)
            asked = {(a, b) for a, b in compress(wider, policy.allows(np.array(wider))) if a != b}
            accepted = by_pair(decisions.of(VERDICTS), ids).items()
            inliers_of(sorted(asked | {pair for pair, verdict in accepted if verdict is Verdict.ACCEPT}))
    return graph


def _across_rigs(project: Project) -> list[Pair]:
    """Each sensor's photo with the next sensor's, in every frame. These pairs carry the baselines."""
    neighbours = (pair for rig in setup_of(project).rigs for pair in pairwise(rig.sensors))
    pairs = ((a.photos[frame], b.photos[frame]) for a, b in neighbours for frame in a.photos.keys() & b.photos.keys())
    return [(min(pair), max(pair)) for pair in pairs]


def features_key(masks: Masks, photo: Photo, max_features: int) -> str:
    return key_of(_METHOD, photo.digest, photo.orientation, max_features, *masks.for_features(photo))


def find_features(project: Project, masks: Masks, max_features: int, photo: Photo) -> Record:
    image = read_image(project.path_of(photo), photo.orientation, reading_size(photo.width, photo.height))
    image = masks.cut_out(image, masks.for_features(photo))
    keypoints, descriptors = extract_features(image, (photo.width, photo.height), max_features)
    return {**vars(keypoints), "descriptors": descriptors}


def _features(project: Project, masks: Masks, keys: list[str], max_features: int, reporter: Reporter) -> list[Record]:
    extract = partial(find_features, project, masks, max_features)
    with ShardStore(project.results / "features") as store:
        new = {key: photo for key, photo in zip(keys, project.photos, strict=True) if key not in store}
        for key, record in zip(new, reporter.map("Finding features", extract, list(new.values())), strict=True):
            store[key] = record
    return [store[key] for key in keys]


@contextmanager
def one_opencv_thread() -> Iterator[None]:
    """Each core already has a photo or a pair of its own."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
