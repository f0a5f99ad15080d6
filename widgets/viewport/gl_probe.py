"""The doctor's check of OpenGL. It makes an application, so it needs a process of its own."""

from scenewright.core.machine import has_display
from scenewright.core.stages.doctor.findings import Answer, Health

_DRIVER = "For a faster viewport, install the graphics card's driver. It must offer OpenGL 3.3."


def opengl() -> Answer:
    if not has_display():
        return Health.LIMITED, "No display; all but the window works", "Start it from a desktop, or with `ssh -X`."
    from PySide6.QtGui import QGuiApplication

    from scenewright.widgets.viewport.surfaces import is_hardware, opengl_renderer, request_core_profile

    request_core_profile()
    application = QGuiApplication(["scenewright"])
    renderer = opengl_renderer()
    if is_hardware(renderer):
        return Health.OK, f"{renderer}, on {application.platformName()}"
    found = f"Only in software, by {renderer}" if renderer else "None"
    return Health.LIMITED, f"{found}; the CPU draws the viewport", _DRIVER
