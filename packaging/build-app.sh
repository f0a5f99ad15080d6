#!/bin/sh
# Builds dist/Scenewright, a folder that runs on Linux with no Python installed.
set -eu
. "$(dirname "$0")/environments.sh"
"$root/packaging/system-libraries.sh" # those of Qt go into the app

environment "$work/app"
copy_sources "$work/sources"
install_into "$work/app" "$work/sources[models]" "pyinstaller>=6.22,<7"
"$work/app/bin/pyinstaller" --noconfirm --log-level WARN --workpath "$work/pyinstaller" --distpath "$root/dist" \
    "$root/packaging/app.spec"
cd "$root/dist/Scenewright/_internal"
strip --strip-unneeded libpython* llvmlite/binding/*.so torch/lib/libtorch_cpu.so zstandard/*.so # the others gain little
cd "$root"
cp packaging/add-to-menu.sh packaging/scenewright.desktop dist/Scenewright
cp resources/icon.svg dist/Scenewright/scenewright.svg
du -sh dist/Scenewright
