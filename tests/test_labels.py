"""Sequences, buckets, pair rules and suggestions."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scenewright.core.graph.policy import PairPolicy
from scenewright.core.graph.rules import PairRules, Rule
from scenewright.core.graph.sequences import Role, Sequence, propose_sequences
from scenewright.core.options import CalibrationOptions
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.review import Curation
from scenewright.core.stages.sequences import Labels, pair_policy
from scenewright.core.synthetic.paths import ground_path
from tests.curated import add_review, listed_project, photo

AIR, WALK, RISE, OTHER_WALK = 0, 30, 60, 90


@pytest.fixture
def labels(tmp_path):
    """Four sequences of 30. The first half of each walk, and all of the climb, show the front."""
    labels = Labels(listed_project(tmp_path, a=30, b=30, c=30, d=30))
    for sequence, role in zip(labels.sequences, ["aerial", "ground", "transition", "ground"], strict=True):
        labels.set_role([sequence], Role(role))
    labels.set_buckets([*range(WALK, WALK + 15), *range(RISE, OTHER_WALK + 15)], ["Front"])
    labels.set_buckets([*range(WALK + 15, RISE), *range(OTHER_WALK + 15, 119)], ["back"])
    return labels


@pytest.mark.parametrize(
    ("pair", "rule"),
    [
        ((WALK + 10, WALK + 20), Rule.IN_ORDER),
        ((WALK + 10, WALK + 21), Rule.OTHER_BUCKET),
        ((WALK, WALK + 14), Rule.LOOP_CLOSURE),
        ((WALK, OTHER_WALK), Rule.SAME_BUCKET),
        ((WALK, OTHER_WALK + 20), Rule.OTHER_BUCKET),
        ((WALK, RISE), Rule.SAME_BUCKET),
        ((RISE - 1, RISE), Rule.OTHER_BUCKET),
        ((AIR, RISE), Rule.TRANSITION_WITH_AERIAL),
        ((AIR, AIR + 25), Rule.AERIAL_WITH_AERIAL),
        ((AIR, WALK), Rule.THROUGH_TRANSITION),
        ((AIR, 119), Rule.THROUGH_TRANSITION),
        ((WALK, 119), Rule.UNLABELLED),
    ],
)
def test_each_rule(labels, pair, rule):
    assert labels.policy.rule_of(np.array([pair, pair[::-1]])).tolist() == [rule, rule]
    assert labels.policy.explain(*pair).startswith("Let in" if rule.allows else "Kept out")


def test_corners_aerial_buckets_and_a_missing_transition(labels):
    labels.add_to_bucket([WALK], "back")
    labels.set_buckets([AIR], ["front"])
    labels.set_buckets([AIR + 1, AIR + 5], ["back"])
    pairs = np.array(
        [(WALK, OTHER_WALK + 20), (AIR, AIR + 1), (AIR, AIR + 5), (AIR + 5, RISE), (WALK + 1, RISE), (AIR, WALK)]
    )
    assert labels.policy.allows(pairs).tolist() == [True, True, False, False, True, False]
    assert labels.policy.trusts(pairs).tolist() == [False, False, False, False, True, False]
    labels.set_role([labels.sequence_of(RISE)], Role.GROUND)
    assert labels.policy.rule_of(pairs)[-1] == Rule.GROUND_WITH_AERIAL


def test_without_labels_all_is_allowed_and_nothing_trusted_or_suggested(tmp_path):
    project, pairs = listed_project(tmp_path, a=20, b=5), np.array(list(combinations(range(25), 2)))
    policy = pair_policy(project, CalibrationOptions())
    assert policy.allows(pairs).all() and not policy.trusts(pairs).any()
    assert policy.runs == [list(range(20)), list(range(20, 25))] and not len(policy.suggested(np.ones((25, 4), int)))
    assert pair_policy(project, CalibrationOptions(unordered=True)).runs == []


def test_suggested_pairs_are_allowed_and_reach_the_air(labels):
    pairs = labels.policy.suggested(np.random.default_rng(0).integers(0, 120, (120, 40)))
    assert labels.policy.allows(pairs).all() and len(pairs) < 120 * 10
    assert Rule.TRANSITION_WITH_AERIAL in labels.policy.rule_of(pairs)


@pytest.mark.parametrize("seed", range(60))
def test_counts_and_components_by_class_equal_those_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    runs = np.split(rng.permutation(40), np.sort(rng.choice(np.arange(1, 40), 5, replace=False)))
    sequences = [Sequence("", run, rng.random() < 0.6, [None, *Role][rng.integers(4)]) for run in runs]
    sets = [frozenset(names) for names in ("", "a", "b", "ab", "c")]
    rules = PairRules(int(rng.integers(1, 12)), *(rng.random(7) < 0.5).tolist())
    policy = PairPolicy(
        sequences, sets, rng.integers(0, 5, 40) if seed % 2 else np.arange(40) // 8, rules, seed % 3 > 0
    )
    pairs = np.array(list(combinations(range(40), 2)))
    assert +Counter(policy.pair_counts()) == Counter(map(Rule, policy.rule_of(pairs)))
    kept = pairs[policy.allows(pairs)]
    _, expected = connected_components(coo_array((np.ones(len(kept)), kept.T), (40, 40)), directed=False)
    assert np.array_equal(np.unique(policy.components(), return_inverse=True)[1], expected)


def test_a_break_is_named_with_its_cause(labels):
    assert labels.figures().connected
    labels.set_rules(PairRules(transition_with_aerial=False))
    (said,) = labels.figures().breaks
    assert "a/0000.jpg to a/0029.jpg" in said and "Kept out" in said
    add_review(labels.project, [(index, index + 1) for index in range(119)])
    figures = Curation.open(labels.project.path).figures()
    assert (figures.parts, figures.matched_kept_out) == (3, 2)
    assert "a/0029.jpg and b/0000.jpg match" in figures.breaks[0]


def test_split_join_and_rename_survive_a_restart_and_undo(labels):
    def shape(of):
        return [(each.name, len(each.photos), each.role) for each in of.sequences]

    before = shape(labels)
    labels.split(WALK + 10)
    labels.join([labels.sequence_of(OTHER_WALK), labels.sequence_of(WALK + 10)])
    labels.rename(labels.sequence_of(WALK + 20), "long walk")
    reopened = Labels(Project.open(labels.project.path))
    assert shape(reopened) == [before[0], ("b", 10, "ground"), before[2], ("long walk", 50, "ground")]
    assert reopened.policy.rule_of(np.array([119, WALK + 10])) == Rule.IN_ORDER
    for _ in range(3):
        reopened.decisions.undo()
    assert shape(reopened) == before


def test_renaming_a_bucket_moves_its_photos(labels):
    labels.rename_bucket("front", "Hall  North")
    assert labels.in_bucket("hall north").sum() == 60 and labels.buckets == ["hall north", "back"]


def test_proposals_follow_gaps_names_and_the_gimbal():
    def timed(minute, **known):
        return photo(f"d/{minute}.jpg", taken=f"2020:05:01 {minute // 60:02d}:{minute % 60:02d}:00", **known)

    climb = [timed(minute, pitch_deg=-10, gps=(1, 1, 100 + 8 * minute)) for minute in range(5)]
    orbit = [timed(minute, pitch_deg=-45, gps=(1, 1, 140)) for minute in range(200, 205)]
    found = [photo(f"web/{word}.jpg") for word in ("tower", "lawn", "dusk")]
    numbered = [photo(f"v/f{number}.jpg") for number in (10, 11, 9)]
    sequences = propose_sequences([*climb, *orbit, *found, *numbered])
    expected = [(True, "transition"), (True, "aerial"), (False, None), (True, None)]
    assert [(each.ordered, each.proposed_role) for each in sequences] == expected
    assert sequences[3].photos.tolist() == [15, 13, 14]


@pytest.mark.parametrize("way", ["face on, with poses", "around corners", "on corners"])
@pytest.mark.parametrize("seed", range(5))
def test_a_loop_of_500_frames_at_an_uneven_pace_is_labelled_in_ten_actions(tmp_path, way, seed):
    rng, project = np.random.default_rng(seed), listed_project(tmp_path, ground=500)
    pace = np.cumsum(1 + 0.7 * np.sin(np.linspace(0, 9, 500) + seed))
    path, degrees = ground_path(Camera.from_fov(640, 400, 50), 2000), 359.9 * pace / pace[-1]
    views = [
        replace(path[int(at * 2000 / 360)], name=each.name) for at, each in zip(degrees, project.photos, strict=True)
    ]
    truth = [("front",) if view.centre[1] < 0 else ("back",) for view in views]
    corners = [frame for frame in range(1, 500) if truth[frame] != truth[frame - 1]]
    if way == "face on, with poses":
        add_review(project, [], views=views)
        chosen = [0, np.searchsorted(degrees, 180 + rng.uniform(-2, 2)), 499]
    elif way == "around corners":
        chosen = [corner + side * rng.integers(3, 13) for corner in corners for side in (-1, 1)]
    else:
        chosen = [0, rng.integers(corners[0] + 9, corners[1] - 9), 499]
        for corner in corners:
            Labels(project).set_buckets([corner + rng.integers(-4, 5)], ["front", "back"])
    curation = Curation.open(tmp_path)
    for frame in chosen:
        curation.labels.set_buckets([frame], truth[frame])
    curation.accept_suggestions(curation.suggestions())
    right = np.mean([curation.labels.buckets_of(frame) == truth[frame] for frame in range(500)])
    assert len(curation.decisions.history) <= 10 and right >= 0.98


def test_matches_carry_labels_to_other_sequences_but_never_overrule_the_order(tmp_path):
    project = listed_project(tmp_path, a=20, b=20)
    add_review(project, sorted([(0, 18), *((index, index + 20) for index in range(20))]))
    curation = Curation.open(tmp_path)
    curation.labels.assign({0: ("front",), 19: ("back",)}, "Label")
    found = curation.suggestions()
    assert found.buckets == [("front",) if frame % 20 < 10 else ("back",) for frame in found.photos]
    assert len(found.photos) == 38 and found.confidence[found.photos >= 20].max() <= 0.7 < found.confidence.max()


def test_curating_loads_nothing_heavy():
    code = "import sys, scenewright.app.commands.review_actions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pycolmap", "torch", "numba", "cv2", "scipy"} & set(loaded)
