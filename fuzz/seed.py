"""seed.py TARGET FOLDER: writes a fuzz target's first inputs, from the tests' cases."""

import json
import re
import sys
from pathlib import Path

TESTS = Path(__file__).parent.parent / "tests"


def dialects() -> list[str]:
    lines = (line for name in ("guides", "run", "shell") for line in (TESTS / f"cases/{name}.jsonl").open())
    return [json.loads(line)["markdown"] for line in lines]


def attributes() -> list[str]:
    pattern = re.compile(r"^```\w+ (.+?)$|\A(?:---|\+\+\+)\n([\s\S]*?)\n(?:---|\+\+\+)$", re.MULTILINE)
    return [info or front_matter for guide in dialects() for info, front_matter in pattern.findall(guide)]


def analysis() -> list[str]:
    lines = (line for path in sorted(TESTS.glob("audit/cases/*.txt")) for line in path.open())
    return [line.replace("⏎", "\n") for line in lines if not line.startswith(("##", "==="))]


def markers() -> list[str]:
    return ["\x03out\r\n\x1b[31mred\x1b[0m\r\x1b]7770;n0nce;frame\x1b]7770;n0nce.設定\x08\x1b[2K"]


if __name__ == "__main__":
    seeds = {source.__name__: source for source in (dialects, attributes, analysis, markers)}[sys.argv[1]]()
    for number, seed in enumerate(seeds):
        Path(sys.argv[2], f"seed-{number}").write_text(seed)
