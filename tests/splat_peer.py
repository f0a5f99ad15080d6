"""`@playcanvas/splat-transform` as an independent reader, and a way to compare splats that are in any order."""

import os
import shutil
import subprocess

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.formats.splats.files import read_splats
from scenewright.core.geometry.poses import unit
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.framing import overview

PEER = os.environ.get("SPLAT_TRANSFORM") or shutil.which("splat-transform")
NO_PEER = "needs splat-transform on the PATH or in SPLAT_TRANSFORM: npm install -g @playcanvas/splat-transform"


def peer_convert(source, out, *options):
    source = source / "meta.json" if source.is_dir() else source
    subprocess.run([PEER, "-q", "-w", source, *options, out], check=True, capture_output=True)
    return out


def peer_read(source, scratch, *options):
    return read_splats(peer_convert(source, scratch / "peer.ply", *options)).splats


def differences(ours, theirs, reordered=False):
    """The largest difference in each attribute. Rotations differ in degrees, and opacities from 0 to 1."""
    assert len(ours) == len(theirs)
    if reordered:
        theirs = type(theirs)(theirs.table[KDTree(theirs.positions).query(ours.positions)[1]])
    first, second = (unit(splats.quaternions.astype(float)) for splats in (ours, theirs))
    shared = min(ours.harmonics.shape[1], theirs.harmonics.shape[1])
    gaps = {
        "position": ours.positions - theirs.positions,
        "log_scale": ours.log_scales - theirs.log_scales,
        "rotation": np.degrees(2 * np.arccos(np.abs((first * second).sum(axis=1)).clip(0, 1))),
        "opacity": (np.tanh(ours.logit_opacities / 2) - np.tanh(theirs.logit_opacities / 2)) / 2,
        "colour": ours.harmonics[:, 0] - theirs.harmonics[:, 0],
        "harmonics": ours.harmonics[:, 1:shared] - theirs.harmonics[:, 1:shared],
    }
    return {name: float(np.abs(gap).max(initial=0)) for name, gap in gaps.items()}


def first_look(scene):
    """What opening the file shows."""
    view = overview(scene.splats.positions, scene.up, Camera.from_fov(480, 480, 50))
    return Renderer(scene.splats, False).render(view).rgb / 255
