"""What the window keeps after use. The hour-long version is tests/benchmarks/soak.py."""

import gc
import shutil
import threading
import weakref

import pytest
from PySide6.QtWidgets import QDialog

from scenewright.core import api
from tests.benchmarks import using
from tests.benchmarks.soak import kinds_of_qobject, sample
from tests.panels import wait_until


@pytest.fixture(scope="module")
def trained(tmp_path_factory, small_campus):
    project = tmp_path_factory.mktemp("leaks") / "project"
    api.build(project, [small_campus], training=api.TrainingOptions(steps=20))
    return project


def visit_everything(window, project):
    """Returns weak references to the project's parts."""
    window.files.open_paths([project])
    using.rest(window)
    for title, _ in using.workspaces(window):
        window.show_workspace(title)
        using.rest(window, 0.02)
    for name in "Export…", "Shortcuts…":
        window.commands[name][1].trigger()
        using.rest(window)
        window.findChild(QDialog).close()
        using.rest(window)
    document = window.session.document
    parts = {name: weakref.ref(getattr(document, name)) for name in ("model", "splats")}
    window.files.close()
    using.rest(window)
    return parts


def test_a_closed_project_is_freed_and_leaves_nothing_behind(window, trained, tmp_path):
    samples, kinds = [], []
    for name in "ab":
        parts = visit_everything(window, shutil.copytree(trained, tmp_path / name))
        gc.collect()
        assert [name for name, part in parts.items() if part() is not None] == []
        samples.append(sample(window))
        kinds.append(kinds_of_qobject(window))
    assert not kinds[1] - kinds[0]
    for count in "python_threads", "open_files", "children", "widgets":
        assert samples[1][count] <= samples[0][count], count


def test_garbage_is_destroyed_on_the_ui_thread(window):
    destroyed_on = []

    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            destroyed_on.append(threading.current_thread())

    (maker := threading.Thread(target=lambda: [Cycle() and None for _ in range(100_000)])).start()
    maker.join()
    wait_until(lambda: len(destroyed_on) == 100_000, timeout_s=30)
    assert set(destroyed_on) == {threading.main_thread()}
