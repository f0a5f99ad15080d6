"""Chooses the surface that is fastest here."""

import ctypes
import os
import re
from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext, QSurfaceFormat

from scenewright.widgets.viewport.cpu_surface import CpuSurface
from scenewright.widgets.viewport.frame import Frame, Surface

_GL_RENDERER = 0x1F01
_SOFTWARE = re.compile("llvmpipe|softpipe|swrast|swiftshader|software|basic render|gdi generic", re.IGNORECASE)


def request_core_profile() -> None:
    """Call before the application is made."""
    wanted = QSurfaceFormat()
    wanted.setVersion(3, 3)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setDepthBufferSize(24)
    QSurfaceFormat.setDefaultFormat(wanted)


def _lacks_glx() -> bool:
    """On X11, Qt aborts the program if it is asked for a context and the GLX driver is missing or broken."""
    if QGuiApplication.platformName() != "xcb":
        return False
    application: Any = QGuiApplication.instance()
    display, count = ctypes.c_void_p(application.nativeInterface().display()), ctypes.c_int()
    ctypes.CDLL("libGL.so.1").glXChooseFBConfig(display, 0, ctypes.byref(ctypes.c_int(0)), ctypes.byref(count))
    return not count.value


def opengl_renderer() -> str:
    """The name of what draws OpenGL 3.3 here, if anything does."""
    if _lacks_glx():
        return ""
    surface, context = QOffscreenSurface(), QOpenGLContext()
    surface.create()
    if not context.create() or context.format().version() < (3, 3) or not context.makeCurrent(surface):
        return ""
    renderer = str(context.functions().glGetString(_GL_RENDERER))
    context.doneCurrent()
    return renderer


def is_hardware(renderer: str) -> bool:
    return bool(renderer) and not _SOFTWARE.search(renderer)


def make_surface(on_shown: Callable[[Frame], None], on_failed: Callable[[str], None]) -> Surface:
    """SCENEWRIGHT_VIEWPORT=opengl or cpu overrides the choice."""
    choice = os.environ.get("SCENEWRIGHT_VIEWPORT", "").lower()
    if choice == "cpu" or (choice != "opengl" and not is_hardware(opengl_renderer())):
        return CpuSurface(on_shown, on_failed)
    from scenewright.widgets.viewport.gl_surface import GlSurface

    return GlSurface(on_shown, on_failed)
