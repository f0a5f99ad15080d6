"""Verifies a calibration, and writes the report."""

from collections.abc import Mapping
from pathlib import Path

from scenewright.core.progress import SILENT, Reporter
from scenewright.core.verification.limits import validated
from scenewright.core.verification.page import check_destination, save_report
from scenewright.core.verification.report import Report


def report(
    source: Path | str,
    out: Path | str | None = None,
    *,
    against: Path | str | None = None,
    limits: Mapping[str, float] | None = None,
    model: int = 0,
    reporter: Reporter = SILENT,
) -> Report:
    """Check a project, a COLMAP model or a COLMAP project, which is only read. `out` is an .html or a .json file.

    `against` is another calibration of the same photos. `limits` go before the project's own and the defaults.
    """
    limits = validated(limits or {})
    if out:
        check_destination(Path(out))
    reporter.progress("Reading the model", 0.0)
    from scenewright.core.stages.verifying import verify

    made = verify(Path(source), Path(against) if against else None, limits, model, reporter)
    if out:
        save_report(made, Path(out))
    return made
