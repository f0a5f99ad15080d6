"""What the benchmarks share: whole-process timing, the real data and the independent scorers."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"
PROGRAM = Path(sys.executable).with_name("scenewright")


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_gb: float
    output: str

    @property
    def result(self):
        return json.loads(self.output)


def timed(*command, **environment):
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, text=True, env=os.environ | environment
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()}")
    return Timed(round(time.perf_counter() - began, 2), round(usage.ru_maxrss / 1e6, 2), output)


def scenewright(*arguments, **environment):
    return timed(PROGRAM, *arguments, "--json", **environment)


def tool(name, *arguments):
    return timed(sys.executable, SHARED / "tools" / f"{name}.py", *arguments).result


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
