"""An evaluation as one HTML file that fetches nothing."""

from base64 import b64encode
from pathlib import Path

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.evaluation.results import Evaluation, Gallery
from scenewright.core.formats.atomic import write_atomically

_LONGEST_PX = 640
_ERROR_GAIN = 3


def gallery_pictures(render: Array, photo: Array) -> tuple[bytes, bytes, bytes]:
    """`photo` is RGBA. What it does not show has no error."""
    shown = photo[..., :3] * (photo[..., 3:] > 0)
    error = cv2.absdiff(render, shown).max(axis=2) * (photo[..., 3] > 0)
    heat = cv2.applyColorMap(cv2.convertScaleAbs(error, alpha=_ERROR_GAIN), cv2.COLORMAP_INFERNO)
    return _jpeg(render[..., ::-1]), _jpeg(shown[..., ::-1]), _jpeg(heat)


def _jpeg(bgr: Array) -> bytes:
    size = [max(1, round(side * min(1, _LONGEST_PX / max(bgr.shape)))) for side in bgr.shape[1::-1]]
    small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def check_page(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"{path}: an evaluation is written as a .html file; --json prints its figures")


def save_page(path: Path, evaluation: Evaluation, gallery: Gallery) -> None:
    check_page(path)
    loader = PackageLoader("scenewright.resources", "report")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda picture: b64encode(picture).decode()
    page = environment.get_template("evaluation.html").render(
        evaluation=evaluation, pictures=gallery.pictures, title=Path(evaluation.project).name
    )
    write_atomically(path, page.encode(errors="replace"))
