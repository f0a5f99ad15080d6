"""python -m tests.screenshots OUT [DEMO_DIR] writes the manual's pictures, by doing each job on the demo's samples.

It makes the samples afresh, or works on a copy of those in DEMO_DIR. Run it under Xvfb, on a quiet machine.
"""

import getpass
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from scenewright.app.window import MainWindow
from scenewright.core.options import DEMO_SECONDS
from scenewright.core.stages.demo import prepare
from scenewright.core.stages.review import Curation
from scenewright.core.stages.samples import Sample, ready_mark
from scenewright.core.stages.sequences import BUCKETS
from scenewright.widgets.panels.present.panel import PresentPanel
from tests.panels import panel_of, settle, wait_until

SIZE, QUALITY = (1280, 760), 72
SHORTER_S = {Sample.DANCE: 25}


class Photographer:
    def __init__(self, demo, out):
        self.window, self.demo, self.out = MainWindow(), demo, out
        self.session, self.document = self.window.session, self.window.session.document
        self.session.failed.connect(lambda message: print(message, file=sys.stderr))
        self.window.resize(*SIZE)
        self.window.show()

    def wait(self):
        wait_until(lambda: not self.session.jobs.running, timeout_s=1200)
        settle(self.window, 0.6)

    def go_to(self, sample, workspace):
        if self.document.path != self.demo / sample:
            self.document.open(self.demo / sample)
            self.wait()
        self.window.show_workspace(workspace)
        self.wait()

    def press(self, text):
        """The lowest button that begins so, since a workspace's tab may have the same name."""
        buttons = [each for each in self.window.findChildren(QAbstractButton) if each.isVisible() and each.isEnabled()]
        named = [each for each in buttons if each.text().startswith(text)]
        max(named, key=lambda each: each.mapTo(self.window, each.rect().center()).y()).click()
        self.wait()

    def take(self, name):
        self.window.messages.dismiss()
        self.wait()
        words = " ".join(each.text() for each in self.window.findChildren(QLabel) if each.isVisible())
        assert self.window.size().toTuple() == SIZE, f"{name} does not fit"
        assert str(self.demo.parent) not in words and not re.search(rf"\b{re.escape(getpass.getuser())}\b", words), (
            words
        )
        assert self.window.grab().save(str(self.out / f"{name}.jpg"), quality=QUALITY)


def first_sight(user):
    user.go_to(Sample.CAMPUS, "Scene")
    user.take("scene")
    user.window.files.open_demo(user.demo)
    user.take("tour")
    user.window.files.tour.dismiss()


def annotator(user):
    user.go_to(Sample.FOLD, "Graph")
    user.session.selection.select_pair(Curation(user.document.project).suspects(1)[0].photos)
    user.take("graph")
    user.go_to(Sample.FOLD, "Doppelgangers")
    user.take("doppelgangers")
    for text in "Reject (R)", "Reject (R)", "Re-solve":
        user.press(text)
    user.take("unfolded")
    sides = {0: "front", 7: "front", 11: "back", 25: "back", 29: "front", 35: "front"}
    photos = user.document.project.photos
    user.document.edit("Label", BUCKETS.changes({photos[at].id: (side,) for at, side in sides.items()}))
    user.go_to(Sample.FOLD, "Buckets")
    user.session.selection.select_photo(photos[11].name)
    user.take("buckets")


def engineer(user):
    user.go_to(Sample.BLOCKS, "Alignment")
    user.take("alignment")
    user.go_to(Sample.CAMPUS, "Verify")
    user.press("Verify")
    user.take("verify")
    user.go_to(Sample.FLIGHT, "Survey")
    user.press("Survey")
    user.take("survey")


def presenter(user):
    user.go_to(Sample.WALK, "Repair")
    panel = panel_of(user.window, "Repair")
    user.press("Suggest")
    panel.targets.list.setCurrentRow(0)
    user.press("Weak spots")
    user.take("weak-spots")
    panel.launcher.seconds.setValue(45)
    for text in "Weak spots", "Mark this view", "Repair":
        user.press(text)
    user.take("repair")

    user.go_to(Sample.CAMPUS, "Present")
    panel = user.window.findChild(PresentPanel)
    panel.tabs.setCurrentIndex(1)
    views = {view.name: view for view in user.document.scene.views}
    for view in views["ground/0033.jpg"], views["rising/0003.jpg"], views["aerial/0002.jpg"]:
        user.session.camera.go_to(view)
        user.press("Add key")
    user.session.camera.go_to(views["aerial/0013.jpg"])
    user.window.viewport.moved()
    user.take("path")

    user.go_to(Sample.DANCE, "Scene")
    user.session.playback.seek(sum(user.session.playback.span_s) / 2)
    user.take("dance")


def main(out, samples=None):
    os.environ["SCENEWRIGHT_AUTHOR"] = "annotator"
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        demo = Path(scratch).resolve() / "demo"
        if samples:
            shutil.copytree(samples, demo)
        out.mkdir(parents=True, exist_ok=True)
        for sample in Sample:
            if not (mark := ready_mark(demo, sample, DEMO_SECONDS)).exists():
                prepare(demo, sample, SHORTER_S.get(sample, DEMO_SECONDS))
                mark.touch()
        user = Photographer(demo, out)
        for job in first_sight, annotator, engineer, presenter:
            job(user)
        user.window.close()
    application.shutdown()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
