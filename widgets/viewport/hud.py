"""The lines of text over the viewport."""

import time
from collections import deque

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from scenewright.widgets.common.controls import label
from scenewright.widgets.viewport.frame import Frame

_Align = Qt.AlignmentFlag


class Hud(QGridLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(10, 10, 10, 10)
        self.text, self._status, self._hint = (label(role="hud") for _ in range(3))
        self._empty = label("Cameras and splats appear\nhere as they are found", "hud")
        self._empty.setAlignment(_Align.AlignCenter)
        self._task = self._figures = ""
        self._shown_at_s: deque[float] = deque(maxlen=12)
        for line, place in (
            (self.text, _Align.AlignTop | _Align.AlignLeft),
            (self._status, _Align.AlignTop | _Align.AlignRight),
            (self._hint, _Align.AlignBottom | _Align.AlignHCenter),
            (self._empty, _Align.AlignCenter),
        ):
            line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            line.setMinimumWidth(1)
            self.addWidget(line, 0, 0, place)
        self.text.hide()

    def say(self, text: str) -> None:
        self.text.setText(text)
        self.text.setVisible(bool(text))

    def explain(self, has_content: bool, hint: str, bare: bool) -> None:
        self._hint.setText(hint)
        self._hint.setVisible(has_content and bool(hint) and not bare)
        self._status.setVisible(has_content and not bare)
        self._empty.setVisible(not has_content)

    def show_figures(self, frame: Frame, surface_name: str) -> None:
        now = time.monotonic()
        if not frame.moving or (self._shown_at_s and now - self._shown_at_s[-1] > 1):
            self._shown_at_s.clear()
        self._shown_at_s.append(now)
        span_s = now - self._shown_at_s[0]
        rate = f"{(len(self._shown_at_s) - 1) / span_s:.0f} fps" if span_s else "at rest"
        count = frame.tree.count if frame.tree else len(frame.splats or ())
        self._figures = " · ".join(filter(None, [f"{count:,} splats" if count else "", surface_name, rate]))
        self._status.setText(self._task or self._figures)

    def show_task(self, task: str) -> None:
        self._task = task
        self._status.setText(self._task or self._figures)
