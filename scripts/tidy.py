"""Runs clang-tidy on one translation unit, unless it has passed with the same content before.

usage: scripts/tidy.py FILE
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = [
    "clang-tidy-19",
    "-p",
    "build",
    "--quiet",
    f"--extra-arg=-I{ROOT}/include",
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-ignored-optimization-argument",
]
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "dojo-tidy"


def digest_of(unit: Path) -> str | None:
    """Of the linter, its settings, the flags and every file that is included."""
    commands = json.loads((ROOT / "build/compile_commands.json").read_text())
    entry = next((entry for entry in commands if Path(entry["file"]) == unit), None)
    if entry is None:
        return None
    words = shlex.split(entry["command"])
    flags = words[: words.index("-o")]
    rule = subprocess.check_output([*flags, "-M", unit], cwd=entry["directory"], text=True)
    included = [
        Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", ""))[1:]
    ]
    folders = {folder for file in included for folder in file.parents}
    settings = sorted(file for folder in folders for file in folder.glob(".clang-tidy"))

    digest = hashlib.sha256(subprocess.check_output([TIDY[0], "--version"]))
    digest.update(repr([TIDY, flags]).encode())
    for file in included + settings:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def main() -> int:
    unit = Path(sys.argv[1]).absolute()
    digest = digest_of(unit)
    if digest and (PASSES / digest).exists():
        return 0
    run = subprocess.run([*TIDY, unit], capture_output=True, text=True)
    # That count is of what was suppressed in system headers.
    print(re.sub(r"(?m)^\d+ warnings? generated\.\n", "", run.stdout + run.stderr), end="")
    if digest and run.returncode == 0:
        PASSES.mkdir(parents=True, exist_ok=True)
        (PASSES / digest).touch()
    return int(run.returncode != 0)


if __name__ == "__main__":
    sys.exit(main())
