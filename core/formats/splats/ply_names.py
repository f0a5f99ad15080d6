"""How both kinds of splat PLY name the higher harmonics: all of red's first, then green's, then blue's."""

from scenewright.core.arrays import Array
from scenewright.core.scene.splats import MAX_DEGREE


def rest_names(degree: int) -> list[str]:
    return [f"f_rest_{index}" for index in range(3 * ((degree + 1) ** 2 - 1))]


def rest_names_by_coefficient(degree: int) -> list[str]:
    """In the order of the columns of `Splats`."""
    names = rest_names(degree)
    return [name for index in range(len(names) // 3) for name in names[index :: len(names) // 3]]


def degree_in(records: Array) -> int:
    count = sum(name.startswith("f_rest_") for name in records.dtype.names or ())
    for degree in range(MAX_DEGREE + 1):
        if len(rest_names(degree)) == count:
            return degree
    raise ValueError(f"{count} f_rest properties fit no spherical-harmonic degree from 0 to {MAX_DEGREE}")
