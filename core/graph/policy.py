"""The pair rules applied to a project's photos. Photos with equal labels form a class, and all work is by class."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.graph.rules import NEIGHBOURS, ROLES, PairRules, Rule, Spacing, rule_table
from scenewright.core.graph.sequences import Role, Sequence
from scenewright.core.scene.photo import Photo

_SUGGESTED_PER_ROLE = 3
_PROBES = 24
_CHUNK = 1 << 15  # pairs whose intermediate arrays stay in the cache


def frames_of(photos: list[Photo]) -> Array:
    """For each photo, the first photo of its frame."""
    first: dict[str, int] = {}
    frames = [first.setdefault(photo.rig_slot.frame, at) if photo.rig_slot else at for at, photo in enumerate(photos)]
    return np.array(frames, np.int64)


class PairPolicy:
    """Photo n is in the buckets `bucket_sets[set_of[n]]`. Pairs are (P, 2) places in the photo list.

    Give `photos` if several of them form one frame, as the faces of a panorama do. Distance along a sequence is then
    counted in frames, so that a window reaches as far as it does for single photos.
    """

    def __init__(
        self,
        sequences: list[Sequence],
        bucket_sets: list[frozenset[str]],
        set_of: Array,
        rules: PairRules,
        checked: bool = True,
        photos: list[Photo] | None = None,
    ) -> None:
        self.sequences, self.rules, self.count = sequences, rules, len(set_of)
        self._order = np.concatenate([np.zeros(0, np.int64), *(sequence.photos for sequence in sequences)])
        self.sequence_of, self._place = np.zeros((2, self.count), np.int32)
        lengths = [len(sequence.photos) for sequence in sequences]
        self.sequence_of[self._order] = np.repeat(np.arange(len(sequences)), lengths)
        self._place[self._order] = np.arange(self.count)
        self._ordered = np.array([sequence.ordered for sequence in sequences], bool)[self.sequence_of]
        self._run = np.where(self._ordered, self.sequence_of, -1 - self._place)
        self._photos = photos
        if photos:
            self._place[self._order] = np.cumsum(np.diff(frames_of(photos)[self._order], prepend=-1) != 0)
        self._role = np.array([ROLES.index(sequence.role) for sequence in sequences], np.int64)[self.sequence_of]
        kinds, classes = np.unique(set_of * len(ROLES) + self._role, return_inverse=True)
        self._class = classes.astype(np.int32)
        sets, names = [bucket_sets[kind] for kind in kinds // len(ROLES)], sorted(frozenset().union(*bucket_sets))
        in_bucket = np.array([[name in each for name in names] for each in sets], bool).reshape(len(sets), len(names))
        self._table = rule_table(rules, kinds % len(ROLES), in_bucket, checked)
        self._side = np.where((in_bucket.sum(axis=1) == 1)[self._class], set_of, -1)
        self.has_labels = bool(in_bucket.any() or self._role.any())

    @cached_property
    def runs(self) -> list[list[int]]:
        """The ordered sequences, one for each sensor: what follows a face is the same face of the next panorama."""
        runs = defaultdict(list)
        for number, sequence in enumerate(self.sequences):
            for photo in sequence.photos.tolist() if sequence.ordered else ():
                slot = self._photos[photo].rig_slot if self._photos else None
                runs[number, slot and slot.sensor].append(photo)
        return list(runs.values())

    def rule_of(self, pairs: Array) -> Array:
        """The `Rule` that lets each pair in or keeps it out."""
        pairs, classes = np.asarray(pairs, np.int64).reshape(-1, 2), self._table.shape[1]
        rules = np.empty(len(pairs), np.uint8)
        for start in range(0, len(pairs), _CHUNK):
            a, b = np.ascontiguousarray(pairs[start : start + _CHUNK].T)
            steps = np.abs(self._place.take(a) - self._place.take(b))
            spacing = (steps > min(NEIGHBOURS, self.rules.window)).astype(np.int32) + (steps > self.rules.window)
            spacing |= (self._run.take(a) != self._run.take(b)) * np.int32(Spacing.NO_ORDER)
            cells = (spacing * classes + self._class.take(a)) * classes + self._class.take(b)
            rules[start : start + _CHUNK] = self._table.take(cells)
        return rules

    def allows(self, pairs: Array) -> Array:
        return self.rule_of(pairs) < Rule.OTHER_BUCKET

    def trusts(self, pairs: Array) -> Array:
        """Let in by labels that put both photos on one side. Not corner frames: their corners may differ."""
        a, b = np.asarray(pairs, np.int64).reshape(-1, 2).T
        one_side = (self._side[a] >= 0) & (self._side[a] == self._side[b]) & self._ordered[a] & self._ordered[b]
        trusted: Array = one_side & (self.rule_of(pairs) <= Rule.SAME_BUCKET)
        return trusted

    def explain(self, first: int, second: int) -> str:
        return Rule(self.rule_of(np.array([first, second]))[0]).words(self.rules)

    def suggested(self, alike: Array) -> Array:
        """A few pairs per photo that the labels ask for. `alike` (N, K) lists each photo's look-alikes, best first."""
        if not self.has_labels:
            return np.zeros((0, 2), np.int64)
        listed = np.stack(np.broadcast_arrays(np.arange(self.count)[:, None], alike), axis=-1)
        rules = self.rule_of(listed).reshape(alike.shape)
        wanted = (rules > Rule.IN_ORDER) & (rules < Rule.LOOP_CLOSURE)
        by_role = (wanted & (self._role[alike] == role) for role in range(len(ROLES)))
        best = [listed[mask & (mask.cumsum(axis=1) <= _SUGGESTED_PER_ROLE)] for mask in by_role]
        pairs = np.sort(np.concatenate([*best, *self._from_transition_ends()]), axis=1)
        return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)

    def _from_transition_ends(self) -> Iterator[Array]:
        """Retrieval is weakest across heights, so each end of a climb also tries photos spread over ground and air."""
        others = [self._order[self._role[self._order] == ROLES.index(role)] for role in (Role.GROUND, Role.AERIAL)]
        for sequence in (each for each in self.sequences if each.role is Role.TRANSITION and each.ordered):
            for pairs in (
                np.column_stack(np.broadcast_arrays(end, to)) for end in sequence.photos[[0, -1]] for to in others
            ):
                allowed = pairs[self.allows(pairs)]
                yield allowed[:: 1 + len(allowed) // _PROBES]

    def pair_counts(self) -> dict[Rule, int]:
        """How many of all possible pairs fall under each rule."""
        classes = self._table.shape[1]
        counts = np.zeros(self._table.shape)
        runs, kinds, places = self._run[self._order], self._class[self._order], self._place[self._order]
        for step in range(1, (self.rules.window + 1) * np.bincount(places).max(initial=0)):
            gaps = places[step:] - places[:-step]
            cells = ((gaps > NEIGHBOURS) * classes + kinds[:-step]) * classes + kinds[step:]
            near = (runs[:-step] == runs[step:]) & (gaps <= self.rules.window)
            counts += np.bincount(cells[near], minlength=counts.size).reshape(counts.shape)
        cells = self.sequence_of[self._ordered] * classes + self._class[self._ordered]
        by_run = np.bincount(cells, minlength=len(self.sequences) * classes).reshape(len(self.sequences), classes)
        within, overall = _pairs_among(by_run), _pairs_among(np.bincount(self._class, minlength=classes)[None])
        counts[Spacing.FAR], counts[Spacing.NO_ORDER] = within - counts[0] - counts[1], overall - within
        totals = np.bincount(self._table.ravel(), counts.ravel(), len(Rule))
        return {rule: round(totals[rule]) for rule in Rule}

    def components(self) -> Array:
        """For each photo, the lowest photo that allowed pairs could connect it to."""
        allowed = self._table[Spacing.NO_ORDER] < Rule.OTHER_BUCKET
        chain = np.column_stack([self._order[:-1], self._order[1:]])
        paired = np.flatnonzero(allowed.any(axis=1)[self._class])
        # Each class is one more node. That also links photos of one ordered sequence, which its chain does anyway.
        edges = [
            chain[self._run[chain[:, 0]] == self._run[chain[:, 1]]],
            np.column_stack([paired, self.count + self._class[paired]]),
            self.count + np.argwhere(allowed),
        ]
        return component_labels(self.count + len(allowed), np.concatenate(edges))[: self.count]


def _pairs_among(sizes: Array) -> Array:
    """Pairs (C, C) within groups that hold `sizes` (G, C) photos of each class, half on each side of the diagonal."""
    sizes = sizes.astype(np.float64)
    pairs: Array = (sizes.T @ sizes - np.diag(sizes.sum(axis=0))) / 2
    return pairs
