"""Runs the probes. Each has a process of its own, since a broken driver or library can crash or hang its caller."""

import json
import math
import platform
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import psutil

from scenewright.core.machine import CORES, RUN_MODULE
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.stages.doctor.findings import Checkup, Finding, Health

_POLL_S = 0.1
_LAST_LINES = 5


class Probe(NamedTuple):
    name: str
    function: str
    """`module:function`. It returns an `Answer`."""
    fix_if_it_dies: str = "Install Scenewright again, into a new environment."
    patience_s: float = 120
    note: str = ""


_OWN = f"{__package__}.probes"
PROBES = (
    Probe("Python libraries", f"{_OWN}:python_libraries"),
    Probe("System libraries", f"{_OWN}:system_libraries"),
    Probe("Cache", f"{_OWN}:cache"),
    Probe(
        "OpenGL",
        "scenewright.widgets.viewport.gl_probe:opengl",
        "Check that the display answers and that no system library is missing. If so, update the graphics driver, "
        "or set SCENEWRIGHT_VIEWPORT=cpu.",
    ),
    Probe("GPU", f"{_OWN}:gpu", "Install the NVIDIA driver again."),
    Probe("gsplat", f"{_OWN}:gsplat", "Train with `--device cpu`.", math.inf, "on a GPU it first builds, for minutes"),
    Probe("Models", f"{_OWN}:models"),
)


def doctor(*, reporter: Reporter = SILENT) -> Checkup:
    """Check this installation, and download nothing. Each `Finding` is also sent as an event."""
    findings = []
    for number, probe in enumerate(PROBES):
        findings.append(_examined(probe, number / len(PROBES), reporter))
        reporter.emit(findings[-1])
    python = f"{'app with ' * hasattr(sys, 'frozen')}Python {platform.python_version()}"
    machine = f"{CORES} cores, {psutil.virtual_memory().total / 2**30:.0f} GB"
    return Checkup(version("scenewright"), f"{python}, {platform.system()} {platform.machine()}, {machine}", findings)


def _examined(probe: Probe, fraction: float, reporter: Reporter) -> Finding:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        answer, log = Path(scratch, "answer"), Path(scratch, "log")
        with log.open("wb") as stream:
            command = [*RUN_MODULE, _OWN, probe.function, str(answer)]
            process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
        deadline_s = time.monotonic() + probe.patience_s
        try:
            while process.poll() is None and time.monotonic() < deadline_s:
                reporter.progress(f"Checking {probe.name}", fraction, probe.note)
                time.sleep(_POLL_S)
        finally:
            if hung := process.poll() is None:
                _end(process)
        reporter.progress(f"Checking {probe.name}", fraction)  # Ctrl-C ends the probe too, and that is no finding
        with suppress(FileNotFoundError, ValueError):
            health, *words = json.loads(answer.read_bytes())
            return Finding(probe.name, Health(health), *words)
        last_words = re.findall(r"(?m)^(?!Traceback)\S.*", log.read_text("utf-8", "replace"))[-_LAST_LINES:]
    cause = f"did not end in {probe.patience_s:g} s" if hung else f"crashed with exit code {process.returncode}"
    return Finding(probe.name, Health.BROKEN, "\n".join([f"The check {cause}", *last_words]), probe.fix_if_it_dies)


def _end(process: psutil.Popen) -> None:
    """With the compilers that it may have started."""
    with suppress(psutil.NoSuchProcess):
        for each in process, *process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()
