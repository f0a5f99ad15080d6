"""Names within a project folder."""

from pathlib import Path

from platformdirs import user_data_path

FORMAT_VERSION = 1
MANIFEST = "scenewright.json"
DECISIONS = "decisions.jsonl"
MASK_PICTURES = "masks"
LOCK = ".lock"
RESULTS = "results"
SPARE = ".spare"
"""Holds a second copy of the manifest and of the decisions."""
VISIBLE = "[!.]*"
"""A pattern that passes over what systems add, such as the `._name` that macOS puts beside each file on a share."""
IMPORTED_RESULTS = ("imported", "foreign", "drives", "media")
"""Kinds of result that only an import can make again."""


def is_project(path: Path) -> bool:
    return (path / MANIFEST).is_file() or ((path / SPARE / MANIFEST).is_file() and not is_emptied(path))


def is_emptied(path: Path) -> bool:
    """Whoever deletes all that they can see of a project does not want it back from its hidden spare copies."""
    return not any(path.glob(VISIBLE))


def result_kind(path: Path) -> str:
    """The folder under `results` that a file is in, without its key. Rounds of repair are a kind of their own."""
    inside = path.as_posix().rpartition(f"{RESULTS}/")[2].split("/")
    return "rounds" if inside[2:3] == ["rounds"] else inside[0].partition("-")[0]


def default_demo_folder() -> Path:
    return user_data_path("scenewright") / "demo"
