"""The guide above the workspaces. The window goes somewhere else only when the user asks it to."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QProgressBar, QSizePolicy, QToolBar, QWidget

from scenewright.core.errors import InputError
from scenewright.core.stages.samples import Sample
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.tour.deeds import Deed, Witness
from scenewright.widgets.panels.tour.preparer import Preparer
from scenewright.widgets.panels.tour.steps import STEPS, Step
from scenewright.widgets.state.session import Session

_STYLE = """
#tour { background: palette(base); border-left: 3px solid palette(highlight); padding: 0; }
#tour QPushButton { padding: 5px 12px; }
#tour QToolButton { padding: 0 4px; }
#tour QToolButton::menu-indicator { image: none; }
"""
_TITLE_PX, _ICON_PX = 170, 18


class TourBar(QToolBar):
    """A tool bar, so that it spans the docks and its buttons stay in one place from step to step."""

    def __init__(self, session: Session) -> None:
        super().__init__(movable=False)
        self._session, self._document = session, session.document
        self.preparer, self._witness = Preparer(session, self), Witness(session, self)
        self.number, self._is_on = 0, False
        self._deeds: dict[Step, set[Deed]] = {}
        self._lay_out()
        self.hide()
        self._witness.saw.connect(self._note)
        self._document.opened.connect(self._follow_document)
        self._document.decisions_changed.connect(self._read_project)  # also each time that it has loaded
        for signal in self.preparer.changed, session.jobs.started, session.jobs.finished, session.presenting_changed:
            signal.connect(self._refresh)

    def _lay_out(self) -> None:
        self.setObjectName("tour")
        self.setStyleSheet(_STYLE)
        self.menu, self.place = QMenu(self), tool_button("", "format-list-checks", lambda _: None)
        self.menu.aboutToShow.connect(self._list_steps)
        self.place.setMenu(self.menu)
        self.place.setPopupMode(self.place.ToolButtonPopupMode.InstantPopup)
        self.place.setToolTip("All the steps")
        self.title, self._about = label(role="heading"), label(role="muted", wrap=True)
        self.title.setFixedWidth(_TITLE_PX)
        self.title.setIndent(4)
        self._mark, self.task, self._bar = label(), label(wrap=True), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(120)
        self.open_button = button("Open it", lambda: self.go_to(self.number), primary=True)
        self.back_button = button("Back", lambda: self.go_to(self.number - 1))
        self.next_button = button("Next", self._go_on)
        self.close_button = tool_button("", "close", lambda _: self.dismiss())
        self.close_button.setToolTip("Close the tour. Help > Guided tour brings it back.")
        buttons = self.open_button, self.back_button, self.next_button, self.close_button
        for each in buttons:
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # keys stay with the workspace
        task = row(self._mark, self.task)
        task.setStretchFactor(self.task, 1)
        heading, words = column(row(self.place, STRETCH), self.title), column(self._about, task)
        for each_column in heading, words:
            each_column.setSpacing(3)
        layout = row(heading, words, self._bar, *buttons, margin=6)
        layout.setStretchFactor(words, 1)
        self._body = QWidget()
        self._body.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._body.setLayout(layout)
        self.addWidget(self._body)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_words()

    def _fit_words(self) -> None:
        """A tool bar does not grow for text that wraps."""
        self._body.setFixedHeight(max(self._body.heightForWidth(self.width()), self._body.minimumSizeHint().height()))

    @property
    def step(self) -> Step:
        return STEPS[self.number]

    def begin(self, folder: Path | None = None, seconds: float | None = None) -> None:
        """With no folder, go on from where the tour was left."""
        if folder and folder.resolve() != self.preparer.folder:
            self.preparer.stop()
            self.number, self._deeds = 0, {}
        self.preparer.folder = (folder or self.preparer.folder).resolve()
        self.preparer.seconds = self.preparer.seconds if seconds is None else seconds
        self._is_on = True
        self.go_to(self.number)

    def go_to(self, number: int) -> None:
        self.number, preparer = number, self.preparer
        sample, is_idle = self.step.sample, not self._session.jobs.running
        if is_idle and sample is Sample.CAMPUS and not preparer.is_ready(sample):
            preparer.build_campus()
        if is_idle and not self._is_there() and (sample is Sample.CAMPUS or preparer.is_ready(sample)):
            self._document.open(preparer.project(sample))
        preparer.want(sample)
        if self._is_there():
            self._session.workspace_wanted.emit(self.step.workspace)
        self._read_project()

    def dismiss(self) -> None:
        self._is_on = False
        self.preparer.stop()
        self.hide()

    def shut_down(self) -> None:
        self.dismiss()
        self.preparer.jobs.shut_down()

    def tasks_left(self, step: Step) -> list[str]:
        """Those after the last that has been done, since there is more than one way to most things."""
        done = [place for place, deed in enumerate(step.tasks, 1) if deed in self._deeds.get(step, ())]
        return list(step.tasks.values())[max(done, default=0) :]

    def _go_on(self) -> None:
        if self.step is STEPS[-1]:
            self.number = 0
            self.dismiss()
        else:
            self.go_to(self.number + 1)

    def _is_there(self) -> bool:
        return self._document.path == self.preparer.project(self.step.sample)

    def _follow_document(self) -> None:
        if not self._document.path or self._document.path.parent != self.preparer.folder:
            self.dismiss()

    def _read_project(self) -> None:
        if self._is_on and self._is_there():
            with suppress(InputError):  # the panels name what is damaged
                self._deeds.setdefault(self.step, set()).update(self._witness.on_record())
        self._refresh()

    def _note(self, deed: Deed) -> None:
        if self._is_on and self._is_there() and deed not in (deeds := self._deeds.setdefault(self.step, set())):
            deeds.add(deed)
            self._refresh()

    def _list_steps(self) -> None:
        self.menu.clear()
        for number, step in enumerate(STEPS):
            look = ("circle-outline", "") if self.tasks_left(step) else ("check-circle", "good")
            text = f"{number + 1}.  {step.title}\t{step.workspace}"
            action = self.menu.addAction(icon(*look), text, partial(self.go_to, number))
            if step is self.step:
                self.menu.setDefaultAction(action)

    def _refresh(self) -> None:
        self.setVisible(self._is_on and not self._session.presenting)
        if not self._is_on:
            return
        step, is_there, progress = self.step, self._is_there(), self.preparer.progress
        icon_name, tone, words, offer = self._standing()
        self.place.setText(f"Step {self.number + 1} of {len(STEPS)}  ▾")
        self.title.setText(step.title)
        self._about.setText(step.about)
        self._mark.setPixmap(icon(icon_name, tone).pixmap(_ICON_PX, _ICON_PX))
        self.task.setText(words)
        self._bar.setVisible(bool(progress) and not is_there)
        self._bar.setValue(round(100 * progress.fraction) if progress else 0)
        self.open_button.setText(offer)
        self.open_button.setVisible(bool(offer))
        self.back_button.setEnabled(self.number > 0)
        self.next_button.setText("Finish" if step is STEPS[-1] else "Next")
        if self.next_button.property("primary") != (is_done := is_there and not self.tasks_left(step)):
            self.next_button.setProperty("primary", is_done)
            self.next_button.style().polish(self.next_button)
        self._fit_words()

    def _standing(self) -> tuple[str, str, str, str]:
        """An icon and its tone, what to tell the user, and the text of the button that opens the sample, if it can."""
        step, preparer, jobs = self.step, self.preparer, self._session.jobs
        if step.sample is Sample.CAMPUS and not preparer.is_ready(step.sample):
            if not jobs.running:
                return "arrow-right-circle", "accent", "The campus is not finished.", "Build it"
            if self._is_there():
                return "timer-sand", "muted", "Watch the cameras appear, and then the splats sharpen.", ""
        if self._is_there():
            if left := self.tasks_left(step):
                return "arrow-right-circle", "accent", left[0], ""
            return "check-circle", "good", f"Done. {step.afterwards}", ""
        if step.sample in preparer.failed:
            return "alert-circle-outline", "bad", "This step’s sample could not be made.", "Try again"
        if step.sample is not Sample.CAMPUS and not preparer.is_ready(step.sample):
            task = f" {preparer.progress.task}…" if preparer.progress else ""
            return "timer-sand", "muted", f"Making this step’s sample, which is kept for next time.{task}", ""
        if jobs.running:
            return "timer-sand", "muted", f"{jobs.title} is still running. Wait for it, or cancel it below.", ""
        return "arrow-right-circle", "accent", "This step’s sample is ready.", "Open it"
