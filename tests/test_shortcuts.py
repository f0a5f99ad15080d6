"""The sheet of shortcuts and its page in the manual say what the window really does."""

import re
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton

from scenewright.app.actions import actions_of
from scenewright.app.shortcuts import ShortcutSheet, sections
from scenewright.app.workspaces import WORKSPACES

PAGE = Path(__file__).parents[1] / "docs" / "shortcuts.md"
_OPENING = """# Shortcuts

F1 shows this list in the window. On macOS, read Cmd for Ctrl. A workspace's keys act while the focus is in its panel;
after a click in the 3D view, keys fly the camera.
"""


def page_for(window):
    tables = (
        f"\n## {title}\n\n| keys | do |\n|---|---|\n" + "".join(f"| {keys} | {does} |\n" for keys, does in rows.items())
        for title, rows in sections(actions_of(window)).items()
    )
    return _OPENING + "".join(tables)


def spelt_out(keys):
    if digits := re.fullmatch(r"(.*)1 to .*9", keys):
        return [f"{digits[1]}{digit}" for digit in range(1, 10)]
    return keys.split(", ")


def test_the_page_is_the_sheet(window):
    assert PAGE.read_text("utf-8") == page_for(window)


def test_every_key_that_a_panel_binds_is_listed_under_its_workspace(window):
    listed = sections(actions_of(window))
    for workspace in WORKSPACES:
        panels = [window.panels[name] for name in workspace.panels]
        bound = [each.key() for panel in panels for each in panel.findChildren(QShortcut)]
        bound += [each.shortcut() for panel in panels for each in panel.findChildren(QAbstractButton)]
        known = {QKeySequence(key).toString() for keys in listed[workspace.title] for key in spelt_out(keys)}
        assert {key.toString() for key in bound} - {""} <= known, workspace.title


def test_no_two_menu_items_share_a_key(window):
    keys = [action.shortcut for action in actions_of(window) if action.shortcut]
    assert len(set(keys)) == len(keys)


def test_f1_opens_the_sheet_at_the_workspace_and_it_can_be_searched(qtbot, window):
    window.show_workspace("Buckets")
    qtbot.keyClick(window, QKeySequence("F1")[0].key())
    sheet = window.findChild(ShortcutSheet)
    assert sheet.list.topLevelItem(0).text(0) == "Buckets"
    sheet.search.setText("redo")
    assert sheet.list.topLevelItemCount() == 1
    assert sheet.list.topLevelItem(0).child(0).text(0) == "Ctrl+Shift+Z"
    sheet.close()
