"""Difix (Wu et al. 2025) as a repairer. It pins old libraries, so it runs in a Python of its own."""

import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from scenewright.core.errors import Cancelled, InputError
from scenewright.core.formats.images import read_image, write_image
from scenewright.core.progress import Reporter
from scenewright.core.repair.drawing import as_bytes, resized
from scenewright.core.repair.options import DIFIX, DIFIX_LICENCE, RepairOptions
from scenewright.core.repair.repairer import Repair, Request


class Difix:
    """It speaks to `difix_server.py` in lines of JSON, and passes pictures as files. `stack` ends the process."""

    name = DIFIX

    def __init__(self, options: RepairOptions, reporter: Reporter, stack: ExitStack) -> None:
        python, source, self._weights = options.difix_python, options.difix_source, options.difix_weights
        if not python or not source:
            raise InputError("Difix needs --difix-python, the Python of its environment, and --difix-source, its clone")
        if not (source / "src/pipeline_difix.py").is_file():
            raise InputError(f"{source}: has no src/pipeline_difix.py, so it is not a clone of nv-tlabs/Difix3D")
        if not options.trust_remote_code:
            raise InputError(f"{self._weights}: comes with Python code; allow it to run with --trust-remote-code")
        reporter.notice(DIFIX_LICENCE)
        reporter.progress("Loading the repairer", 0.0, self._weights)
        self._reporter, self._reader = reporter, stack.enter_context(ThreadPoolExecutor(1))
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command = [python, "-I", Path(__file__).with_name("difix_server.py"), source / "src", self._weights]
        pipes = subprocess.PIPE
        self._process = stack.enter_context(
            subprocess.Popen(list(map(str, command)), stdin=pipes, stdout=pipes, bufsize=0)
        )
        stack.callback(self._process.kill)
        self._await_answer("cannot load Difix")

    def repair(self, request: Request) -> Repair:
        files = {name: self._folder / f"{name}.png" for name in ("image", "reference", "output")}
        write_image(files["image"], as_bytes(request.render))
        write_image(files["reference"], resized(request.reference, request.view))
        assert self._process.stdin
        with suppress(OSError):  # it has died, which the answer shows
            self._process.stdin.write(json.dumps(files, default=str).encode() + b"\n")
        self._await_answer("Difix failed")
        return Repair(read_image(files["output"]) / np.float32(255))

    def _await_answer(self, failure: str) -> None:
        assert self._process.stdout
        line = self._reader.submit(self._process.stdout.readline)
        while not wait([line], 0.1).done:
            if self._reporter.should_stop():
                raise Cancelled
        try:
            problem = json.loads(line.result())["problem"]
        except (ValueError, KeyError, TypeError):
            problem = "its process ended without an answer"
        if problem:
            raise InputError(f"{self._weights}: {failure} ({problem})")
