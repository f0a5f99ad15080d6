"""While flying: how far the camera is from the captured path, what photos bear out, and what was invented."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPushButton, QWidget

from scenewright.core.arrays import Array
from scenewright.core.repair.drawing import Drawer, opaque, resized, shrunk
from scenewright.core.repair.targets import SURVEY_PIXELS
from scenewright.core.repair.witnesses import Witnesses
from scenewright.core.scene.camera import View
from scenewright.core.scene.captured_path import CapturedPath
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.captured import length_unit
from scenewright.core.stages.repair_targets import real_pinholes
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import button, column, label, row
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.panels.repair.state import RepairState, stored_scene

_TINT_PIXELS, _COMPARED_PIXELS, _STRIPE_PX = 250_000, 40_000, 5
_WEAK_COLOUR, _INVENTED_COLOUR = (240, 179, 65), (204, 90, 220)
_WEAK_BELOW, _NOTICEABLE, _PLAIN = 0.6, 0.02, 0.08


@dataclass(frozen=True, eq=False)
class _Survey:
    """Used off the UI thread, one request at a time."""

    scene: SplatScene
    real: list[View]
    uninvented: Callable[[], SplatScene] | None
    """The latest scene that learnt from real photos alone, unless this is it."""

    @cached_property
    def _witnesses(self) -> Witnesses:
        return Witnesses(self.real, Drawer(self.scene, SURVEY_PIXELS), SURVEY_PIXELS)

    @cached_property
    def _drawers(self) -> list[Drawer]:
        return [Drawer(each, _COMPARED_PIXELS) for each in (self.scene, self.uninvented())] if self.uninvented else []

    def weak(self, view: View) -> tuple[QImage, str]:
        support = self._witnesses.support(view)
        tint = _hatched(1 - support / _WEAK_BELOW, view, _WEAK_COLOUR, 1)
        return tint, f"{np.mean(support < _WEAK_BELOW / 2):.0%} of the view has little support."

    def invented(self, view: View) -> tuple[QImage | None, str]:
        if not self._drawers:
            return None, "No generated view went into it."
        after, before = (opaque(draw(shrunk(view, _COMPARED_PIXELS))) for draw in self._drawers)
        change = np.abs(after - before).mean(axis=2)
        tint = _hatched((change - _NOTICEABLE) / (_PLAIN - _NOTICEABLE), view, _INVENTED_COLOUR, -1)
        return tint, f"Generated views changed {np.mean(change > _NOTICEABLE):.0%} of it."


def _hatched(strength: Array, view: View, colour: tuple[int, int, int], slant: int) -> QImage:
    strength = resized(strength.astype(np.float32), shrunk(view, _TINT_PIXELS)).clip(0, 1)
    rows, columns = np.indices(strength.shape)
    rgba = np.full((*strength.shape, 4), (*colour, 0), np.uint8)
    rgba[..., 3] = strength * np.where((rows + slant * columns) % (2 * _STRIPE_PX) < _STRIPE_PX / 2, 220, 70)
    return to_qimage(rgba)


class Weakness(QWidget):
    def __init__(self, state: RepairState) -> None:
        super().__init__()
        self._state, self._session, self._background = state, state.session, Background(self, every_result=True)
        self._survey: _Survey | None = None
        self._path: CapturedPath | None = None
        self._surveyed: tuple[SplatScene | None, SplatScene | None, Path | None] = None, None, None
        self._unit = self._note = ""
        self.finding = label(role="muted")
        self.weak = button("Weak spots", lambda: self._choose(self.invented), "texture-box")
        self.invented = button("Invented", lambda: self._choose(self.weak), "creation")
        tips = "Hatch what real photos do not bear out", "Hatch what generated views changed"
        for each, key, tip in zip((self.weak, self.invented), "OI", tips, strict=True):
            each.setCheckable(True)
            each.setShortcut(key)
            each.setToolTip(f"{tip} ({key})")
        self.setLayout(column(label("Show in the viewport", "heading"), row(self.weak, self.invented), self.finding))
        self._background.failed.connect(self._session.failed)
        self._session.camera.moved.connect(self._look)
        self._session.scene_changed.connect(self.follow)

    def set_note(self, note: str) -> None:
        """Words for the viewport, in place of the distance."""
        self._note = note
        self._say()

    def leave(self) -> None:
        self._background.cancel()
        self._survey, self._surveyed = None, (None, None, None)
        self._session.overlays.set_tint(None)
        self._session.overlays.set_text("")

    def _choose(self, other: QPushButton) -> None:
        other.setChecked(False)
        self._look()

    def follow(self) -> None:
        document, rounds, shown = self._state.document, self._state.rounds, self._session.shown_scene
        if not (self.isVisible() and rounds and shown and document.project and document.scene):
            if self._survey:
                self.leave()
            return
        lineage = rounds.lineage(rounds.current)
        honest = rounds.folder_of(next((each for each in lineage if not each.repairer), None))
        folder = honest if any(each.repairer for each in lineage) else None
        if (shown, document.scene, folder) != self._surveyed:
            real = real_pinholes(document.project, document.scene)
            self._path, self._unit = CapturedPath(real), length_unit(document.project, document.scene)
            self._survey = _Survey(
                shown, real, partial(stored_scene, document.project.path, folder) if folder else None
            )
            self._surveyed = shown, document.scene, folder
            self._look()

    def _look(self) -> None:
        view, survey = self._session.camera.view, self._survey
        if not (view and survey):
            return
        if self.weak.isChecked() or self.invented.isChecked():
            self._background.request(
                partial(survey.weak if self.weak.isChecked() else survey.invented, view), self._show
            )
            self._say()
        else:
            self._background.cancel()
            self._show((None, ""))

    def _show(self, found: tuple[QImage | None, str]) -> None:
        tint, words = found
        self.finding.setText(words)
        if tint is not self._session.overlays.tint:
            self._session.overlays.set_tint(tint)
        self._say()

    def _say(self) -> None:
        if (view := self._session.camera.view) and self._survey and self._path:
            distance = f"{self._path.distances(view.centre[None])[0]:,.2f} {self._unit} off the path"
            self._session.overlays.set_text(self._note or distance)
