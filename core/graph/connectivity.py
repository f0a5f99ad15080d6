"""The live figures of the pair rules: how many pairs they allow, and where they break the graph."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.graph.policy import PairPolicy
from scenewright.core.graph.rules import Rule

_BREAKS_NAMED = 5
_FIRST_PASS_PER_PHOTO = 2


@dataclass(frozen=True, eq=False)
class Matched:
    pairs: Array
    in_use: Array
    ruled_out: Array


@dataclass(frozen=True, eq=False)
class RuleFigures:
    possible: int
    allowed: int
    by_rule: dict[Rule, int]
    matched_kept_out: int
    """Of the pairs that are known to match."""
    component_of: Array
    """For each photo, the lowest photo of its part of the graph."""
    parts: int
    breaks: list[str]
    """In plain words, the largest parts that are cut off from the main one."""

    @property
    def connected(self) -> bool:
        return self.parts <= 1


def rule_figures(
    policy: PairPolicy, name_of: Callable[[int], str], matched: Matched | None = None, excluded: Array | None = None
) -> RuleFigures:
    """Connection is judged on the `matched` pairs if there are any, else on all that the rules allow."""
    by_rule = policy.pair_counts()
    if matched is None:
        labels, cut = policy.components(), np.zeros((0, 2), np.int64)
    else:
        labels, cut = (
            _components(policy.count, matched.pairs, matched.in_use),
            matched.pairs.compress(matched.ruled_out, axis=0),
        )
    sizes = np.bincount(labels if excluded is None else labels[~excluded])
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    breaks, ends = [], labels.take(cut) if len(largest) > 1 else cut
    for label in largest[1 : 1 + _BREAKS_NAMED]:
        members = np.flatnonzero(labels == label)
        lost = cut[(ends[:, 0] == label) != (ends[:, 1] == label)]
        lost = lost[~policy.allows(lost)]
        if len(lost):
            a, b = lost[0].tolist()
            cause = f"{name_of(a)} and {name_of(b)} match. {policy.explain(a, b)}"
        elif matched is None:
            other = int(largest[0])
            cause = f"Take {name_of(label)} and {name_of(other)}. {policy.explain(label, other)}"
        else:
            cause = "No accepted match links them."
        sequence = policy.sequences[policy.sequence_of[label]].name
        span = name_of(label) + (f" to {name_of(members[-1])} ({len(members):,} photos)" if len(members) > 1 else "")
        breaks.append(f"Cut off from the rest: {span}, starting in sequence {sequence}. {cause}")
    allowed_count = sum(count for rule, count in by_rule.items() if rule.allows)
    return RuleFigures(sum(by_rule.values()), allowed_count, by_rule, len(cut), labels, len(largest), breaks)


def _components(count: int, pairs: Array, kept: Array) -> Array:
    """A sample of the pairs connects nearly everything, which leaves few of the rest to look at."""
    stride = 1 + len(pairs) // (_FIRST_PASS_PER_PHOTO * count)
    labels = component_labels(count, pairs[::stride][kept[::stride]])
    ends = labels.astype(np.int32).take(pairs)
    joined: Array = component_labels(count, ends.compress(kept & (ends[:, 0] != ends[:, 1]), axis=0))[labels]
    return joined
