"""Matches again, with a learned matcher, the pairs for which one was chosen."""

import math

import numpy as np

from scenewright.core.formats.images import read_image
from scenewright.core.graph.anchoring import anchored
from scenewright.core.graph.policy import PairPolicy
from scenewright.core.models.matchers import LICENCE_NOTES, LearnedMatcher
from scenewright.core.options import CalibrationOptions, Matcher
from scenewright.core.progress import Reporter
from scenewright.core.project.curation_topics import PAIR_MATCHERS, ROLE_MATCHERS, by_pair, pair_key
from scenewright.core.project.project import Project
from scenewright.core.project.shards import ShardStore
from scenewright.core.project.slots import key_of
from scenewright.core.scene.matches import MatchGraph, Pair

_HARD_INLIERS = 40


def add_learned_matches(
    project: Project, graph: MatchGraph, options: CalibrationOptions, policy: PairPolicy, reporter: Reporter
) -> None:
    chosen = _chosen_matchers(project, graph, options, policy)
    for matcher, source in (Matcher.LIGHTGLUE, options.lightglue_model), (Matcher.LOFTR, options.loftr_model):
        if pairs := sorted(pair for pair, choice in chosen.items() if choice is matcher):
            _match(project, graph, pairs, matcher, source, reporter)


def _chosen_matchers(
    project: Project, graph: MatchGraph, options: CalibrationOptions, policy: PairPolicy
) -> dict[Pair, Matcher]:
    """A choice for a pair outranks one for its roles, and that the option."""
    chosen, by_roles = {}, project.decisions.of(ROLE_MATCHERS)
    if by_roles or options.hard_pair_matcher is not Matcher.SIFT:
        roles = [policy.sequences[sequence].role or "" for sequence in policy.sequence_of]
        for (a, b), matches in graph.matches.items():
            default = options.hard_pair_matcher if len(matches.inliers) < _HARD_INLIERS else Matcher.SIFT
            chosen[a, b] = by_roles.get(pair_key(roles[a], roles[b]), default)
    return chosen | by_pair(project.decisions.of(PAIR_MATCHERS), [photo.id for photo in project.photos])


def _match(
    project: Project, graph: MatchGraph, pairs: list[Pair], matcher: Matcher, source: str, reporter: Reporter
) -> None:
    from scenewright.core.graph.features import reading_size
    from scenewright.core.graph.verification import verify

    model = None
    with ShardStore(project.results / "learned-matches") as store:
        for pair in reporter.track(f"Matching with {matcher}", pairs, len(pairs)):
            photos = [project.photos[photo] for photo in pair]
            sizes = [(photo.width, photo.height) for photo in photos]
            if (key := key_of(matcher, source, [(photo.digest, photo.orientation) for photo in photos])) not in store:
                if model is None and matcher in LICENCE_NOTES:
                    reporter.notice(LICENCE_NOTES[matcher])
                model = model or LearnedMatcher(matcher, source)
                images = [
                    np.ascontiguousarray(
                        read_image(project.path_of(photo), photo.orientation, reading_size(*size))[..., :3]
                    )
                    for photo, size in zip(photos, sizes, strict=True)
                ]
                store[key] = {"pixels": model.match(images, sizes)}
            first, second = (graph.keypoints[photo].pixels for photo in pair)
            diagonals = math.hypot(*sizes[0]), math.hypot(*sizes[1])
            indices = anchored(store[key]["pixels"], first, second, diagonals)
            graph.matches[pair] = verify(indices, first, second, diagonals)
