"""A report as one HTML file that fetches nothing, or as JSON."""

import json
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.verification.drawing import Drawing, Palette
from scenewright.core.verification.report import SECTIONS, Plot, Report, quantity

_INKS = ("#2166ac", "#d97706", "#00875f", "#b04a8a", "#56a9dc", "#c2410c", "#6d5bd0", "#6b7280")
_PAPER = Palette(text="#1c2027", muted="#5d6675", line="#d9dde3", bad="#c4342b", series=_INKS)


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm", ".json") or path.is_dir():
        raise InputError(f"{path}: a report is written as a .html or a .json file")
    if path.suffix.lower() == ".json" and path.is_file() and b'"fingerprint"' not in path.read_bytes()[:8192]:
        raise InputError(f"{path}: exists and is not a report; choose another name")


def save_report(report: Report, path: Path) -> None:
    check_destination(path)
    text = json.dumps(asdict(report)) if path.suffix.lower() == ".json" else as_html(report)
    write_atomically(path, text.encode(errors="replace"))


def as_html(report: Report) -> str:
    def draw(plot: Plot) -> str:
        checks = (check for check in report.findings if plot.section in ("overview", check.rule.section))
        ringed = frozenset(photo for check in checks for photo in check.photos)
        return Drawing(plot, _PAPER, report.limit_in(plot), ringed).svg()

    environment = Environment(
        loader=PackageLoader("scenewright.resources", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"quantity": quantity, "plain": "{:.15g}".format}
    return environment.get_template("report.html").render(report=report, sections=SECTIONS, draw=draw)
