"""notices.py [FOLDER...]: prints the licence texts of the crates that mdstep is built from, and of further packages."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NAMES = ("licen", "copying", "notice", "unlicense")


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def crates() -> list[tuple[Path, str]]:
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"))
    return [
        (Path(crate["manifest_path"]).parent, crate["license"]) for crate in metadata["packages"] if crate["source"]
    ]


def texts(folder: Path, licence: str) -> list[str]:
    """One level down too, where a crate keeps the C library that it bundles."""
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    found = sorted(path for path in paths if path.is_file() and path.name.lower().startswith(NAMES))
    return [path.read_text(errors="replace").strip() for path in found] or [f"Licensed under {licence}."]


if __name__ == "__main__":
    holders = defaultdict(list)
    for folder, licence in crates() + [(Path(name), "the terms in its package.json") for name in sys.argv[1:]]:
        for text in texts(folder, licence):
            holders[text].append(folder.name)
    for text, names in holders.items():
        print("=" * 80, ", ".join(dict.fromkeys(names)), "", text, "", sep="\n")
