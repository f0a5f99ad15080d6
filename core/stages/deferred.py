"""Names a stage without importing it, so the window can start a job without loading the job's libraries."""

from functools import partial
from pkgutil import resolve_name
from typing import Any

from scenewright.core.stages.worker import Job


def deferred(stage: str, *arguments: Any, **keywords: Any) -> Job:
    """`stage` is `module:function` within this package."""
    return partial(_run, stage, *arguments, **keywords)


def _run(stage: str, *arguments: Any, **keywords: Any) -> object:
    return resolve_name(f"{__package__}.{stage}")(*arguments, **keywords)
