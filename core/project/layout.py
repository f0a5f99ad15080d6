"""Names within a project folder."""

from pathlib import Path

from platformdirs import user_data_path

FORMAT_VERSION = 1
MANIFEST = "scenewright.json"
DECISIONS = "decisions.jsonl"
LOCK = ".lock"
RESULTS = "results"


def is_project(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def default_demo_folder() -> Path:
    return user_data_path("scenewright") / "demo"


def demo_project(folder: Path) -> Path:
    return folder / "campus"
