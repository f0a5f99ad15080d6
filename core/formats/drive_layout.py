"""Recognises the folders of drive logs without reading them."""

from pathlib import Path

RIG_FILES = ("drive.json", "drive.yaml", "drive.yml")
_DEPTHS = ("", "*/", "*/*/")  # a KITTI download unpacks to DATE/DRIVE


def find_drives(path: Path) -> list[Path]:
    """Rig files of the general form, and folders of KITTI drives: `path` itself, or what lies a little below it."""
    if not path.is_dir():
        return [path] if path.name.lower() in RIG_FILES and path.is_file() else []
    for depth in _DEPTHS:
        rigs = [file for file in path.glob(f"{depth}[Dd]rive.*") if file.name.lower() in RIG_FILES]
        kitti = {file.parent.parent for file in path.glob(f"{depth}image_0[0-3]/timestamps.txt")}
        if rigs or kitti:
            return sorted([*rigs, *kitti])
    return []
