"""The 4D file: splats once, with the scaffold that moves them, their looks, the sky and sound. See docs/playback.md."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.own_files import (
    opened,
    read_finite_record,
    read_looks,
    read_setting,
    write_compact_record,
    write_rounded,
    write_setting,
)
from scenewright.core.project.hdf5 import writing
from scenewright.core.scene.motion import BOUND_NODES, Motion
from scenewright.core.scene.sound import Sound
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import MAX_DEGREE, Splats, column_count

_FORMAT = "scenewright 4d"
_STEPS_PER_SPLAT = 16  # positions are this much finer than the small splats are wide
_SCALE_STEP, _TURN_STEP, _OPACITY_STEP, _COLOUR_STEP, _SHINE_STEP = 2.0**-4, 2.0**-7, 2.0**-3, 2.0**-6, 2.0**-6
_NODE_TURN_STEP, _SHARE_STEP = 2.0**-10, 2.0**-8
_SAMPLE_STEP = 2.0**-15
_LOWEST_RATE_HZ, _HIGHEST_RATE_HZ = 8_000, 384_000


def write_moving_file(path: Path, scene: SplatScene, sound: Sound | None = None) -> None:
    splats = Splats(scene.splats.table.copy())
    splats.quaternions[:] /= np.maximum(np.linalg.norm(splats.quaternions, axis=1, keepdims=True), 1e-30)
    small = np.quantile(splats.log_scales.max(axis=1), 0.05).clip(-30, 30)
    length_step = 2.0 ** math.floor(math.log2(math.exp(small) / _STEPS_PER_SPLAT))
    steps = np.repeat(
        np.array([length_step, _SCALE_STEP, _TURN_STEP, _OPACITY_STEP, _COLOUR_STEP, _SHINE_STEP], np.float32),
        [3, 3, 4, 1, 3, splats.table.shape[1] - column_count(0)],
    )
    with writing(path, sealed=False) as file:  # other programs may edit it
        write_setting(file, _FORMAT, scene)
        write_rounded(file, "splats", np.ascontiguousarray(splats.table.T), steps[:, None])
        if scene.motion:
            # Rounding their running sums keeps the weights summing to one.
            sums = np.rint(scene.motion.weights.cumsum(axis=1) / _SHARE_STEP) * _SHARE_STEP
            motion = replace(scene.motion, weights=np.diff(sums, axis=1, prepend=0).astype(np.float32))
            lengths = dict.fromkeys(("positions", "anchors"), length_step)
            write_compact_record(
                file.create_group("motion"), motion, lengths | {"rotations": _NODE_TURN_STEP, "presence": _SHARE_STEP}
            )
        if scene.looks:
            write_compact_record(file.create_group("looks"), scene.looks, {"features": _COLOUR_STEP / 8})
        if sound:
            write_compact_record(file.create_group("sound"), sound, {"samples": _SAMPLE_STEP})


def read_moving_file(path: Path) -> SplatScene:
    with opened(path, _FORMAT) as file:
        columns, count = file["splats"].shape
        check_count(count, path.stat().st_size)
        if columns not in map(column_count, range(MAX_DEGREE + 1)):
            raise ValueError(f"its splats have {columns} columns")
        scene = read_setting(file, Splats(np.ascontiguousarray(file["splats"][()].T, np.float32)))
        motion, looks = read_finite_record(file, "motion", Motion), read_looks(file, count)
        if motion and not _fits(motion, count):
            raise ValueError("its motion does not fit its splats")
        return replace(scene, motion=motion, looks=looks)


def read_moving_sound(path: Path) -> Sound | None:
    with opened(path, _FORMAT) as file:
        sound = read_finite_record(file, "sound", Sound)
        if sound and not (sound.samples.ndim == 1 and _LOWEST_RATE_HZ <= sound.rate_hz <= _HIGHEST_RATE_HZ):
            raise ValueError("its sound is not mono at a usual rate")
        return sound


def _fits(motion: Motion, count: int) -> bool:
    """The kernels check no bounds."""
    (nodes, life), bound = motion.presence.shape, (len(motion.moving), BOUND_NODES)
    shapes = [
        (motion.times_s, (len(motion.times_s),)),
        (motion.first_frames, (nodes,)),
        (motion.anchors, (nodes, 3)),
        (motion.positions, (nodes, life, 3)),
        (motion.rotations, (nodes, life, 4)),
        (motion.edges, (len(motion.edges), 2)),
        (motion.moving, bound[:1]),
        (motion.bindings, bound),
        (motion.weights, bound),
    ]
    return (
        all(values.shape == shape and values.dtype.isnative and values.itemsize >= 4 for values, shape in shapes)
        and life > 0
        and all((np.diff(rising) > 0).all() for rising in (motion.times_s, motion.moving))
        and _index(motion.first_frames, len(motion.times_s) - life + 1)
        and _index(motion.edges, nodes)
        and _index(motion.bindings, nodes)
        and _index(motion.moving, count)
    )


def _index(values: Array, count: int) -> bool:
    return values.dtype.kind == "i" and bool(((values >= 0) & (values < count)).all())
