#!/bin/sh
# check-installs.sh PHOTOS [KIND...]: installs each kind outside the checkout, and builds a scene from the photos there.
# The kinds are wheel, sdist, git (the last commit) and app.
set -eu
. "$(dirname "$0")/environments.sh"
photos=$(cd "$1" && pwd)
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
installed=$scratch/installed # the same for each kind, so that the kernels compile once

pack_sdist() {
    copy_sources "$scratch/sources"
    (cd "$scratch/sources" && "$installed/bin/python" -c "import setuptools.build_meta as b; b.build_sdist('..')" >/dev/null)
}

install_kind() {
    rm -rf "$installed"
    if [ "$1" = app ]; then
        "$root/packaging/build-app.sh"
        cp -R "$root/dist/Scenewright" "$installed"
        program=$installed/scenewright
        return
    fi
    environment "$installed"
    program=$installed/bin/scenewright
    case $1 in
    wheel)
        pack_sdist
        "$installed/bin/python" -m pip wheel --no-deps --no-cache-dir --wheel-dir "$scratch" "$scratch"/*.tar.gz
        install_into "$installed" "$scratch"/*.whl
        ;;
    sdist) pack_sdist && install_into "$installed" --no-cache-dir "$scratch"/*.tar.gz ;;
    git) install_into "$installed" "git+file://$root" ;;
    *) echo "$1: the kinds are wheel, sdist, git and app" >&2 && exit 2 ;;
    esac
}

# With a home of its own, and none of this shell's variables but the display's.
run() {
    xvfb-run --auto-servernum sh -c 'exec env -i HOME="$0" DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" "$@"' \
        "$scratch/home" "$program" "$@"
}

cd "$scratch"
for kind in ${*:-wheel sdist git app}; do
    echo "== $kind"
    install_kind "$kind"
    rm -rf project report.html
    touch stamp
    run doctor
    run build project "$photos" --seconds 3
    run report project -o report.html
    test -s report.html
    find home/.cache/scenewright -name '*.nbc' | grep -q . || { echo "$kind: no kernel was cached" >&2 && exit 1; }
    # Python itself compiles what the app ships only as source.
    if find "$installed" -newer stamp -type f ! -name '*.pyc' | grep .; then
        echo "$kind: wrote these into its own folder" >&2
        exit 1
    fi
    echo "== $kind works"
done
