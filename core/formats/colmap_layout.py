"""Recognises the folders of COLMAP and NeRF data sets without loading COLMAP."""

from pathlib import Path

from scenewright.core.errors import InputError

DATABASE_SUFFIX = ".db"
MODEL_PARTS = ("cameras", "images", "points3D", "rigs", "frames")
TRANSFORMS, _TRAINING_SPLIT = "transforms.json", "transforms_train.json"
_SCHEMA_BYTES = 1 << 18


def is_model(folder: Path) -> bool:
    parts = MODEL_PARTS[:3]  # rigs and frames came later
    return any(all((folder / f"{part}{suffix}").is_file() for part in parts) for suffix in (".bin", ".txt"))


def find_models(folder: Path) -> list[Path]:
    """The model that `folder` is, its numbered sub-models, those under its `sparse` folder, or its transforms.json."""
    for parent in folder, folder / "sparse", folder / "colmap" / "sparse":
        if is_model(parent):
            return [parent]
        children = parent.glob("*" if parent.name == "sparse" else "[0-9]*")
        if models := sorted(filter(is_model, children)):
            return models
    return [folder / name for name in (TRANSFORMS, _TRAINING_SPLIT) if (folder / name).is_file()][:1]


def is_transforms(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.is_file()


def other_splits(transforms: Path) -> list[Path]:
    splits = (transforms.with_name(f"transforms_{split}.json") for split in ("val", "test"))
    return [split for split in splits if split.is_file()] if transforms.name == _TRAINING_SPLIT else []


def data_set_root(model: Path) -> Path | None:
    """The folder that holds the model's `sparse` folder, if it is laid out so."""
    root = next((folder.parent for folder in (model, model.parent) if folder.name == "sparse"), None)
    return root.parent if root and root.name == "colmap" else root


def find_database(folder: Path) -> Path | None:
    for parent in folder, folder / "colmap":
        if (usual := parent / "database.db").is_file():
            return usual
        found = sorted(filter(_is_database, parent.glob(f"*{DATABASE_SUFFIX}")))
        if len(found) > 1:
            raise InputError(f"{parent}: holds several databases ({found[0].name}, {found[1].name}); name one")
        if found:
            return found[0]
    return None


def _is_database(path: Path) -> bool:
    """Photo folders hold other programs' .db files too."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return b"prior_focal_length" in stream.read(_SCHEMA_BYTES)


def photo_folders(model: Path) -> list[Path]:
    """Where a model's photos may be, nearest first."""
    parents = [model, *model.parents[:3]]
    return [folder for parent in parents for folder in (parent / "images", parent) if folder.is_dir()]
