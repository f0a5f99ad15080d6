"""PlayCanvas's compressed PLY: 16 bytes a splat, as shares of the ranges of its chunk of 256."""

from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.atomic import replacing
from scenewright.core.formats.ply_container import columns, record_type, write_header
from scenewright.core.formats.splats import packing
from scenewright.core.formats.splats.ply_names import degree_in, rest_names, rest_names_by_coefficient
from scenewright.core.formats.splats.recorded_up import up_comments
from scenewright.core.geometry.ordering import morton_order
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import HARMONICS, Splats, column_count

_CHUNK = 256
_WORDS = ["packed_position", "packed_rotation", "packed_scale", "packed_color"]
_POSITION_RANGE, _SCALE_RANGE, _COLOUR_RANGE = (
    [f"{end}_{prefix}{axis}" for end in ("min", "max") for axis in axes]
    for prefix, axes in (("", "xyz"), ("scale_", "xyz"), ("", "rgb"))
)
_VECTOR_BITS, _ROTATION_BITS, _COLOUR_BITS = (11, 10, 11), (2, 10, 10, 10), (8, 8, 8, 8)
_MAX_LOG_SCALE = 20
_HARMONIC_OF_BYTE = np.array([-4, *(np.arange(1, 255) + 0.5) / 32 - 4, 4], np.float32)


def decompress(elements: dict[str, Array]) -> Splats:
    positions, rotations, scales, colours = columns(elements["vertex"], _WORDS, np.uint32).T
    count, chunks, rest = len(positions), elements.get("chunk", np.zeros(0)), elements.get("sh")
    if len(chunks) * _CHUNK < count or (rest is not None and len(rest) != count):
        raise ValueError(f"its chunks or harmonics do not match its {count:,} vertices")

    def within(names: list[str], shares: Array) -> Array:
        ranges = columns(chunks[: -(-count // _CHUNK)], names).repeat(_CHUNK, axis=0)[:count]
        values: Array = ranges[:, :3] * (1 - shares) + ranges[:, 3:] * shares
        return values

    degree = 0 if rest is None else degree_in(rest)
    splats = Splats(np.empty((count, column_count(degree)), np.float32))
    steps = packing.largest_values(_VECTOR_BITS)
    splats.positions[:] = within(_POSITION_RANGE, packing.unpack_bits(positions, _VECTOR_BITS) / steps)
    splats.log_scales[:] = within(_SCALE_RANGE, packing.unpack_bits(scales, _VECTOR_BITS) / steps)
    fields = packing.unpack_bits(rotations, _ROTATION_BITS)
    splats.quaternions[:] = packing.restore_largest(fields[:, 0], fields[:, 1:] / 511.5 - 1)
    rgba = packing.unpack_bits(colours, _COLOUR_BITS)
    splats.logit_opacities[:] = packing.LOGIT_OF_BYTE[rgba[:, 3]]
    rgb = rgba[:, :3] / 255
    has_range = _COLOUR_RANGE[0] in (chunks.dtype.names or ())  # early files have none
    splats.harmonics[:, 0] = packing.constant_terms_of(within(_COLOUR_RANGE, rgb) if has_range else rgb)
    if rest is not None and degree:
        splats.table[:, HARMONICS + 3 :] = _HARMONIC_OF_BYTE[columns(rest, rest_names_by_coefficient(degree), np.uint8)]
    return splats


def write_compressed_ply(path: Path, scene: SplatScene) -> None:
    splats = Splats(scene.splats.table.take(morton_order(scene.splats.positions), axis=0))
    position_ranges, positions = _quantised(splats.positions, _VECTOR_BITS)
    scale_ranges, scales = _quantised(splats.log_scales.clip(-_MAX_LOG_SCALE, _MAX_LOG_SCALE), _VECTOR_BITS)
    colour_ranges, colours = _quantised(packing.colours_of(splats.harmonics[:, 0]), _COLOUR_BITS[:3])
    largest, others = packing.drop_largest(packing.unit_quaternions(splats.quaternions))
    words = [
        packing.pack_bits(positions, _VECTOR_BITS),
        packing.pack_bits(np.column_stack([largest, np.rint((others + 1) * 511.5)]), _ROTATION_BITS),
        packing.pack_bits(scales, _VECTOR_BITS),
        packing.pack_bits(np.column_stack([colours, packing.opacity_bytes(splats.logit_opacities)]), _COLOUR_BITS),
    ]
    tables = {
        "chunk": (
            _POSITION_RANGE + _SCALE_RANGE + _COLOUR_RANGE,
            np.hstack([position_ranges, scale_ranges, colour_ranges]),
        ),
        "vertex": (_WORDS, np.column_stack(words)),
    }
    if splats.degree:
        rest = packing.to_bytes(splats.harmonics[:, 1:] * 32 + 127.5)
        tables["sh"] = rest_names(splats.degree), rest.transpose(0, 2, 1)
    elements = {name: (len(rows), record_type(names, rows.dtype.str)) for name, (names, rows) in tables.items()}
    with replacing(path) as stream:
        write_header(stream, elements, up_comments(scene.up))
        stream.writelines(rows.tobytes() for _, rows in tables.values())


def _quantised(values: Array, widths: tuple[int, ...]) -> tuple[Array, Array]:
    """The range (low, high) of each chunk, and each value as whole steps within it."""
    starts = np.arange(0, len(values), _CHUNK)
    ends = [extreme.reduceat(values, starts) for extreme in (np.minimum, np.maximum)]
    low, high = (end.repeat(_CHUNK, axis=0)[: len(values)] for end in ends)
    return np.hstack(ends), np.rint(packing.shares_of(values, low, high) * packing.largest_values(widths))
