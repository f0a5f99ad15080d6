"""The demo's guided tour, and the fold that it promises."""

from dataclasses import replace

from PySide6.QtCore import Qt

from scenewright.app.workspaces import WORKSPACES
from scenewright.core.formats.images import write_image
from scenewright.core.options import DEMO_SECONDS
from scenewright.core.progress import Progress
from scenewright.core.project.curation_topics import EXCLUDED, Verdict
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.demo import prepare
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.review import Curation
from scenewright.core.stages.samples import Sample, ready_mark
from scenewright.core.stages.worker import Failed, Succeeded
from scenewright.core.synthetic.paths import ground_path
from scenewright.widgets.panels.tour.deeds import Deed
from scenewright.widgets.panels.tour.steps import STEPS
from tests.panels import settle
from tests.shoot import CAMERA, errors_deg, models_of, picture

LEFT = Qt.MouseButton.LeftButton


def test_the_steps_visit_every_workspace_and_sample():
    assert {step.workspace for step in STEPS} == {workspace.title for workspace in WORKSPACES}
    assert {step.sample for step in STEPS} == set(Sample)
    assert {deed for step in STEPS for deed in step.tasks} == set(Deed)


def test_the_tour_waits_for_the_user_and_notices_what_they_do(window, qtbot, tmp_path, small_campus, monkeypatch):
    def make(sample):
        import_inputs(tmp_path / sample, [small_campus / "images"])
        ready_mark(tmp_path, sample, DEMO_SECONDS).touch()

    tour, document, asked = window.files.tour, window.session.document, []
    background = tour.preparer.jobs
    monkeypatch.setattr(background, "start", lambda _, job: asked.append(job.args[2]))
    make(Sample.CAMPUS)
    window.files.open_demo(tmp_path)
    settle(window)
    assert document.path.name == "campus" and "Drag" in tour.task.text() and asked[0] is Sample.FOOTAGE
    window.viewport.moved()
    assert "Click a photo" in tour.task.text()

    qtbot.mouseClick(tour.next_button, LEFT)
    background.reported.emit(Progress("Filming", 0.5, None))
    assert "Filming" in tour.task.text()
    background.reported.emit(Failed("The disk is full."))
    assert "disk is full" in window.messages.messages[-1] and asked[-1] is Sample.FOLD
    qtbot.mouseClick(tour.open_button, LEFT)
    assert asked[-1] is Sample.FOOTAGE
    make(Sample.FOOTAGE)
    background.reported.emit(Succeeded(None))
    assert document.path.name == "campus"

    qtbot.mouseClick(tour.open_button, LEFT)
    settle(window)
    assert document.path.name == "footage" and tour.tasks_left(tour.step)
    document.edit("Exclude", EXCLUDED.changes({document.project.photos[0].id: True}))
    assert tour.task.text().startswith("Done")

    window.files.close()
    assert not tour.isVisible()
    window.files.open_demo()
    settle(window)
    assert tour.isVisible() and document.path.name == "footage" and tour.task.text().startswith("Done")


def test_the_fold_is_real_and_rejecting_its_first_claims_undoes_it(tmp_path):
    views = ground_path(CAMERA, 36)
    for view in views:
        write_image(tmp_path / "campus-photos" / view.name, picture(view))
    prepare(tmp_path, Sample.FOLD)
    project, truth = tmp_path / Sample.FOLD, [replace(view, name=view.name.removeprefix("ground/")) for view in views]
    assert (errors_deg(models_of(project)[0], truth) > 15).mean() > 0.3
    for _ in range(3):
        Curation.open(project).judge_claims([0, 1], Verdict.REJECT)
        if not calibrate(project).may_be_folded:
            break
    errors = errors_deg(models_of(project)[0], truth)
    assert len(errors) == 36 * 35 // 2 and errors.max() < 15
