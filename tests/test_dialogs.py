"""The window's doctor, and serving from the window."""

from contextlib import closing

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from scenewright.core.serving.client import Client
from scenewright.core.stages.doctor import checkup
from scenewright.widgets.panels.doctor.dialog import DoctorDialog
from scenewright.widgets.panels.serve.dialog import ServeDialog
from tests.panels import wait_until
from tests.yard import facing_the_wall

pytest_plugins = ["tests.yard"]


def test_findings_show_as_they_come_and_closing_ends_the_check(window, monkeypatch):
    opengl = next(probe for probe in checkup.PROBES if probe.name == "OpenGL")
    monkeypatch.setattr(checkup, "PROBES", (opengl,))
    (dialog := DoctorDialog(window)).show()
    wait_until(dialog.copy.isEnabled)
    dialog.copy.click()
    assert dialog.checkup.findings[0].health != "broken"
    assert "OpenGL" in QGuiApplication.clipboard().text()

    monkeypatch.setattr(checkup, "PROBES", (checkup.Probe("Crashes", "os:abort"), checkup.Probe("", "signal:pause")))
    (dialog := DoctorDialog(window)).show()
    wait_until(lambda: "broken" in [each.text() for each in dialog.findChildren(QLabel)])
    assert not dialog.copy.isEnabled()
    dialog.reject()  # the window's fixture waits for the thread to end


def test_the_open_scene_is_served_on_loopback_until_the_job_is_cancelled(window, yard_project):
    session, notices = window.session, []
    session.document.open(yard_project)
    wait_until(lambda: session.document.scene)
    session.noticed.connect(notices.append)
    dialog = ServeDialog(session, window)
    dialog.port.setValue(0)
    dialog.confirm.click()
    wait_until(lambda: notices or not session.jobs.running)
    url = notices[0].split()[-1]
    assert url.startswith("http://127.0.0.1:")
    with closing(Client(url)) as client:
        assert client.view(facing_the_wall(3).cam_from_world).alpha[48, 64] > 0.9
    session.jobs.cancel()
    wait_until(lambda: not session.jobs.running)
