"""The pair rules where several photos form one frame, as the faces of a panorama do."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.graph.policy import PairPolicy
from scenewright.core.graph.rules import PairRules, Rule
from scenewright.core.graph.sequences import Sequence
from scenewright.core.scene.photo import Photo


def frames_of(photos: list[Photo]) -> Array:
    """For each photo, the first photo of its frame."""
    first: dict[str, int] = {}
    frames = [first.setdefault(photo.rig_slot.frame, at) if photo.rig_slot else at for at, photo in enumerate(photos)]
    return np.array(frames, np.int64)


class FramePolicy(PairPolicy):
    """Distance along a sequence is counted in frames, so a window reaches as far as it does for single photos."""

    def __init__(
        self,
        photos: list[Photo],
        sequences: list[Sequence],
        bucket_sets: list[frozenset[str]],
        set_of: Array,
        rules: PairRules,
        checked: bool,
    ) -> None:
        super().__init__(sequences, bucket_sets, set_of, rules, checked)
        self._by_photo = PairPolicy(sequences, bucket_sets, set_of, rules, checked)
        self._sensors = [photo.rig_slot and photo.rig_slot.sensor for photo in photos]
        self._place[self._order] = np.cumsum(np.diff(frames_of(photos)[self._order], prepend=-1) != 0)

    @cached_property
    def runs(self) -> list[list[int]]:
        """One for each sensor: what follows a face is the same face of the next panorama."""
        runs = defaultdict(list)
        for number, run in enumerate(self._by_photo.runs):
            for photo in run:
                runs[number, self._sensors[photo]].append(photo)
        return list(runs.values())

    def pair_counts(self) -> dict[Rule, int]:
        """Those by photo, corrected for the pairs that counting in frames brings nearer."""
        counts = np.array(list(self._by_photo.pair_counts().values()))
        for step in range(1, (self.rules.window + 1) * int(np.bincount(self._place).max())):
            pairs = np.column_stack([self._order[:-step], self._order[step:]])
            for policy, sign in (self, 1), (self._by_photo, -1):
                counts += sign * np.bincount(policy.rule_of(pairs), minlength=len(Rule))
        return dict(zip(Rule, counts.tolist(), strict=True))
