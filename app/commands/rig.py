"""rig: known intrinsics and rigs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError


class Action(StrEnum):
    LIST = "list"
    INTRINSICS = "intrinsics"
    IMPORT = "import"
    DEFINE = "define"
    LOCK = "lock"
    UNLOCK = "unlock"
    REMOVE = "remove"


_OPTIONS = {
    Action.INTRINSICS: {"--photos", "--device", "--camera", "--lock", "--fisheye or --pinhole", "--name"},
    Action.IMPORT: {"--sensor", "--lock", "--name"},
    Action.DEFINE: {"--sensor", "--baseline"},
}


def rig(
    project: ProjectPath,
    action: Annotated[Action, Argument(metavar="[ACTION]", case_sensitive=False, show_default=False)] = Action.LIST,
    subject: Annotated[str, Argument(metavar="[FILE|NAME]", show_default=False)] = "",
    photos: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Whose intrinsics they are.  [default: all]")
    ] = None,
    device: Annotated[str, Option(metavar="TEXT", help="Or part of their make, model or serial number.")] = "",
    camera: Annotated[str, Option(metavar="NAME", help="Which of the file's cameras, such as cam1.")] = "",
    lock: Annotated[bool, Option("--lock", help="Keep the imported intrinsics exactly.")] = False,
    fisheye: Annotated[bool | None, Option("--fisheye/--pinhole", help="If the file does not say which.")] = None,
    sensor: Annotated[
        list[str] | None, Option(metavar="FOLDER", help="Each camera's folder or prefix, in order.")
    ] = None,
    baseline: Annotated[float | None, Option(metavar="METRES", help="Between the first two sensors.")] = None,
    name: Annotated[str, Option(help="For what is imported.  [default: the file's]")] = "",
    as_json: AsJson = False,
) -> None:
    """Import and lock intrinsics; define or import a rig. `calibrate` then uses them.

    \b
    list                 what there is, and which photos it applies to (the default)
    intrinsics FILE      from OpenCV (YAML, XML, JSON), ROS or Kalibr
    import FILE          a rig from COLMAP's rig configuration or a Kalibr camchain
    define NAME          a rig whose poses are to be solved, with two or more --sensor
    lock NAME            hold intrinsics, or a rig's known poses
    unlock NAME          let calibration solve them
    remove NAME
    """
    from scenewright.core.stages.rigs import Rigs

    given = {"--photos": photos, "--device": device, "--camera": camera, "--lock": lock, "--sensor": sensor}
    given |= {"--fisheye or --pinhole": fisheye is not None, "--baseline": baseline is not None, "--name": name}
    if stray := [option for option, value in given.items() if value and option not in _OPTIONS.get(action, ())]:
        raise InputError(f"`rig {action}` does not take {stray[0]}")
    if not subject and action is not Action.LIST:
        raise InputError(f"`rig {action}` needs a {'file' if action in (Action.INTRINSICS, Action.IMPORT) else 'name'}")
    rigs = Rigs.open(project)
    match action:
        case Action.INTRINSICS:
            rigs.import_intrinsics(
                Path(subject), photos or (), device=device, camera=camera, lock=lock, fisheye=fisheye, name=name
            )
        case Action.IMPORT:
            rigs.import_rig(Path(subject), sensor or (), lock=lock, name=name)
        case Action.DEFINE:
            rigs.define_rig(subject, sensor or (), baseline)
        case Action.LOCK | Action.UNLOCK:
            rigs.lock(subject, action is Action.LOCK)
        case Action.REMOVE:
            rigs.remove(subject)
    run(lambda _: rigs.listing(), as_json)
