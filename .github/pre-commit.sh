#!/usr/bin/env bash
# The hook mdstep-audit. pre-commit's own Rust installer ignores Cargo.lock, so this builds mdstep itself, once, in
# pre-commit's clone of this revision.
set -euo pipefail

clone=$(cd "$(dirname "$0")/.." && pwd)
root=$clone/target/pre-commit
if [ ! -x "$root/bin/mdstep" ]; then
  if ! command -v cargo >/dev/null; then
    echo "mdstep-audit builds mdstep, and there is no cargo on the PATH. Install Rust, or use mdstep-audit-system." >&2
    exit 4
  fi
  # From the clone, so that the user's repository does not choose the toolchain.
  (cd "$clone" && cargo install --quiet --locked --no-default-features --path . --root "$root" --target-dir "$root/build")
  rm -rf "${root:?}/build"
fi
exec "$root/bin/mdstep" audit "$@"
