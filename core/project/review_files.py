"""A calibration's review, its matches and the poses that it replaced, as HDF5 in the calibration's folder."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import TypeAdapter

from scenewright.core.arrays import Array
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.integrity import require_listed
from scenewright.core.project.scene_files import read_calibration
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.review import Claim, PairTable, Review

PREVIOUS = "previous"
"""The subfolder for the calibration before the last edit."""
_REVIEW, _MATCHES = "review.h5", "matches.h5"
_CLAIMS = TypeAdapter(list[Claim])


def write_review(folder: Path, review: Review, graph: MatchGraph) -> None:
    """`graph` holds the matches of every pair in the review. The review goes last, so it is never there alone."""
    matches = [graph.matches[a, b] for a, b in review.pairs.photos.tolist()]
    with writing(folder / _MATCHES) as file:
        file["pairs"] = review.pairs.photos
        file["fundamental"] = np.array([each.fundamental for each in matches]).reshape(-1, 3, 3)
        _write_rows(file, "pixels", [each.pixels for each in graph.keypoints], np.zeros((0, 2), np.float32))
        _write_rows(file, "colours", [each.colours for each in graph.keypoints], np.zeros((0, 3), np.uint8))
        _write_rows(file, "indices", [each.indices for each in matches], np.zeros((0, 2), np.uint16))
        _write_rows(file, "is_inlier", [each.is_inlier for each in matches], np.zeros(0, bool))
    with writing(folder / _REVIEW) as file:
        file.create_dataset("photo_ids", data=review.photo_ids, dtype=h5py.string_dtype())
        file.create_group("pairs").update(vars(review.pairs))
        file["claims"] = _CLAIMS.dump_json(review.claims)


def remove_review(folder: Path) -> None:
    (folder / _REVIEW).unlink(missing_ok=True)


def read_review(folder: Path) -> Review | None:
    """None for poses that came without matches."""
    if not (folder / _REVIEW).exists():
        require_listed(folder)
        return None
    with reading(folder / _REVIEW) as file:
        pairs = PairTable(**{name: column[()] for name, column in file["pairs"].items()})
        return Review(file["photo_ids"].asstr()[()].tolist(), pairs, _CLAIMS.validate_json(file["claims"][()]))


def read_pair(folder: Path, row: int) -> tuple[Keypoints, Keypoints, Matches]:
    """The keypoints and matches of one row of the review's pairs. It reads nothing else, so it is quick."""
    with reading(folder / _MATCHES) as file:
        first, second = (
            Keypoints(_read_row(file, "pixels", photo), _read_row(file, "colours", photo))
            for photo in file["pairs"][row]
        )
        matches = Matches(_read_row(file, "indices", row), _read_row(file, "is_inlier", row), file["fundamental"][row])
        return first, second, matches


def read_match_graph(folder: Path) -> MatchGraph:
    with reading(folder / _MATCHES) as file:
        keypoints = list(map(Keypoints, _read_rows(file, "pixels"), _read_rows(file, "colours")))
        matches = map(Matches, _read_rows(file, "indices"), _read_rows(file, "is_inlier"), file["fundamental"][()])
        pairs: list[Pair] = [(a, b) for a, b in file["pairs"][()].tolist()]
        return MatchGraph(keypoints, dict(zip(pairs, matches, strict=True)))


def read_previous_calibration(folder: Path) -> Calibration | None:
    """The poses that this calibration replaced, if it replaced any."""
    return read_calibration(folder / PREVIOUS) if (folder / PREVIOUS).is_dir() else None


def _write_rows(file: Any, name: str, rows: list[Array], empty: Array) -> None:
    file[f"values/{name}"] = np.concatenate([empty, *rows])
    file[f"starts/{name}"] = np.cumsum([0, *map(len, rows)])


def _read_row(file: Any, name: str, row: int) -> Array:
    values: Array = file["values"][name][slice(*file["starts"][name][row : row + 2])]
    return values


def _read_rows(file: Any, name: str) -> list[Array]:
    values = file["values"][name][()]
    return [values[start:end] for start, end in pairwise(file["starts"][name][()].tolist())]
