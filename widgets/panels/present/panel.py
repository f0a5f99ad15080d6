"""The Present dock: one page for each thing that a presenter does."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QStackedLayout, QTabWidget, QWidget

from scenewright.widgets.common.controls import label
from scenewright.widgets.panels.present.bookmarks_page import BookmarksPage
from scenewright.widgets.panels.present.clean_page import CleanPage
from scenewright.widgets.panels.present.desk import Desk
from scenewright.widgets.panels.present.evaluate_page import EvaluatePage
from scenewright.widgets.panels.present.paths_page import PathsPage
from scenewright.widgets.state.session import Session


class PresentPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self.desk = session.document, Desk(session, self)
        self.clean, self.paths = CleanPage(self.desk), PathsPage(self.desk)
        self.bookmarks, self.evaluate = BookmarksPage(self.desk), EvaluatePage(self.desk)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setExpanding(True)
        pages = {"Clean up": self.clean, "Paths": self.paths, "Bookmarks": self.bookmarks, "Evaluate": self.evaluate}
        for title, page in pages.items():
            scroll = QScrollArea(widgetResizable=True)
            scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            scroll.setWidget(page)
            self.tabs.addTab(scroll, title)
        self._empty = label("There are no splats yet.\nTrain them in the Scene workspace.", "muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self.tabs)
        self.setMinimumWidth(340)
        self.desk.changed.connect(self._arrange)
        self._arrange()

    def _arrange(self) -> None:
        self._stack.setCurrentWidget(self.tabs if self._document.scene else self._empty)
