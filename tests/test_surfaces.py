"""The choice of the viewport's surface."""

import os
import subprocess
import sys

import pytest

SHOW_WINDOW = """
from scenewright.app.launch import run_window
run_window(lambda window: (print(window.viewport.surface.name), window.close()))
"""


def test_the_window_starts_on_the_cpu_if_the_glx_driver_is_broken(qapp, tmp_path):
    if qapp.platformName() != "xcb":
        pytest.skip("needs X11")
    for vendor in "mesa", "nvidia", "indirect":
        (tmp_path / f"libGLX_{vendor}.so.0").touch()
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    environment.pop("SCENEWRIGHT_VIEWPORT", None)
    run = subprocess.run([sys.executable, "-c", SHOW_WINDOW], env=environment, capture_output=True, timeout=120)
    assert (run.returncode, run.stdout.strip()) == (0, b"CPU"), run.stderr
