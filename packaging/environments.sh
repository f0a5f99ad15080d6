# Python environments for regular installs, under build/packaging. Sourced by the scripts beside it.
root=$(cd "$(dirname "$0")/.." && pwd)
work=$root/build/packaging
lock=$root/packaging/requirements.lock
export PIP_QUIET=2
export SOURCE_DATE_EPOCH=315532800 # byte code is then checked by content, not by date, and survives being copied

site_packages() {
    "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

# install_into ENVIRONMENT REQUIREMENT...
install_into() {
    python=$1/bin/python
    shift
    "$python" -m pip install --constraint "$lock" "$@"
}

# environment FOLDER: it sees the declared dependencies, which are installed once for all, and nothing else.
environment() {
    [ -x "$work/shared/bin/pip" ] || "${PYTHON:-python3}" -m venv "$work/shared"
    list='import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")'
    "$work/shared/bin/python" -c "$list" <"$root/pyproject.toml" >"$work/declared.txt"
    install_into "$work/shared" --requirement "$work/declared.txt"
    "$work/shared/bin/python" -m venv --without-pip "$1"
    site_packages "$work/shared" >"$(site_packages "$1")/shared.pth"
}

# copy_sources FOLDER: setuptools builds in place, and would pack what an earlier build left there.
copy_sources() {
    rm -rf "$1"
    mkdir -p "$1"
    (cd "$root" && cp -R app core docs packaging resources widgets ./*.md MANIFEST.in Makefile pyproject.toml "$1")
}
