"""What is shipped, and what the doctor says of an installation."""

import json
import shutil
import subprocess
import sys
import tarfile
import time
import zipfile
from pathlib import Path

import psutil
import pytest

from scenewright.app.cli import main
from scenewright.core.errors import Cancelled
from scenewright.core.progress import Reporter
from scenewright.core.stages.doctor import checkup, probes
from scenewright.core.stages.doctor.checkup import Probe, doctor
from scenewright.core.stages.doctor.findings import Health

ROOT = Path(__file__).parents[1]
PACKAGES = ("app", "core", "resources", "widgets")
PROBES = {probe.name: probe for probe in checkup.PROBES}
HANGS = Probe("Hangs", "signal:pause")


def files_in(root, folders):
    found = (file for folder in folders for file in (root / folder).rglob("*") if file.is_file())
    return {file.relative_to(root).as_posix() for file in found if "__pycache__" not in file.parts}


def test_a_wheel_made_from_the_sdist_holds_every_module_and_resource(tmp_path):
    def build(kind, folder):
        program = f"import setuptools.build_meta as backend; backend.build_{kind}({str(tmp_path)!r})"
        subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, capture_output=True)

    left_out = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    sources = shutil.copytree(ROOT, tmp_path / "sources", ignore=left_out)
    shipped = files_in(sources, PACKAGES)
    build("sdist", sources)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        sdist.extractall(tmp_path / "sdist", filter="data")
    build("wheel", next((tmp_path / "sdist").iterdir()))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name.removeprefix("scenewright/") for name in wheel.namelist() if ".dist-info/" not in name}
    assert "resources/shaders/splat.vert" in shipped
    assert packed == shipped


@pytest.mark.skipif(sys.platform != "linux", reason="the app is for Linux")
def test_the_menu_entry_names_the_app_where_it_is(tmp_path):
    app = shutil.copytree(ROOT / "packaging", tmp_path / "my apps & más")
    shutil.copy(ROOT / "resources/icon.svg", app / "scenewright.svg")
    home = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    subprocess.run([app / "add-to-menu.sh"], env=home, check=True)
    entry = (tmp_path / ".local/share/applications/scenewright.desktop").read_text("utf-8").splitlines()
    assert [line for line in entry if line.startswith("Exec")] == [f'Exec="{app}/scenewright" open %f']
    assert len(files_in(tmp_path, [".local"])) == 2
    subprocess.run([app / "add-to-menu.sh", "--remove"], env=home, check=True)
    assert not files_in(tmp_path, [".local"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_the_doctor_outlives_a_crash_a_hang_and_a_missing_display(monkeypatch, capsys):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    faulty = Probe("Crashes", "os:abort", "Mend it."), HANGS._replace(patience_s=0.3), Probe("Raises", "absent:probe")
    monkeypatch.setattr(checkup, "PROBES", (*faulty, PROBES["OpenGL"]))
    with pytest.raises(SystemExit) as stop:
        main(["doctor", "--json"])
    crash, hang, error, opengl = json.loads(capsys.readouterr().out)["findings"]
    assert stop.value.code == 1
    assert (crash["health"], crash["fix"]) == ("broken", "Mend it.")
    assert "did not end" in hang["found"]
    assert "No module named 'absent'" in error["found"]
    assert (opengl["health"], opengl["found"][:10]) == ("limited", "No display")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signal.pause")
def test_stopping_the_doctor_ends_its_probe(monkeypatch):
    monkeypatch.setattr(checkup, "PROBES", (HANGS,))
    before, soon_s = set(psutil.Process().children()), time.monotonic() + 0.2
    with pytest.raises(Cancelled):
        doctor(reporter=Reporter(should_stop=lambda: time.monotonic() > soon_s))
    assert set(psutil.Process().children()) <= before


@pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's")
def test_a_missing_library_and_an_unwritable_cache_come_with_their_fixes(monkeypatch):
    assert set(probes.DEBIAN_PACKAGES.values()) < set(
        (ROOT / "packaging/system-libraries.sh").read_text("utf-8").replace('"', " ").split()
    )
    monkeypatch.setattr(probes, "DEBIAN_PACKAGES", {"libc.so.6": "libc6", "libabsent.so.1": "libabsent1"})
    assert probes.system_libraries()[2].endswith("apt-get install libabsent1`")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(ROOT / "README.md"))
    health, found, fix = probes.cache()
    assert (health, "README.md" in found, "XDG_CACHE_HOME" in fix) == (Health.BROKEN, True, True)


def test_a_model_counts_as_cached_once_it_has_weights(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    for model, file in ("dinov2-small", "model.safetensors"), ("detr-resnet-50", "config.json"):
        (snapshot := tmp_path / f"models--facebook--{model}/snapshots/0123").mkdir(parents=True)
        (snapshot / file).touch()
    cached = [line.split()[0] for line in probes.models()[1].splitlines() if line.endswith("cached")]
    assert cached == ["facebook/dinov2-small"]
