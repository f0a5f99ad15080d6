"""Opening and editing a project of 40,000 photos and a million pairs."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from scenewright.core.graph.rules import PairRules
from scenewright.core.graph.sequences import Role
from scenewright.core.stages.review import Curation, Verdict
from tests.curated import add_review, listed_project

PHOTOS, SEQUENCES = 40_000, 40


def measure(folder):
    first = np.repeat(np.arange(PHOTOS), 26)
    steps = np.tile(np.arange(1, 27), PHOTOS)
    second = np.where(steps <= 20, first + steps, np.random.default_rng(0).integers(0, PHOTOS, len(first))) % PHOTOS
    pairs = np.unique(np.sort(np.column_stack([first, second])[first != second], axis=1), axis=0)
    add_review(listed_project(folder, **{f"s{each:02d}": PHOTOS // SEQUENCES for each in range(SEQUENCES)}), pairs)

    began = time.perf_counter()
    curation = Curation.open(folder)
    curation.figures()
    labels, results = curation.labels, {"pairs": len(pairs), "open_s": round(time.perf_counter() - began, 2)}
    edits = {
        "bucket all": lambda: labels.assign({n: (("front", "back")[n // 500 % 2],) for n in range(PHOTOS)}, "Label"),
        "bucket 500": lambda: labels.set_buckets(range(500), ["back"]),
        "role": lambda: labels.set_role(labels.sequences[:30], Role.GROUND),
        "split": lambda: labels.split(1500),
        "rules": lambda: labels.set_rules(PairRules(window=5)),
        "reject 200": lambda: curation.judge_pairs(pairs[:200].tolist(), Verdict.REJECT),
        "exclude": lambda: curation.exclude([7]),
        "undo": curation.decisions.undo,
    }
    for name, edit in edits.items():
        began, cpu_began = time.perf_counter(), time.process_time()
        edit()
        curation.figures()
        wall_s, cpu_s = time.perf_counter() - began, time.process_time() - cpu_began
        results[name] = {"wall_ms": round(1000 * wall_s), "cpu_ms": round(1000 * cpu_s)}
    labels.set_buckets(set(range(PHOTOS)) - set(range(0, PHOTOS, 1500)), [])
    began = time.perf_counter()
    curation.suggestions()
    results["first_suggestions_s"] = round(time.perf_counter() - began, 2)
    return results | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def run():
    with tempfile.TemporaryDirectory() as scratch:
        return measure(Path(scratch))
