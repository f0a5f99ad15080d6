"""The tracks of a project's moving scene, and the first scene that was made from them. The window may import this."""

from collections.abc import Callable
from pathlib import Path

from scenewright.core.dynamic.sketch import Guides, Sketch
from scenewright.core.project.hdf5 import read_record, reading, write_record, writing
from scenewright.core.project.project import Project
from scenewright.core.project.slots import Slot
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.splats import Splats
from scenewright.core.scene.tracks import Tracks

_FILE = "tracks.h5"


def load_tracks(project: Project | Path | str) -> Tracks | None:
    """Those of the last training with `dynamic`."""
    slot = _slot(project if isinstance(project, Project) else Project.open(Path(project)))
    if not (receipt := slot.receipt()):
        return None
    with reading(slot.path_of(receipt) / _FILE) as file:
        return read_record(file["tracks"], Tracks)


def kept_sketch(project: Project, inputs: str, compute: Callable[[], Sketch]) -> Sketch:
    """The one that is stored, if it was made from the same inputs."""
    slot = _slot(project)
    if (receipt := slot.receipt()) and receipt.inputs == inputs:
        with reading(slot.path_of(receipt) / _FILE) as file:
            return Sketch(
                read_record(file["splats"], Splats),
                read_record(file["motion"], Motion),
                read_record(file["tracks"], Tracks),
                read_record(file["guides"], Guides),
            )
    sketch = compute()
    with slot.publishing(inputs, None, None) as folder, writing(folder / _FILE) as file:
        for name, record in vars(sketch).items():
            write_record(file.create_group(name), record)
    return sketch


def _slot(project: Project) -> Slot:
    return Slot(project.results / "tracks")
