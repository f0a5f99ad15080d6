"""The options for videos and panoramas that `import` and `capture` share."""

from dataclasses import fields as fields_of
from typing import Annotated, Any

from typer import Option

from scenewright.core.capture.options import CaptureOptions, Projection


def _option(metavar: str, words: str, default: float | None = None) -> Any:
    return Option(metavar=metavar, help=words + (f"  [default: {default:g}]" if default else ""))


Change = Annotated[
    float | None,
    _option("SHARE", "Video: how far the view moves between picked frames. 0 keeps all.", CaptureOptions.change),
]
MaxGap = Annotated[float | None, _option("SECONDS", "Video: pick a frame this often even if the view stands still.")]
Start = Annotated[float | None, _option("SECONDS", "Video: use nothing before this time.")]
End = Annotated[float | None, _option("SECONDS", "Video: use nothing after this time.")]
Keep = Annotated[list[float] | None, _option("SECONDS", "Video: keep the frame at this time, whatever it looks like.")]
Projected = Annotated[Projection | None, Option(case_sensitive=False, help="Whether input is 360.  [default: auto]")]
Faces = Annotated[int | None, _option("N", "360: faces round the horizon.", CaptureOptions.faces)]
Fov = Annotated[float | None, _option("DEGREES", "360: the width of a face.", CaptureOptions.fov_deg)]
Above = Annotated[float | None, _option("DEGREES", "360: reach above the horizon.", CaptureOptions.above_deg)]
Below = Annotated[float | None, _option("DEGREES", "360: reach below it.", CaptureOptions.below_deg)]


def fields(*values: object) -> dict[str, Any]:
    """From one value for each field of `CaptureOptions`, in order: those that were given."""
    named = zip(fields_of(CaptureOptions), values, strict=True)
    return {key.name: tuple(value) if isinstance(value, list) else value for key, value in named if value is not None}
