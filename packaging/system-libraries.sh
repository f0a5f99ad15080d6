#!/bin/sh
# Installs what Python's venv, Qt, OpenGL and Xvfb need on Debian or Ubuntu, or prints the line that would.
set -eu
command -v dpkg-query >/dev/null || exit 0

packages="python3-venv xvfb xauth libgl1 libegl1 libgl1-mesa-dri libglx-mesa0 libglib2.0-0 libdbus-1-3 libfontconfig1
fonts-dejavu-core libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0
libxcb-shape0 libxcb-xinerama0 libxcb-xkb1 libsm6 libice6"

missing=""
for package in $packages; do
    # Newer releases have renamed some libraries with a t64 suffix.
    dpkg-query --show --showformat='${Status}\n' "$package" "${package}t64" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq$missing"
if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif sudo --non-interactive true 2>/dev/null; then
    sudo sh -c "$install"
else
    echo "Some system libraries are missing. Run this line, then try again:" >&2
    echo "    sudo apt-get update && sudo apt-get install -y$missing" >&2
    exit 1
fi
