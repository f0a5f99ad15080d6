"""What the benchmarks share: whole-process timing, the real data and the independent scorers."""

import json
import os
import subprocess
import sys
import tempfile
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


# A child starts out with its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print("", time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(code)
"""


def timed(*command, **environment):
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    process = subprocess.run(launch, capture_output=True, text=True, env=os.environ | environment)
    if process.returncode:
        raise RuntimeError(f"{command} failed: {process.stderr}")
    seconds, peak_kb = map(float, process.stderr.split()[-2:])
    return Timed(round(seconds, 2), round(peak_kb / 1e6, 2), process.stdout)


def scenewright(*arguments, **environment):
    return timed(PROGRAM, *arguments, "--json", **environment)


def tool(name, *arguments):
    return timed(sys.executable, SHARED / "tools" / f"{name}.py", *arguments).result


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
