"""Recognises COLMAP's folders without loading COLMAP."""

from pathlib import Path


def is_model(folder: Path) -> bool:
    parts = ("cameras", "images", "points3D")
    return any(all((folder / f"{part}{suffix}").is_file() for part in parts) for suffix in (".bin", ".txt"))


def find_models(folder: Path) -> list[Path]:
    """The model that `folder` is, or those under its `sparse` folder."""
    for parent in folder, folder / "sparse", folder / "colmap" / "sparse":
        if is_model(parent):
            return [parent]
        if parent.name == "sparse" and parent.is_dir() and (models := sorted(filter(is_model, parent.iterdir()))):
            return models
    return []


def photo_folders(model: Path) -> list[Path]:
    """Where a model's photos may be, nearest first."""
    parents = [model, *model.parents[:3]]
    return [folder for parent in parents for folder in (parent / "images", parent) if folder.is_dir()]
