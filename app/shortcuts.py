"""Every key and gesture, for the Help menu and for docs/shortcuts.md."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QTreeWidgetItem, QWidget

from scenewright.app.workspaces import WORKSPACES, shortcut_of
from scenewright.widgets.common.controls import column, flat_list

if TYPE_CHECKING:
    from scenewright.app.actions import Action

Sections = dict[str, dict[str, str]]
"""By heading, and then by keys with commas between them, what they do."""

_SOLVING = {"Ctrl+R": "Solve again", "B": "Show the model as it was before the last solve"}
_PAIR_VIEWER = {"1, 2, 3, 4": "Show matches, epipolar lines, an overlay or tie points"}
_MEASURE = {"M": "Measure between two points"}
_IN_PANELS: Sections = {
    "Viewport": {
        "drag": "Orbit",
        "right-drag": "Look around",
        "middle-drag, Shift+drag": "Pan",
        "wheel": "Move closer",
        "W, A, S, D": "Fly, and faster with Shift",
        "Q, E": "Sink, rise",
        "double-click": "Orbit around that spot",
        "click": "Look through a camera",
    },
    "Playback": {
        "Space": "Play or pause",
        "Left, Right": "Step a frame, or ten with Shift; comma and full stop do the same",
        "L": "Loop",
        "M": "Mute",
    },
    "Filmstrips": {
        "Left, Right, Up, Down": "Move, and select a range with Shift",
        "PgUp, PgDown, Home, End": "Move further",
        "Shift+click, Ctrl+click": "Select a range, add a frame",
        "Ctrl+A": "Select the sequence",
    },
    "Capture": {
        "X, Del": "Exclude the frames",
        "I": "Include them",
        "[, ]": "Sync: move the clip by a frame",
        "{, }": "Sync: by a tenth of a frame",
        "Left, Right": "Sync: step a frame",
        "Backspace": "Sync: go back to the offset that was found",
    },
    "Masks": {"B, E": "Brush, eraser", "O": "Privacy: show the original", "R": "Privacy: reviewed, next"},
    "Buckets": {
        "1 to 9": "Put the frames in that bucket",
        "Alt+1 to Alt+9": "Add that bucket to theirs",
        "0, Del, Backspace": "Put them in none",
        "A": "Accept the suggestions",
        "N": "Go to the least sure one",
        "S, J": "Split a sequence, join sequences",
        "Ctrl+R": "Solve again",
    },
    "Graph": {
        "R, A, U": "Reject, accept or reopen the pair",
        "X": "Exclude the photo, or include it",
        "Shift+click": "Pair a second photo with the selected one",
        "M": "Flip to the match matrix",
        "Ctrl+F": "Find photos",
        **_PAIR_VIEWER,
        **_SOLVING,
    },
    "Doppelgangers": {
        "R, A, U": "Reject, accept or reopen the claim",
        "S": "Skip it",
        "Left, Right": "Show another of its pairs",
        "N": "Write a note",
        **_PAIR_VIEWER,
        **_SOLVING,
    },
    "Alignment": {"Ctrl+Return": "Accept", **_MEASURE},
    "Verify": {"Ctrl+Return": "Run the checks"},
    "Scene": {"Ctrl+B": "Build", **_MEASURE},
    "Repair": {
        "Ctrl+R": "Repair, or train on the accepted repairs",
        "K, Del": "Mark this view, remove a mark",
        "O, I": "Hatch what is weak, or what was invented",
        "A, R": "Accept or reject a repair",
        "T": "Brush out part of it",
        "Left, Right": "Show another repair",
        "1, 2, 3": "Compare side by side, by a wipe or by difference",
        "B": "Flip between two rounds",
    },
    "Present": {
        "V, O, B, X, T": "Fly, lasso, brush, box, move",
        "F": "Mark floaters",
        "I, Ctrl+D": "Invert the selection, drop it",
        "Del": "Delete what is marked, or the chosen key or bookmark",
        "K, N": "Add a key, add a bookmark",
        "PgUp, PgDown": "Go to the previous or next bookmark",
        "Ctrl+Return": "Apply the transform, fly the path, or score",
        "F5": "Fly the path in full screen",
    },
    "Survey": {"Backspace, Esc": "Take back the ruler's last point, or all"},
}


def sections(actions: "Iterable[Action]") -> Sections:
    menus: Sections = defaultdict(dict)
    for action in actions:
        if action.shortcut:
            menus[action.menu.replace("&", "")][action.shortcut] = action.text.rstrip("…")
    return {**menus, "Workspaces": {shortcut_of(each): each.title for each in WORKSPACES}, **_IN_PANELS}


class ShortcutSheet(QDialog):
    """It stays open beside the window. The keys of the workspace on show come first."""

    def __init__(self, window: QWidget, listed: Sections, first: str) -> None:
        super().__init__(window)
        self.setWindowTitle("Shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.search, self.list = QLineEdit(placeholderText="Find a key or an action"), flat_list(["Keys", "Do"])
        self.list.setHeaderHidden(True)
        self._sections = {first: {}, **listed}
        self.search.textChanged.connect(self._fill)
        self.setLayout(column(self.search, self.list, margin=10))
        self.resize(720, 600)
        self._fill("")

    def _fill(self, typed: str) -> None:
        self.list.clear()
        bold = self.font()
        bold.setBold(True)
        for title, rows in self._sections.items():
            if found := [row for row in rows.items() if typed.casefold() in " ".join((title, *row)).casefold()]:
                heading = QTreeWidgetItem(self.list, [title])
                heading.setFont(0, bold)
                heading.addChildren([QTreeWidgetItem(list(row)) for row in found])
        self.list.expandAll()
