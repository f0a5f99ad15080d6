"""Every job on a disk that fills up at some point of it. It mounts a small tmpfs, so it needs root on Linux."""

import random
import resource
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

from scenewright.core.errors import InputError, describe
from scenewright.core.progress import SILENT
from tests.benchmarks.harness import scratch
from tests.benchmarks.kills import context
from tests.benchmarks.small_jobs import JOBS, check_finished, check_nothing_is_half_done, do, fresh_copy

_PAGE = 4096


def _attempt(name, folder, file_bytes, answers):
    if file_bytes is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    try:
        do(name, folder, SILENT)
        answers.send("")
    except (InputError, OSError) as error:
        answers.send(describe(error))
    sys.exit()


def refusal(name, folder, file_bytes=None):
    """The job's message, or nothing if it finished. No file may grow past `file_bytes`."""
    ours, theirs = context().Pipe()
    (process := context().Process(target=_attempt, args=(name, folder, file_bytes, theirs))).start()
    process.join()
    assert not process.exitcode, f"{name} crashed with {process.exitcode}"
    return ours.recv()


def check_refusal(name, message, folder, reference):
    if message:
        assert str(folder) in message, f"{name}: names no file: {message}"
        check_nothing_is_half_done(name, folder, reference)
    else:
        check_finished(name, folder, reference)


def _bytes_in(folder):
    return sum(-(-path.stat().st_size // _PAGE) * _PAGE for path in folder.rglob("*") if path.is_file())


@contextmanager
def _small_disk(folder):
    def resize(size):
        subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)

    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder], check=True)
    try:
        yield resize
    finally:
        subprocess.run(["umount", folder], check=True)


def fill_during(name, root, rng, levels):
    """With ever more room, so that each attempt also has to go on from the one before."""
    reference, folder, figures = fresh_copy(name, root, root / "reference"), root / "disk", Counter()
    before = _bytes_in(reference)
    assert not refusal(name, reference)
    growth = max(_bytes_in(reference) - before, 8 * _PAGE)
    with _small_disk(folder) as resize:
        fresh_copy(name, root, folder)
        for level in range(levels):
            resize(max(before + round(growth * (level + rng.random()) / levels), _bytes_in(folder)))
            check_refusal(name, message := refusal(name, folder), folder, reference)
            assert not message or "space" in message or "full" in message, f"{name}: {message}"
            figures["refused" if message else "fitted"] += 1
            if not message:
                break
        resize("200m")
        assert not refusal(name, folder)
        check_finished(name, folder, reference)
    return figures


def run(levels=6, names=tuple(JOBS)):
    with scratch() as root:
        return sum((fill_during(name, root, random.Random(0), levels) for name in names), Counter())
