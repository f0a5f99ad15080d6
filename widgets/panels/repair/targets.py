"""The views to repair: the user's bookmarks and paths, or suggestions."""

from functools import partial
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from scenewright.core.project.project import Project
from scenewright.core.scene.camera import View
from scenewright.core.scene.camera_path import Key
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.repair_targets import MARKED_SIZE, suggested_targets
from scenewright.core.stages.studio import Studio
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.common.pair_viewer import add_key
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.repair.state import RepairState

_VIEW, _BOOKMARK = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class Targets(QWidget):
    def __init__(self, state: RepairState) -> None:
        super().__init__()
        self._state, self._session, self._background = state, state.session, Background(self)
        self._suggested: list[tuple[View, float]] = []
        self.list, self._hint = QListWidget(), label(role="muted")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(60)
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.mark = button("Mark this view", self._mark, "map-marker-plus-outline")
        self.mark.setShortcut("K")
        self.mark.setToolTip("Bookmark the viewport's view for repair (K)")
        self.suggest = button("Suggest", self._suggest, "lightbulb-outline")
        self.suggest.setToolTip("Find the views off the path that photos bear out least")
        self.remove = tool_button("", "delete-outline", lambda _: self._remove())
        self.remove.setToolTip("Remove the bookmark (Del)")
        add_key(self, "Del", self.remove.click)
        heading = row(label("Views to repair", "heading"), STRETCH, self.remove)
        layout = column(heading, row(self.mark, self.suggest), self.list, self._hint)
        layout.setStretchFactor(self.list, 1)
        self.setLayout(layout)
        self.list.currentItemChanged.connect(self._go_to)
        self.list.itemClicked.connect(self._go_to)
        self._background.failed.connect(self._session.failed)
        state.changed.connect(self._refresh)
        state.document.opened.connect(self._forget)

    @property
    def _studio(self) -> Studio | None:
        project, scene = self._state.document.project, self._state.document.scene
        return Studio.of(project, scene) if project and scene and self._state.rounds else None

    def _mark(self) -> None:
        if (studio := self._studio) and (view := self._session.camera.view):
            name = next(name for number in count(1) if (name := f"Repair {number}") not in studio.names())
            self._state.document.decide(lambda _: studio.set_bookmark(name, Key.of(view)))

    def _remove(self) -> None:
        if (studio := self._studio) and (item := self.list.currentItem()) and item.data(_BOOKMARK):
            self._state.document.decide(lambda _: studio.remove(item.data(_BOOKMARK)))

    def _suggest(self) -> None:
        def find(project: Project, scene: SplatScene, time_s: float | None) -> list[tuple[View, float]]:
            return suggested_targets(Project.open(project.path), scene, time_s)

        document = self._state.document
        if document.project and document.scene:
            self._hint.setText("Looking for weak views…")
            self._background.request(
                partial(find, document.project, document.scene, self._session.playback.time_s), self._take
            )

    def _take(self, suggested: list[tuple[View, float]]) -> None:
        self._suggested = suggested
        self._refresh()

    def _forget(self) -> None:
        self._background.cancel()
        self._suggested = []

    def _go_to(self, item: QListWidgetItem | None) -> None:
        self.remove.setEnabled(bool(item and item.data(_BOOKMARK)))
        if item:
            self._session.camera.go_to(item.data(_VIEW))

    def _refresh(self) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        self.list.blockSignals(False)
        self.remove.setEnabled(False)
        if not (studio := self._studio):
            return
        for name, key in studio.bookmarks().items():
            self._add("map-marker-outline", name, key.view(*MARKED_SIZE), bookmark=name)
        for name, path in studio.paths().items():
            self._add("vector-polyline", f"{name} (path)", path.keys[0].view(*MARKED_SIZE))
        marked = self.list.count()
        for number, (view, support) in enumerate(self._suggested, 1):
            self._add("lightbulb-outline", f"Suggestion {number}: {support:.0%} support", view)
        advice = (
            "With no marks, all these are repaired." if self._suggested else "Fly to what looks broken, and mark it."
        )
        self._hint.setText("Only marks and paths are repaired." if marked else advice)

    def _add(self, icon_name: str, text: str, view: View, bookmark: str = "") -> None:
        item = QListWidgetItem(icon(icon_name), text, self.list)
        item.setData(_VIEW, view)
        item.setData(_BOOKMARK, bookmark)
