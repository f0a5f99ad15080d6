"""report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter


def report(
    project: Annotated[Path, Argument(metavar="PROJECT", help="A project, a COLMAP model or a COLMAP project.")],
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write it as .html or .json.")] = None,
    against: Annotated[Path | None, Option(metavar="COLMAP_MODEL", help="Compare with this calibration.")] = None,
    limit: Annotated[list[str] | None, Option(metavar="CHECK=VALUE", help="Set a limit, as in error=0.5.")] = None,
    model: Annotated[int, Option(help="Which sub-model; 0 is the largest.")] = 0,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if a check fails.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a calibration, and write a report to sign."""
    from scenewright.core.stages.report import report

    limits, passed = dict(map(_limit, limit or ())), False

    def job(reporter: Reporter) -> object:
        nonlocal passed
        made = report(project, out, against=against, limits=limits, model=model, reporter=reporter)
        passed = made.passed
        if out:
            reporter.notice(f"Wrote {out}")
        return made

    run(job, as_json)
    if strict and not passed:
        raise Exit(1)


def _limit(typed: str) -> tuple[str, float]:
    key, _, value = typed.partition("=")
    try:
        return key.strip().lower().replace("_", "-"), float(value)
    except ValueError:
        raise InputError(f"--limit {typed}: give a check and a number, as in error=0.5") from None
