# PyInstaller finds what Python and Qt need. Scenewright and its other libraries go in whole, as they are installed:
# they load modules by name, and numba, torch and transformers read source files. It also saves minutes of analysis.
import hashlib
import os
import sys
from fnmatch import fnmatch
from importlib.metadata import distribution, distributions
from importlib.util import find_spec

from PyInstaller.utils.hooks import collect_submodules

QT = ["Core", "Gui", "Widgets", "OpenGL", "OpenGLWidgets", "Svg", "Test"]
ANALYSED = {"pyside6-essentials", "shiboken6"}
# gsplat compiles against torch's headers on first use, which takes a regular install.
LEFT_OUT = {"altgraph", "gsplat", "ninja", "pip", "pyinstaller", "pyinstaller-hooks-contrib"}
UNUSED_PYTHON = {"antigravity", "distutils", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "readline", "test", "this"}
UNUSED_PYTHON |= {"_tkinter", "tkinter", "turtle", "turtledemo", "venv"}
UNUSED_FILES = [
    *("../*", "*.pth", "*.a", "*.h", "*/direct_url.json", "*/tests/*", "OpenGL/DLLS/*", "pyqtgraph/examples/*"),
    *("zstandard/_cffi*", "torch/lib/*test.so"),
    *("torch/include/*", "torch/test/*", "torch/bin/test_*", "torch/bin/*Test", "torch/bin/protoc*"),
    *("transformers/models/*.pyc", "diffusers/pipelines/*.pyc"),  # a job compiles the few that it uses
]
# The system's graphics driver needs the system's own, which may be newer.
OF_THE_SYSTEM = ("libstdc++.so", "libgcc_s.so", "libgbm.so", "libdrm.so", "libX11.so", "libX11-xcb.so")

files = [
    file
    for library in distributions()
    if library.name.lower().replace("_", "-") not in ANALYSED | LEFT_OUT
    for file in library.files
    if not any(fnmatch(str(file), pattern) for pattern in UNUSED_FILES)
]
standard = [spec for name in sorted(sys.stdlib_module_names - UNUSED_PYTHON) if (spec := find_spec(name))]
modules = [f"PySide6.Qt{name}" for name in QT]
for spec in standard:
    is_package = spec.submodule_search_locations
    modules += collect_submodules(spec.name, lambda name: ".test" not in name) if is_package else [spec.name]

analysis = Analysis(
    ["app_main.py"],
    datas=[(str(file.locate()), str(file.parent)) for file in files],
    hiddenimports=modules,
    excludes=sorted({file.parts[0].partition(".")[0] for file in files} | UNUSED_PYTHON),
)
# A wheel finds its shared libraries where they are, so the second copies that PyInstaller makes of them go.
places = {str(file.locate()): str(file) for file in files}
binaries = [
    (name, source, kind)
    for name, source, kind in analysis.binaries
    if places.get(os.path.normpath(source), name) == name and not name.startswith(OF_THE_SYSTEM)
]

# In a frozen app numba tells stale kernels by the executable alone, so that must change whenever the code does.
digest = hashlib.sha256(distribution("scenewright").read_text("RECORD").encode()).hexdigest()
options = [(option, None, "OPTION") for option in (f"X code={digest}", "X utf8")]
program = EXE(PYZ(analysis.pure), analysis.scripts, options, exclude_binaries=True, name="scenewright")
COLLECT(program, binaries, analysis.datas, name="Scenewright")
