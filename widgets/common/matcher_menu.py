"""Choosing learned matchers, and taking scores from an outside classifier."""

from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QToolButton

from scenewright.core.graph.sequences import Role
from scenewright.core.options import Matcher
from scenewright.core.project.curation_topics import PAIR_MATCHERS, ROLE_MATCHERS, pair_key
from scenewright.core.project.decisions import Topic
from scenewright.core.stages.decision_lists import apply_list
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.review import Curation, has_only_imported_poses
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import tool_button
from scenewright.widgets.state.review import SharedReview
from scenewright.widgets.state.session import Session

_NAMES = {Matcher.SIFT: "SIFT", Matcher.LIGHTGLUE: "SuperPoint + LightGlue", Matcher.LOFTR: "EfficientLoFTR"}


def matcher_button(session: Session) -> QToolButton:
    made = tool_button("Matchers", "tune-variant", lambda _: None)
    menu, reader = QMenu(made), Background(made)
    reader.failed.connect(session.failed)
    menu.aboutToShow.connect(partial(_fill, menu, session, reader))
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def _fill(menu: QMenu, session: Session, reader: Background) -> None:
    review, jobs = SharedReview.of(session), session.jobs
    menu.clear()
    for earlier in menu.findChildren(QMenu):
        earlier.deleteLater()
    if not (curation := review.curation):
        return
    path, options = curation.project.path, curation.project.calibration_options()

    def add_choices(title: str, topic: Topic[Matcher], key: str) -> None:
        choices = menu.addMenu(title)
        for matcher, name in ((None, "Default"), *_NAMES.items()):
            edit = partial(session.document.edit, f"{title}: match with {name}", topic.changes({key: matcher}))
            item = choices.addAction(name, edit)
            item.setCheckable(True)
            item.setChecked(curation.decisions.of(topic).get(key) is matcher)

    if pair := review.selected_pair:
        add_choices("This pair", PAIR_MATCHERS, curation.key_of(*pair))
    for first, second in combinations_with_replacement(Role, 2):
        add_choices(f"{first.capitalize()} with {second}", ROLE_MATCHERS, pair_key(first, second))
    menu.addSeparator()
    hard = menu.addMenu("Solve the hard pairs with")
    hard.setEnabled(not jobs.running)
    redo = has_only_imported_poses(curation.project)
    for matcher, name in _NAMES.items():
        job = deferred("calibrate:calibrate", path, replace(options, hard_pair_matcher=matcher), redo=redo)
        hard.addAction(name, partial(jobs.start, "Solving", job))
    comparison = deferred("calibrate:compare_matchers", path)
    hard.addAction("Each, and keep the best", lambda: jobs.start("Comparing matchers", comparison))
    menu.addAction("Import scores or verdicts…", lambda: _import_list(menu, session, reader))


def _import_list(menu: QMenu, session: Session, reader: Background) -> None:
    name, _ = QFileDialog.getOpenFileName(menu, "Import scores or verdicts", "", "Tables (*.csv *.tsv *.txt);;All (*)")
    if name and (curation := SharedReview.of(session).curation):

        def tell(count: int) -> None:
            session.document.decide(lambda decisions: decisions.refresh())
            session.noticed.emit(f"{Path(name).name}: took {count:,} decisions. Re-solve to apply them.")

        reader.request(lambda: apply_list(Curation.open(curation.project.path), Path(name)), tell)
