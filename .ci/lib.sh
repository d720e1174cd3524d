# What .ci/run and the suites share. Source it from the repository's root.
set -euo pipefail

CACHE=${MDSTEP_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mdstep-ci}
TOOLS=${MDSTEP_CI_TOOLS:-$CACHE/tools}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
export MDSTEP_BIN=$CARGO_TARGET_DIR/debug/mdstep
SCRATCH=$(mktemp -d)
mkdir -p "$TOOLS"

servers=()
finish() {
  for pid in ${servers[@]+"${servers[@]}"}; do
    kill "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf --one-file-system "${SCRATCH:?}" || true
}
trap finish EXIT

# apt_install PACKAGE...
apt_install() {
  local missing=() as_root=()
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_tool FOLDER SPEC...: installs conda-forge packages once, into $TOOLS/FOLDER.
conda_tool() {
  local prefix=$TOOLS/$1
  shift
  [ ! -e "$prefix/.installed" ] || return 0
  command -v micromamba >/dev/null || { echo "micromamba is needed to install $*. Put it on PATH." >&2; return 1; }
  rm -rf "${prefix:?}"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
  touch "$prefix/.installed"
}

# pip_tool FOLDER PACKAGE...: installs Python packages once, into the virtual environment $TOOLS/FOLDER.
pip_tool() {
  local prefix=$TOOLS/$1
  shift
  [ ! -e "$prefix/.installed" ] || return 0
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet "$@"
  touch "$prefix/.installed"
}

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# serve LOG COMMAND...: starts a server, which is stopped by its id when the script ends.
serve() {
  local log=$1
  shift
  "$@" </dev/null >"$log" 2>&1 &
  servers=("$!" ${servers[@]+"${servers[@]}"})
}

# wait_for WHAT COMMAND...
wait_for() {
  local what=$1 deadline=$((SECONDS + 120))
  shift
  until "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || { echo "Gave up waiting for $what." >&2; return 1; }
    sleep 0.2
  done
}

# suite ARGUMENT...
suite() {
  "${MDSTEP_CI_CARGO:-cargo}" test --locked "$@"
}
