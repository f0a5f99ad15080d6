"""Numbers for a transform, which the gizmo in the viewport also sets."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from scenewright.core.arrays import Array
from scenewright.core.cleanup.transforming import transform_about
from scenewright.core.geometry.similarity import Similarity
from scenewright.widgets.common.controls import label
from scenewright.widgets.common.gizmo import Gizmo
from scenewright.widgets.panels.present.desk import number_box
from scenewright.widgets.state.overlays import Drag


class TransformForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pivot: Array = np.zeros(3)
        self.reach = 1.0
        self.shift = [number_box(-1e6, 1e6, 0, decimals=3) for _ in range(3)]
        self.turn = [number_box(-360, 360, 0, "°") for _ in range(3)]
        self.scale = number_box(0.001, 1000, 1, "×", 3)
        self.scale.setSingleStep(0.05)
        self._grabbed: tuple[Gizmo, Similarity] | None = None
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for line, (title, boxes) in enumerate({"Move": self.shift, "Turn": self.turn, "Scale": [self.scale]}.items()):
            grid.addWidget(label(title), line, 0)
            for place, box in enumerate(boxes, 1):
                box.setToolTip(title if len(boxes) == 1 else f"{title}: {'xyz'[place - 1]}")
                box.valueChanged.connect(self.changed)
                grid.addWidget(box, line, place)
                grid.setColumnStretch(place, 1)

    @property
    def similarity(self) -> Similarity:
        angles_deg, shift = (np.array([box.value() for box in boxes]) for boxes in (self.turn, self.shift))
        return transform_about(self.pivot, self.scale.value(), angles_deg, shift)

    @property
    def is_identity(self) -> bool:
        return self.scale.value() == 1 and not any(box.value() for box in (*self.shift, *self.turn))

    @property
    def gizmo(self) -> Gizmo:
        return Gizmo(self.similarity.apply(self.pivot), self.reach)

    def drag(self, drag: Drag) -> None:
        gizmo, before = self._grabbed or (self.gizmo, self.similarity)
        self._grabbed = None if drag.finished else (gizmo, before)
        self.take(gizmo.move(drag) @ before)
        self.changed.emit()

    def take(self, similarity: Similarity) -> None:
        (xx, _, _), (yx, _, _), (zx, zy, zz) = similarity.rotation
        angles_deg = np.degrees([np.arctan2(zy, zz), -np.arcsin(np.clip(zx, -1, 1)), np.arctan2(yx, xx)])
        values = *(similarity.apply(self.pivot) - self.pivot), *angles_deg, similarity.scale
        self.blockSignals(True)
        for box, value in zip((*self.shift, *self.turn, self.scale), values, strict=True):
            box.setValue(value + 0.0)
        self.blockSignals(False)
