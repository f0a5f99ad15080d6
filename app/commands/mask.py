"""mask: import, propose and carry masks."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.help import misused
from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError
from scenewright.core.scene.masks import MaskKind


class Action(StrEnum):
    LIST = "list"
    IMPORT = "import"
    PROPOSE = "propose"
    GROW = "grow"
    CARRY = "carry"
    CLEAR = "clear"
    USE = "use"


def mask(
    project: ProjectPath,
    action: Annotated[Action, Argument(metavar="[ACTION]", case_sensitive=False, show_default=False)] = Action.LIST,
    kind: Annotated[MaskKind | None, Argument(metavar="[KIND]", case_sensitive=False)] = None,
    words: Annotated[list[str] | None, Argument(metavar="[WORD]...")] = None,
    invert: Annotated[bool, Option("--invert", help="import: white is masked, not black.")] = False,
    prompt: Annotated[list[str] | None, Option(metavar="TEXT", help="propose: segment what this names.")] = None,
    model: Annotated[str, Option(metavar="NAME", help="propose: a CLIPSeg model's hub name or folder.")] = "",
    features: Annotated[bool | None, Option("--features/--no-features", help="use: leave out of features.")] = None,
    training: Annotated[bool | None, Option("--training/--no-training", help="use: leave out of training.")] = None,
    as_json: AsJson = False,
) -> None:
    """Mask moving things, the operator, the sky or the ground. KIND is moving, operator, sky or ground.

    \b
    list                            how many masks there are (the default)
    import KIND SOURCE [GLOB]...    a folder of masks, or one picture for all
    propose KIND [GLOB]...          from geometry, colour and motion, or from --prompt
    grow KIND PHOTO                 spread a few strokes over the thing they lie on
    carry KIND PHOTO                along the photo's sequence, both ways
    clear KIND [GLOB]...
    use KIND                        with --[no-]features and --[no-]training
    """
    from scenewright.core.stages import masks
    from scenewright.core.stages.mask_import import import_masks

    given = {
        Action.IMPORT: invert,
        Action.PROPOSE: bool(prompt or model),
        Action.USE: (features, training) != (None, None),
    }
    if stray := [owner for owner, is_given in given.items() if is_given and owner is not action]:
        raise InputError(f"an option of `{stray[0]}` was given to `{action}`; see `scenewright mask --help`")
    match action, kind, words or []:
        case Action.LIST, _, []:
            run(lambda _: masks.mask_summary(project), as_json)
        case Action.IMPORT, MaskKind() as of, [source, *globs]:
            run(lambda to: import_masks(project, of, Path(source), globs, invert=invert, reporter=to), as_json)
        case Action.PROPOSE, MaskKind() as of, globs:
            texts = prompt or ()
            run(lambda to: masks.propose_masks(project, of, globs, prompts=texts, model=model, reporter=to), as_json)
        case Action.GROW, MaskKind() as of, [photo]:
            run(lambda to: masks.grow_mask(project, of, photo, reporter=to), as_json)
        case Action.CARRY, MaskKind() as of, [photo]:
            run(lambda to: masks.carry_masks(project, of, photo, reporter=to), as_json)
        case Action.CLEAR, MaskKind() as of, globs:
            run(lambda _: masks.clear_masks(project, of, globs), as_json)
        case Action.USE, MaskKind() as of, []:
            if not given[action]:
                raise InputError("use: say which, with --features, --no-features, --training or --no-training")
            run(lambda _: masks.use_masks(project, of, features=features, training=training), as_json)
        case _:
            raise misused(mask, action)
