"""Which pairs of photos may be matched, given their sequences, roles and buckets."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.graph.sequences import Role

MAX_WINDOW = 100
NEIGHBOURS = 2
"""Frames this close in an ordered sequence carry it from one bucket into the next, even in the air."""
ROLES = (None, *Role)


@dataclass(frozen=True)
class PairRules:
    window: int = 10
    """How many frames apart two photos of an ordered ground or transition sequence may be."""
    same_bucket: bool = True
    """Keep apart ground and transition photos that share no bucket."""
    aerial_buckets: bool = True
    """Aerial photos that have buckets keep to them and to the window: an orbit sees the look-alike sides too."""
    transition_with_aerial: bool = True
    aerial_with_aerial: bool = True
    ground_with_aerial: bool = False
    """Even though a transition sequence links them."""
    loop_closures: bool = True
    retrieval: bool = True
    """For pairs about which the labels say nothing."""

    def __post_init__(self) -> None:
        if not 1 <= self.window <= MAX_WINDOW:
            raise InputError(f"window must be from 1 to {MAX_WINDOW}, not {self.window}")


class Spacing(IntEnum):
    NEIGHBOURS = 0
    IN_WINDOW = 1
    FAR = 2
    NO_ORDER = 3
    """In different sequences, or in one that is not ordered."""


class Rule(IntEnum):
    """Those before `OTHER_BUCKET` let a pair in, and those before `LOOP_CLOSURE` do so because of labels or order."""

    IN_ORDER = 0
    SAME_BUCKET = 1
    TRANSITION_WITH_AERIAL = 2
    AERIAL_WITH_AERIAL = 3
    LOOP_CLOSURE = 4
    UNLABELLED = 5
    GROUND_WITH_AERIAL = 6
    OTHER_BUCKET = 7
    THROUGH_TRANSITION = 8
    TOO_FAR_APART = 9
    SWITCHED_OFF = 10
    UNCHECKED = 11

    @property
    def allows(self) -> bool:
        return self < Rule.OTHER_BUCKET

    def words(self, rules: PairRules) -> str:
        return ("Let in: " if self.allows else "Kept out: ") + _WORDS[self].format(window=rules.window)


_CHECKED = ", so retrieval may pair them if they pass the doppelganger check."
_WORDS = {
    Rule.IN_ORDER: "they are at most {window} frames apart in an ordered sequence.",
    Rule.SAME_BUCKET: "they are in the same bucket.",
    Rule.TRANSITION_WITH_AERIAL: "transition photos pair with aerial ones.",
    Rule.AERIAL_WITH_AERIAL: "aerial photos pair with each other.",
    Rule.LOOP_CLOSURE: "they are over {window} frames apart but may close a loop" + _CHECKED,
    Rule.UNLABELLED: "no label keeps them apart" + _CHECKED,
    Rule.GROUND_WITH_AERIAL: "ground and air are not left to a transition sequence" + _CHECKED,
    Rule.OTHER_BUCKET: "they share no bucket, so they show different sides.",
    Rule.THROUGH_TRANSITION: "ground and aerial photos are linked through the transition sequence instead.",
    Rule.TOO_FAR_APART: "they are over {window} frames apart in an ordered sequence, and loop closures are off.",
    Rule.SWITCHED_OFF: "the rule that would pair them is switched off.",
    Rule.UNCHECKED: "they are over {window} frames apart, and with automatic rejection off nothing checks a loop.",
}


def rule_table(rules: PairRules, roles: Array, in_bucket: Array, checked: bool) -> Array:
    """The `Rule` (spacings, C, C) between classes of photos with `roles` (places in `ROLES`) and buckets (C, B).

    Unless pairs are `checked` for doppelgangers, labelled photos close no loops: the two ends of a side may look alike.
    """
    ground, transition, aerial = (roles == ROLES.index(role) for role in Role)

    def between(first: Array, second: Array) -> Array:
        either_way: Array = np.outer(first, second) | np.outer(second, first)
        return either_way

    def switched(on: bool, rule: Rule) -> Rule:
        return rule if on else Rule.SWITCHED_OFF

    weights = in_bucket.astype(np.float32)
    shared, labelled = weights @ weights.T > 0, in_bucket.sum(axis=1) > 0
    in_air = aerial[:, None] | aerial
    apart = between(labelled, labelled) & ~shared & np.where(in_air, rules.aerial_buckets, rules.same_bucket)
    linked = transition.any() and not rules.ground_with_aerial
    cases = [
        (between(ground, aerial) & linked, Rule.THROUGH_TRANSITION),
        (apart, Rule.OTHER_BUCKET),
        (between(ground, aerial), switched(rules.retrieval or rules.ground_with_aerial, Rule.GROUND_WITH_AERIAL)),
        (between(aerial, aerial), switched(rules.aerial_with_aerial, Rule.AERIAL_WITH_AERIAL)),
        (between(transition, aerial), switched(rules.transition_with_aerial, Rule.TRANSITION_WITH_AERIAL)),
        (shared, Rule.SAME_BUCKET),
    ]
    no_order = np.select(
        [case for case, _ in cases], [rule for _, rule in cases], switched(rules.retrieval, Rule.UNLABELLED)
    )
    loop = np.where(shared & (not checked), Rule.UNCHECKED, Rule.LOOP_CLOSURE)
    all_pairs = in_air & ~(shared & rules.aerial_buckets & rules.aerial_with_aerial)
    far = np.where(all_pairs | apart, no_order, loop if rules.loop_closures else Rule.TOO_FAR_APART)
    in_window = np.where(in_air, no_order, Rule.IN_ORDER)
    return np.array([np.full_like(far, Rule.IN_ORDER), in_window, far, no_order], np.uint8)
