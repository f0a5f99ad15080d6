"""What the dialog can write."""

from dataclasses import dataclass

from scenewright.core.formats.splats.suffixes import FORMAT_NAMES

_SPLAT_NOTES = {
    ".ply": "Exact and large. Every splat trainer and viewer reads it.",
    ".compressed.ply": "About a quarter of the PLY's size, for SuperSplat and PlayCanvas.",
    ".splat": "For simple web viewers. It has no view-dependent colour.",
    ".spz": "About an eighth of the PLY's size, for viewers that read SPZ version 4.",
    ".sog": "About a tenth of the PLY's size, for the web. It takes the longest to write.",
    ".4d.h5": "Compact, with motion, looks, sky and sound. Scenewright plays it.",
    ".lod.h5": "For very large scenes. Scenewright streams it, so it opens at once.",
}


@dataclass(frozen=True)
class Target:
    title: str
    note: str
    keyword: str
    """The argument of the export stage that takes its path."""
    ending: str
    """Of the suggested name."""
    text: bool = False

    @property
    def is_splats(self) -> bool:
        return self.keyword == "splats"


SPLAT_TARGETS = [
    Target(f"Splats: {name} ({suffix})", _SPLAT_NOTES[suffix], "splats", suffix)
    for suffix, name in FORMAT_NAMES.items()
]
SEQUENCE_TARGET = Target(
    "Splats: PLY sequence", "One file for each frame of a moving scene, for other viewers.", "splats", "/frame_%04d.ply"
)
CAMERA_TARGETS = [
    Target(
        "Data set to train on",
        "Undistorted photos, masks and poses, for gsplat, nerfstudio and instant-ngp.",
        "dataset",
        "-dataset",
    ),
    Target("COLMAP model, binary", "Cameras, poses and sparse points, for the original photos.", "colmap", "-colmap"),
    Target("COLMAP model, text", "Cameras, poses and sparse points, as readable text.", "colmap", "-colmap-text", True),
]
