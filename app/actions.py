"""Every command of the window, with its menu, shortcut and icon."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMessageBox, QWidget

from scenewright.app.shortcuts import ShortcutSheet, sections

if TYPE_CHECKING:
    from scenewright.app.window import MainWindow


@dataclass(frozen=True)
class Action:
    menu: str
    text: str
    run: Callable[..., Any]
    """Takes the new state if the action is a toggle, and nothing otherwise."""
    shortcut: str = ""
    icon: str = ""
    """An action with an icon is on the toolbar too."""
    enabled: Callable[[], object] = lambda: True
    checked: bool | None = None


def actions_of(window: "MainWindow") -> list[Action]:
    session, files, view = window.session, window.files, window.viewport
    document, jobs, open_dialog = session.document, session.jobs, window.panels.open_dialog

    def leave() -> None:
        if session.presenting:
            session.present(False)
        else:
            session.selection.select_photo(None)

    def export() -> None:
        session.playback.set_playing(False)  # the moment on show is the one exported
        open_dialog("export.dialog:ExportDialog", session, window)

    def show_shortcuts() -> None:
        ShortcutSheet(window, sections(actions_of(window)), window.workspace.title).show()

    def idle_with(part: Callable[[], object]) -> Callable[[], object]:
        return lambda: part() and not jobs.running

    def layer(name: str, text: str, shortcut: str, icon: str) -> Action:
        return Action("&View", text, partial(view.set_shown, name), shortcut, icon, view.isVisible, view.shown[name])

    return [
        Action("&File", "Open folder…", files.choose_folder, "Ctrl+O"),
        Action("&File", "Open or add files…", files.choose_files, "Ctrl+Shift+O"),
        Action("&File", "Add photos…", files.choose_more_photos, "Ctrl+I", enabled=idle_with(lambda: document.project)),
        Action(
            "&File",
            "Export…",
            export,
            "Ctrl+E",
            "export-variant",
            idle_with(lambda: document.calibration or document.scene),
        ),
        Action(
            "&File",
            "Serve this scene…",
            partial(open_dialog, "serve.dialog:ServeDialog", session, window),
            enabled=idle_with(lambda: document.scene),
        ),
        Action(
            "&File",
            "Save the view…",
            lambda: files.save_picture(view.surface.picture()),
            "Ctrl+P",
            enabled=view.isVisible,
        ),
        Action("&File", "Close", files.close, "Ctrl+W", enabled=lambda: document.path),
        Action("&File", "Quit", window.close, "Ctrl+Q"),
        Action(
            "&Edit",
            "Undo",
            document.undo,
            "Ctrl+Z",
            enabled=lambda: document.decisions and document.decisions.done,
        ),
        Action(
            "&Edit",
            "Redo",
            document.redo,
            "Ctrl+Shift+Z",
            enabled=lambda: document.decisions and document.decisions.undone,
        ),
        Action("&Edit", "Cancel job", jobs.cancel, "Ctrl+.", enabled=lambda: jobs.running),
        layer("splats", "Splats", "G", "blur"),
        layer("cameras", "Cameras", "C", "camera-outline"),
        layer("points", "Points", "P", "dots-hexagon"),
        layer("depth", "Depth", "Z", "gradient-horizontal"),
        layer("sky", "Sky", "Y", ""),
        Action("&View", "Reset view", view.reset_view, "Home", "home-outline", view.isVisible),
        Action(
            "&View", "Turn upside down", document.flip_up, "U", enabled=lambda: document.scene and not document.project
        ),
        Action("&View", "Previous photo", partial(view.step_photo, -1), "[", enabled=view.isVisible),
        Action("&View", "Next photo", partial(view.step_photo, 1), "]", enabled=view.isVisible),
        Action("&View", "Leave photo or full screen", leave, "Esc", enabled=view.isVisible),
        Action(
            "&View", "Full screen", lambda: session.present(not session.presenting), "F11", "fullscreen", view.isVisible
        ),
        Action("&View", "Side panels", window.show_docks, "F9", enabled=lambda: document.project, checked=True),
        Action("&View", "History", window.show_history, "Ctrl+H", "history", lambda: document.project, checked=False),
        Action("&View", "Light theme", window.set_light_theme, checked=window.settings.theme == "light"),
        Action("&Help", "Guided tour", files.open_demo),
        Action("&Help", "Shortcuts…", show_shortcuts, "F1"),
        Action("&Help", "Check this computer…", partial(open_dialog, "doctor.dialog:DoctorDialog", window)),
        Action("&Help", "About…", partial(_about, window)),
    ]


def _about(window: QWidget) -> None:
    from importlib.metadata import version

    QMessageBox.about(window, "About", f"Scenewright {version('scenewright')}")
