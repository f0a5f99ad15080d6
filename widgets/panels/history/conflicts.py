"""What two people decided differently, settled one at a time or all at once."""

from PySide6.QtWidgets import QCheckBox, QWidget

from scenewright.core.project.decisions import Decisions
from scenewright.core.project.merging import Conflict, settle
from scenewright.core.stages.reconcile import describe_conflict, photo_ids_in
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.state.session import Session


class ConflictBox(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(visible=False)
        self._document, self._selection = session.document, session.selection
        self._curation: Curation | None = None
        self._raised: list[Conflict] = []
        self.open: list[Conflict] = []
        self._at = 0
        self.heading, self.text = label(role="warning"), label(wrap=True)
        self.text.setMinimumWidth(1)
        self.mine_button = button("Keep mine", lambda: self._settle(take_theirs=False))
        self.theirs_button = button("Take theirs", lambda: self._settle(take_theirs=True))
        self.skip_button = tool_button("Skip", "chevron-right", lambda _: self._skip())
        self.for_all = QCheckBox("The same for all")
        heading, choices = row(self.heading, STRETCH, self.skip_button), row(self.mine_button, self.theirs_button)
        self.setLayout(column(heading, self.text, choices, self.for_all))
        self._document.opened.connect(lambda: self.show_conflicts(None, []))

    def show_conflicts(self, curation: Curation | None, conflicts: list[Conflict]) -> None:
        self._curation, self._raised, self._at = curation, conflicts, 0
        self.for_all.setChecked(False)
        self.refresh()
        self._point_out()

    def refresh(self) -> None:
        """A conflict is open while the decision that raised it stands, so undoing a choice brings it back."""
        project = self._document.project
        self.open = [each for each in self._raised if project and _stands(each, project.decisions)]
        self.setVisible(bool(self.open))
        if self.open and self._curation:
            self._at %= len(self.open)
            self.heading.setText(f"Conflict {self._at + 1:,} of {len(self.open):,}")
            words = describe_conflict(self._curation, self.open[self._at])
            self.text.setText(f"{words.about}\n\nMine: {words.mine}\n\nTheirs: {words.theirs}")
            for each in self.for_all, self.skip_button:
                each.setVisible(len(self.open) > 1)

    def _skip(self) -> None:
        self._at += 1
        self.refresh()
        self._point_out()

    def _settle(self, take_theirs: bool) -> None:
        chosen = self.open if self.for_all.isChecked() else [self.open[self._at]]
        self._document.decide(lambda decisions: settle(decisions, chosen, take_theirs))
        self._point_out()

    def _point_out(self) -> None:
        """Select the photo or pair in question, so that the other panels show it."""
        if self.open and self._curation:
            index_of, ids = self._curation.labels.index_of, photo_ids_in(self.open[self._at])
            names = [self._curation.name_of(index_of[each]) for each in ids if each in index_of]
            if len(names) == 2:
                self._selection.select_pair((names[0], names[1]))
            elif names:
                self._selection.select_photo(names[0])


def _stands(conflict: Conflict, decisions: Decisions) -> bool:
    edit = decisions.origin(conflict.topic, conflict.key)
    return edit is not None and edit.id == conflict.mine.id
