"""The rounds with their scores: compare one with the scene in use, or go back to it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from scenewright.core.project.rounds import Round, State
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.repair import RoundSummary
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, plain_tooltip, row, tool_button
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.repair.state import RepairState, stored_scene, title_of

_ID = Qt.ItemDataRole.UserRole
_ICONS = {State.WAITING: ("eye-outline", "warning"), State.KEPT: ("check", ""), State.ROLLED_BACK: ("undo", "bad")}


class History(QWidget):
    chosen = Signal()
    compared = Signal(str)
    """Words for what the viewport shows in place of the scene in use, or nothing."""

    def __init__(self, state: RepairState) -> None:
        super().__init__()
        self._state, self._session, self._background = state, state.session, Background(self)
        self._other: tuple[Path, SplatScene] | None = None
        self._followed: Round | None = None
        self.list = QListWidget()
        self.list.setSpacing(2)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(80)
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.compare = button("A/B", self._compare, "compare")
        self.compare.setCheckable(True)
        self.compare.setShortcut("B")
        self.compare.setToolTip("Show the chosen round's scene or, if that is in use, the scene as trained (B)")
        self.use = button("Use this scene", self._use, "history")
        self.use.setToolTip("Roll back, or forward, to the chosen round. Undo takes it back.")
        self.views = tool_button("Views", "image-multiple-outline", lambda _: self.chosen.emit(), checkable=True)
        self.views.setToolTip("Show the chosen round's generated views")
        self.setLayout(
            column(row(label("Rounds", "heading"), STRETCH, self.views), self.list, row(self.compare, self.use))
        )
        self.list.currentRowChanged.connect(self._choose)
        self._background.failed.connect(self._session.failed)
        state.changed.connect(self._refresh)

    @property
    def round(self) -> Round | None:
        """The chosen one. None is the scene as trained."""
        item, rounds = self.list.currentItem(), self._state.rounds
        return rounds.by_id.get(item.data(_ID)) if item and rounds else None

    def leave(self) -> None:
        self.compare.setChecked(False)
        self._other = None
        self._compare()

    def _refresh(self) -> None:
        rounds, chosen = self._state.rounds, self.round
        self.list.blockSignals(True)
        self.list.clear()
        if rounds:
            if (latest := rounds.waiting or rounds.current) != self._followed:
                chosen = self._followed = latest
                self.compare.setChecked(False)
                self.views.setChecked(bool(rounds.waiting))
            for each in [*reversed(rounds.by_id.values()), None]:
                item = self._item(each)
                self.list.addItem(item)
                if each == chosen:
                    self.list.setCurrentItem(item)
        self.list.blockSignals(False)
        self._choose()

    def _item(self, each: Round | None) -> QListWidgetItem:
        rounds = self._state.rounds
        assert rounds
        in_use = each == rounds.current
        look = ("check-circle", "good") if in_use else _ICONS[each.state if each else State.KEPT]
        state = "in use" if in_use else each.state if each and each.state is not State.KEPT else ""
        item = QListWidgetItem(icon(*look), " · ".join(filter(None, [title_of(each), state])))
        item.setData(_ID, each.id if each else "")
        if each:
            summary, details = RoundSummary.of(rounds, each), []
            details.append(f"{len(each.generated)} generated" if each.repairer else "real photos")
            if each.validation_db:
                before, after = each.validation_db
                details.append(f"{after:.2f} dB ({after - before:+.2f})")
            item.setText(f"{item.text()}\n{' · '.join(details)}")
            item.setToolTip(plain_tooltip(f"{summary}\nValidation is PSNR on the real photos nearest the targets."))
        return item

    def _choose(self) -> None:
        rounds, chosen = self._state.rounds, self.round
        has_scene = not chosen or bool(chosen.validation_db)
        self.use.setEnabled(bool(rounds and has_scene and chosen != rounds.current and not self._session.jobs.running))
        self.compare.setEnabled(bool(rounds and (rounds.current or (chosen and has_scene))))
        self.views.setEnabled(bool(chosen and chosen.generated))
        self._compare()
        self.chosen.emit()

    def _use(self) -> None:
        if self._state.rounds:
            self._state.document.edit(*self._state.rounds.choosing(self.round))

    def _compare(self) -> None:
        rounds, path, other = self._state.rounds, self._state.document.path, self.round
        if not (rounds and path and self.compare.isChecked() and self.compare.isEnabled()):
            self._background.cancel()
            self._session.overlays.set_scene(None)
            self.compared.emit("")
            return
        other = other if other and other.validation_db and other != rounds.current else None
        folder = rounds.folder_of(other)

        def show(scene: SplatScene) -> None:
            self._other = folder, scene
            self._session.overlays.set_scene(scene)
            self.compared.emit(f"Showing B: {title_of(other).lower()}")

        if self._other and self._other[0] == folder:
            self._background.cancel()
            show(self._other[1])
        else:
            self._background.request(partial(stored_scene, path, folder), show)
