"""review: list suspects, and make, merge and export curation decisions."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.help import misused
from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run


class Side(StrEnum):
    MINE = "mine"
    THEIRS = "theirs"


def review(
    project: ProjectPath,
    words: Annotated[list[str] | None, Argument(metavar="[ACTION]...", help="One of the actions above.")] = None,
    note: Annotated[str, Option(help="Kept with the decision.")] = "",
    limit: Annotated[int, Option(min=1, help="How many suspects, suggestions or edits to list.")] = 20,
    prefer: Annotated[Side | None, Option(help="Settle a merge's conflicts this way.")] = None,
    as_json: AsJson = False,
) -> None:
    """List suspect matches; apply or export decisions. `calibrate` then solves again.

    \b
    suspects                        the queue of claims (the default)
    accept|reject|withdraw CLAIM... by number in the queue, or one pair: PHOTO PHOTO
    exclude|include GLOB...         leave photos out of the model, or take them back
    explain PHOTO PHOTO             the rule, evidence and verdict on a pair
    sequences                       sequences, buckets, allowed pairs and breaks
    role ROLE GLOB...               ground, transition, aerial or none
    ordered|unordered GLOB...       whether these photos' sequences have an order
    split PHOTO                     start a new sequence there
    join PHOTO PHOTO...             join these photos' sequences
    bucket NAME[+NAME] GLOB...      put photos in buckets, or in none
    suggest [MIN_CONFIDENCE]        list suggested buckets, or accept those this sure
    rules [NAME=VALUE]...           show or change the pair rules
    undo|redo|history
    apply FILE                      a table of verdicts, buckets or scores, or a .jsonl
    merge PROJECT_OR_FILE           another person's decisions
    export DIR                      a curated COLMAP database, pair list and decisions
    """
    from scenewright.app.commands.review_actions import Request, is_well_formed, opened_for, perform

    action, *arguments = words or ["suspects"]
    if not is_well_formed(action := action.lower(), arguments):
        raise misused(review, action)
    run(
        lambda reporter: perform(
            Request(opened_for(action, project, reporter), action, arguments, note, limit, prefer)
        ),
        as_json,
    )
