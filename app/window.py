"""The main window: it arranges the workspaces' panels and holds no logic of theirs."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QMenu,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from scenewright.app.actions import Action, actions_of
from scenewright.app.collecting import IdleCollector
from scenewright.app.files import Files
from scenewright.app.panels import Panels
from scenewright.app.settings import Settings
from scenewright.app.workspaces import FILE_SCENE, HISTORY, SCENE, WORKSPACES, Workspace, shortcut_of
from scenewright.core.machine import release_freed_memory
from scenewright.widgets.common.controls import column, label
from scenewright.widgets.common.job_strip import JobStrip
from scenewright.widgets.common.message_bar import MessageBar
from scenewright.widgets.common.theme import apply_theme, icon
from scenewright.widgets.panels.welcome.page import WelcomePage
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.player import Player

_TOOL_GAP_PX = 3
_FREED_MS = 50  # by when the last document has gone
_BREATH_MS = 6  # between making a panel and showing it


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setAnimated(False)
        self.settings, self.session = Settings(), Session()
        apply_theme(self.settings.theme)
        self.files = Files(self, self.session, self.settings)
        self.player, self.messages, self.job_strip = Player(self.session), MessageBar(), JobStrip(self.session.jobs)
        self.viewport = self.player.viewport
        self.panels = Panels(self.session, self)
        self._docks: dict[str, QDockWidget] = {}
        self._centre: QWidget | None = None
        self.workspace, self._docks_shown = SCENE, True
        self._history_shown = self._focus_follows = False
        self._lay_out()
        self._add_actions()

        document, jobs = self.session.document, self.session.jobs
        document.opened.connect(self.messages.dismiss)
        document.opened.connect(self.job_strip.forget)
        document.opened.connect(lambda: QTimer.singleShot(_FREED_MS, self, release_freed_memory))
        jobs.started.connect(self.messages.dismiss)
        self.session.noticed.connect(self.messages.notice)
        self.session.failed.connect(self.messages.error)
        self.session.workspace_wanted.connect(self._visit)
        self.panels.added.connect(lambda: QTimer.singleShot(_BREATH_MS, self, self._arrange))
        self.collector = IdleCollector(self)
        self.viewport.frame_shown.connect(self.collector.put_off)
        self.session.presenting_changed.connect(self._present)
        for signal in document.project_changed, jobs.started, jobs.finished:
            signal.connect(self._arrange)
        document.decisions_changed.connect(self._enable_actions)
        if not self.restoreGeometry(self.settings.geometry):
            self.resize(self.screen().availableSize().boundedTo(QSize(1500, 920)))
        self._arrange()

    def _lay_out(self) -> None:
        self._welcome = WelcomePage(
            self.files.choose_folder, self.files.open_demo, lambda path: self.files.open_paths([path])
        )
        self._splitter, self._pages = QSplitter(childrenCollapsible=False), QStackedWidget()
        self._splitter.addWidget(self.player)
        self._pages.addWidget(self._welcome)
        self._pages.addWidget(self._splitter)
        layout = column(self.messages, self._pages)
        layout.setSpacing(0)
        layout.setStretchFactor(self._pages, 1)
        centre = QWidget()
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.job_strip, 1)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    def _add_actions(self) -> None:
        self._toolbar = self.addToolBar("Workspaces")
        self.addToolBarBreak()
        self.addToolBar(self.files.tour)
        self._toolbar.setMovable(False)
        self._toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._toolbar.setIconSize(QSize(18, 18))
        self._tabs = QActionGroup(self)
        for workspace in WORKSPACES:
            tab = QAction(icon(workspace.icon), workspace.title, self._tabs, checkable=True)
            tab.setShortcut(shortcut_of(workspace))
            tab.setToolTip(f"{workspace.title} ({shortcut_of(workspace)})")
            self._toolbar.addAction(tab)
        self._tabs.triggered.connect(lambda tab: self._visit(tab.text()))
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._toolbar.addWidget(spacer)

        menus: dict[str, QMenu] = {}
        self.commands: dict[str, tuple[Action, QAction]] = {}
        for action in actions_of(self):
            menus[action.menu] = menus.get(action.menu) or self.menuBar().addMenu(action.menu)
            item = menus[action.menu].addAction(action.text)
            item.setShortcut(action.shortcut)
            self.addAction(item)  # a hidden menu's shortcuts are dead
            if action.checked is None:
                item.triggered.connect(lambda _=False, run=action.run: run())
            else:
                item.setCheckable(True)
                item.setChecked(action.checked)
                item.toggled.connect(action.run)
            if action.icon:
                item.setIcon(icon(action.icon))
                item.setIconVisibleInMenu(False)
                item.setToolTip(f"{action.text} ({action.shortcut})")
                item.setPriority(QAction.Priority.LowPriority)  # the toolbar then shows only its icon
                self._toolbar.addAction(item)
            self.commands[action.text] = action, item

    def show_workspace(self, title: str) -> None:
        """At once, however long its panels take to make."""
        for name in _named(title).panels:
            self.panels[name]
        self._visit(title)

    def _visit(self, title: str) -> None:
        self.workspace, self._focus_follows = _named(title), True
        self._arrange()

    def show_history(self, shown: bool) -> None:
        self._history_shown = shown
        self._arrange()

    def show_docks(self, shown: bool) -> None:
        self._docks_shown = shown
        self._arrange()

    def set_light_theme(self, light: bool) -> None:
        self.settings.theme = "light" if light else "dark"
        apply_theme(self.settings.theme)

    def _present(self, presenting: bool) -> None:
        others = self.windowState() & ~Qt.WindowState.WindowFullScreen
        self.setWindowState(others | Qt.WindowState.WindowFullScreen if presenting else others)
        for bar in self.menuBar(), self.statusBar():
            bar.setVisible(not presenting)
        self.messages.dismiss()
        self._arrange()
        self.viewport.setFocus()

    def _arrange(self) -> None:
        document, presenting = self.session.document, self.session.presenting
        is_open = bool(document.path) and bool(
            document.project or document.scene or document.loading or self.session.jobs.running
        )
        self.setWindowTitle(f"{document.path.name} — Scenewright" if document.path and is_open else "Scenewright")
        self._pages.setCurrentWidget(self._splitter if is_open else self._welcome)
        self._toolbar.setVisible(is_open and not presenting)
        if not is_open:
            self._welcome.show_recent(self.settings.recent())
        usable = not presenting and (document.project or (document.scene and not self.workspace.needs_project))
        workspace = self.workspace if usable else FILE_SCENE
        for tab, each in zip(self._tabs.actions(), WORKSPACES, strict=True):
            tab.setChecked(each.title == workspace.title)
            tab.setEnabled(document.project is not None or each is SCENE or not each.needs_project)
        if document.project and usable:
            docks = workspace.docks if self._docks_shown else {}
            workspace = replace(workspace, docks=docks | HISTORY if self._history_shown else docks)
        if self.panels.prepare(workspace.panels):
            self._show_panels(workspace)
        self._enable_actions()

    def _show_panels(self, workspace: Workspace) -> None:
        for title, dock in self._docks.items():
            dock.setVisible(title in workspace.docks and dock.isVisibleTo(self))
        self._show_centre(workspace)
        self._forget_sizes()
        for title, (name, area, width) in workspace.docks.items():
            if title not in self._docks:
                dock = self._docks[title] = QDockWidget(title)
                dock.setTitleBarWidget(label(title.upper(), "dock"))
                dock.setWidget(self.panels[name])
                self.addDockWidget(area, dock)
                self.resizeDocks([dock], [width], Qt.Orientation.Horizontal)
            self._docks[title].show()
        self.viewport.set_inspecting(not workspace.shows_splats)
        if self._focus_follows:
            self._focus_follows = False
            (self._centre or self.viewport).setFocus()

    def _show_centre(self, workspace: Workspace) -> None:
        """What leaves is hidden before anything is shown, or the window would grow to hold both."""
        centre = self.panels[workspace.centre] if workspace.centre else None
        if centre is self._centre:
            return
        if self._centre:
            self._centre.hide()
        self._centre = centre
        self.player.setVisible(workspace.viewport_share > 0)
        if centre:
            self._splitter.insertWidget(0, centre)
            centre.show()
            sizes = [round(1e4 * (1 - workspace.viewport_share)), *[0] * (self._splitter.count() - 2)]
            self._splitter.setSizes([*sizes, round(1e4 * workspace.viewport_share)])

    def _forget_sizes(self) -> None:
        """Qt would go on making room for what has just been hidden, until the next event."""
        for holder in self._splitter, self._pages, cast(QWidget, self.centralWidget()):
            holder.updateGeometry()
            if layout := holder.layout():
                layout.activate()

    def _enable_actions(self) -> None:
        for action, item in self.commands.values():
            item.setEnabled(bool(action.enabled()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The workspaces give up their icons before the toolbar has to hide anything."""
        for style in Qt.ToolButtonStyle.ToolButtonTextBesideIcon, Qt.ToolButtonStyle.ToolButtonTextOnly:
            for tab in self._tabs.actions():
                cast(QToolButton, self._toolbar.widgetForAction(tab)).setToolButtonStyle(style)
            if (
                sum(button.sizeHint().width() + _TOOL_GAP_PX for button in self._toolbar.findChildren(QToolButton))
                < self.width()
            ):
                break

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and not self.session.jobs.running:
            self.session.document.catch_up()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.drop([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.geometry = self.saveGeometry()
        self.hide()
        self.files.tour.shut_down()
        self.session.jobs.shut_down()


def _named(title: str) -> Workspace:
    return next(workspace for workspace in WORKSPACES if workspace.title == title)
