"""Gathers a project's matches and the decisions about them, matching only what is not stored yet."""

from dataclasses import replace
from itertools import compress

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.curation import Curation
from scenewright.core.doppelgangers.priors import Hints
from scenewright.core.graph.anchoring import with_tie_points
from scenewright.core.graph.policy import PairPolicy
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project import curation_topics as topics
from scenewright.core.project.curation_topics import Verdict, by_pair
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_match_graph
from scenewright.core.project.slots import key_of
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.stages.foreign_matches import imported_match_graph
from scenewright.core.stages.learned_matches import add_learned_matches
from scenewright.core.stages.publish import MATCHING_KEY
from scenewright.core.stages.sequences import pair_policy
from scenewright.core.stages.setup import setup_of

_NO_EFFECT_ON_MATCHES = {topics.VERDICTS.name, topics.EXCLUDED.name, topics.SCORES.name}


def matching_key(project: Project, options: CalibrationOptions) -> str:
    decisions, foreign = project.decisions, project.foreign.receipt()
    names = (name for name in decisions.topic_names() if name.startswith("calibration/"))
    relevant = {name: decisions.in_force(name) for name in names if name not in _NO_EFFECT_ON_MATCHES}
    return key_of(project.photos_key, replace(options, auto_reject=True), relevant, foreign and foreign.folder)


def gather_curation(project: Project, options: CalibrationOptions, reporter: Reporter) -> Curation:
    ids, decisions, policy = [photo.id for photo in project.photos], project.decisions, pair_policy(project, options)
    verdicts, ties = by_pair(decisions.of(topics.VERDICTS), ids), _ties(project, reporter)
    accepted = frozenset(pair for pair, verdict in verdicts.items() if verdict is Verdict.ACCEPT)
    setup, graph = setup_of(project), _stored_graph(project, options)
    if graph is None or not accepted <= graph.matches.keys():
        graph = with_tie_points(_matched(project, options, policy, reporter), ties)

    pairs = list(graph.matches)
    table = np.array(pairs, np.int64).reshape(-1, 2)
    excluded = np.array([decisions.of(topics.EXCLUDED).get(photo_id, False) for photo_id in ids])
    against_rules = set(compress(pairs, ~(policy.allows(table) | options.all_pairs)))
    asked_for = accepted.union(ties, by_pair(decisions.of(topics.PAIR_MATCHERS), ids))
    ruled_out = frozenset(against_rules - asked_for).union(
        compress(pairs, excluded[table[:, 0]] | excluded[table[:, 1]])
    )
    hints = Hints(
        policy.runs,
        labelled=frozenset(compress(pairs, policy.trusts(table))),
        accepted=accepted,
        rejected=frozenset(verdicts) - accepted,
        scores=by_pair(decisions.of(topics.SCORES), ids),
    )
    again = frozenset(index for index, photo_id in enumerate(ids) if photo_id in decisions.of(topics.REREGISTER))
    return Curation(project.photos, graph, hints, ruled_out, ties, again, setup)


def _stored_graph(project: Project, options: CalibrationOptions) -> MatchGraph | None:
    if (calibration := project.calibration()) and (stored := calibration[1] / MATCHING_KEY).exists():
        return read_match_graph(calibration[1]) if stored.read_text() == matching_key(project, options) else None
    return None


def _matched(project: Project, options: CalibrationOptions, policy: PairPolicy, reporter: Reporter) -> MatchGraph:
    graph = imported_match_graph(project)
    if graph and (unknown := sum(not len(keypoints.pixels) for keypoints in graph.keypoints)):
        reporter.notice(f"The imported database has no keypoints for {unknown:,} of the photos, so they get no pose.")
    if graph is None:
        from scenewright.core.stages.match import build_match_graph

        graph = build_match_graph(project, options, policy, reporter)
    add_learned_matches(project, graph, options, policy, reporter)
    return graph


def _ties(project: Project, reporter: Reporter) -> dict[Pair, Array]:
    photos, decided, ties = project.photos, project.decisions.of(topics.TIE_POINTS), {}
    for a, b in by_pair(decided, [photo.id for photo in photos]):
        points = topics.tie_points_between(decided, photos[a].id, photos[b].id)
        if len(points) >= topics.MIN_TIE_POINTS:
            ties[a, b] = np.array(points)
        else:
            count = f"{len(points)} tie points, and need {topics.MIN_TIE_POINTS}"
            reporter.notice(f"{photos[a].name} and {photos[b].name} have {count} before they are used.")
    return ties
