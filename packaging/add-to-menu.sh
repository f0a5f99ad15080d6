#!/bin/sh
# Puts the app beside this script into your desktop's menu. Run it again after moving the folder. --remove undoes it.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/scenewright.desktop
icon=$data/icons/hicolor/scalable/apps/scenewright.svg

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$icon"
    exit
fi
case $here in *[\"\`\$\\%=]*)
    printf '%s: a menu cannot start a program from a folder with any of " ` $ \\ %% = in its path\n' "$here" >&2
    exit 2
    ;;
esac
install -D -m 644 "$here/scenewright.svg" "$icon"
mkdir -p "$data/applications"
{
    grep -v '^Exec=' "$here/scenewright.desktop"
    echo "Exec=\"$here/scenewright\" open %f"
} >"$entry"
echo "Wrote $entry"
