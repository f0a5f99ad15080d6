"""Names within a project folder."""

from pathlib import Path

FORMAT_VERSION = 1
MANIFEST = "scenewright.json"
DECISIONS = "decisions.jsonl"
LOCK = ".lock"
RESULTS = "results"
LOG = "worker.log"


def is_project(path: Path) -> bool:
    return (path / MANIFEST).is_file()
