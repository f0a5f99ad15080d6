"""Buckets, given and suggested, as the filmstrip's tags."""

import numpy as np

from scenewright.core.graph.suggestions import Suggestions
from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.filmstrip import Tags
from scenewright.widgets.common.theme import CATEGORY_COLOURS


def bucket_colour(number: int) -> str:
    return CATEGORY_COLOURS[number % len(CATEGORY_COLOURS)]


def given_tags(labels: Labels) -> Tags:
    sets, set_of = labels.bucket_sets
    number_of = {name: number for number, name in enumerate(labels.buckets)}
    ordered = (sorted(names & number_of.keys(), key=number_of.__getitem__) for names in sets)
    kinds = [(" + ".join(names), tuple(bucket_colour(number_of[name]) for name in names)) for names in ordered]
    return Tags(kinds, set_of, np.full(len(set_of), np.nan))


def with_suggestions(labels: Labels, suggestions: Suggestions) -> Tags:
    given = given_tags(labels)
    kind_by_names = {tuple(sorted(names)): kind for kind, names in enumerate(labels.bucket_sets[0])}
    kind_of, confidence = given.kind_of.copy(), given.confidence
    kind_of[suggestions.photos] = [kind_by_names.get(names, 0) for names in suggestions.buckets]
    confidence[suggestions.photos] = suggestions.confidence
    return Tags(given.kinds, kind_of, confidence)
