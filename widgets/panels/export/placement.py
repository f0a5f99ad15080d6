"""The scale, rotation and shift to give a splat file as it is converted."""

from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout

from scenewright.widgets.common.controls import row


class Placement:
    def __init__(self, form: QFormLayout) -> None:
        self.scale = QDoubleSpinBox(decimals=4, minimum=1e-4, maximum=1e6, singleStep=0.1, value=1.0)
        self.angles = [_box("Rotate", axis, 360, 90, 1, "°") for axis in "xyz"]
        self.shifts = [_box("Move", axis, 99_999, 1, 3) for axis in "xyz"]
        form.addRow("Scale", self.scale)
        form.addRow("Rotate", row(*self.angles))
        form.addRow("Move", row(*self.shifts))

    def keywords(self) -> dict[str, object]:
        return {
            "scale": self.scale.value(),
            "rotate_deg": tuple(box.value() for box in self.angles),
            "translate": tuple(box.value() for box in self.shifts),
        }


def _box(verb: str, axis: str, limit: float, step: float, decimals: int, suffix: str = "") -> QDoubleSpinBox:
    box = QDoubleSpinBox(prefix=f"{axis}  ", suffix=suffix, decimals=decimals, singleStep=step)
    box.setRange(-limit, limit)
    box.setAccessibleName(f"{verb} {axis}")
    return box
