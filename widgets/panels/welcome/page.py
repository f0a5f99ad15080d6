"""A place to drop photos, with recent projects beneath."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from scenewright.widgets.common.controls import STRETCH, button, column, label, row
from scenewright.widgets.common.theme import icon


class WelcomePage(QWidget):
    def __init__(
        self, choose_folder: Callable[[], None], open_demo: Callable[[], None], open_path: Callable[[Path], None]
    ) -> None:
        super().__init__()
        picture = label()
        picture.setPixmap(icon("folder-multiple-image").pixmap(64, 64))
        texts = [picture, label("Drop a folder of photos", "title")]
        texts.append(label("or a video, a COLMAP or nerfstudio data set, a splat file or a project", "muted"))
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = (
            button("Choose a folder…", choose_folder, "folder-open", True),
            button("Take the tour", open_demo, "play"),
        )
        buttons[1].setMinimumHeight(buttons[0].sizeHint().height())
        buttons[1].setToolTip("Every workspace, step by step, on samples that are generated here")
        zone = QFrame()
        zone.setObjectName("dropZone")
        zone.setMinimumSize(620, 320)
        zone.setLayout(column(STRETCH, *texts, label(), row(STRETCH, *buttons, STRETCH), STRETCH, margin=24))

        self._heading, self._recent = label("Recent", "dock"), QListWidget()
        self._recent.setMaximumHeight(170)
        self._recent.setSpacing(3)
        self._recent.viewport().setAutoFillBackground(False)
        self._recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._recent.itemClicked.connect(lambda item: open_path(Path(item.data(Qt.ItemDataRole.UserRole))))
        self.setLayout(row(STRETCH, column(STRETCH, zone, self._heading, self._recent, STRETCH), STRETCH))

    def show_recent(self, paths: list[Path]) -> None:
        self._recent.clear()
        for path in paths:
            item = QListWidgetItem(icon("cube-outline"), f"{path.name}   —   {path.parent}", self._recent)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
        self._heading.setVisible(bool(paths))
        self._recent.setVisible(bool(paths))
