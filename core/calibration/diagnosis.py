"""Why a photo has no pose, in words that say what to do about it."""

from collections import defaultdict

from scenewright.core.scene.matches import MatchGraph
from scenewright.core.scene.photo import Photo

_FEW_FEATURES = 100


def reasons_unregistered(photos: list[Photo], graph: MatchGraph, registered: set[str]) -> dict[str, str]:
    partners = defaultdict(list)
    for (a, b), matches in graph.matches.items():
        if matches.verified:
            partners[a].append((len(matches.inliers), photos[b].name))
            partners[b].append((len(matches.inliers), photos[a].name))
    return {
        photo.name: _reason(len(graph.keypoints[index].pixels), partners[index], registered)
        for index, photo in enumerate(photos)
        if photo.name not in registered
    }


def _reason(features: int, partners: list[tuple[int, str]], registered: set[str]) -> str:
    if not partners:
        if features < _FEW_FEATURES:
            return f"only {features} features: the photo is blank, dark or blurred"
        return "overlaps no other photo"
    if placed := [(count, name) for count, name in partners if name in registered]:
        count, name = max(placed)
        return f"its matches agree on no pose; the most are {count}, with {name}"
    return f"overlaps only photos with no pose, such as {max(partners)[1]}; they may all be taken from one spot"
