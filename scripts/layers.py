"""Fails on an include that goes against the groups below, or CMakeLists.txt's components.

usage: layers.py ROOT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# For each folder under src/, the others that it may include from.
_GROUPS = {
    "support": [],
    "core": ["support"],
    "frontend": ["support", "core"],
    "backend": ["support", "core"],
    "tune": ["support", "core", "frontend", "backend"],
    "driver": ["support", "core", "frontend", "backend", "tune"],
    # An application reaches the compiler only through include/dojo/.
    "apps": ["support"],
    "cli": ["support", "core", "frontend", "backend", "tune", "driver", "apps"],
}
# The folders that are no component, with the components that they stand on.
_CLIENTS = {
    "src/cli": ["bundle", "cluster", "quantise", "scaling", "training", "transport"],
    "python/binding": ["driver", "training"],
    "include/dojo": [],
}


def _reach_of_folders(root: Path) -> dict[str, set[str]]:
    """For each folder, those that it may include from."""
    by_name: dict[str, set[str]] = {}

    def reach_through(user: str, used: list[str]) -> set[str]:
        if late := [name for name in used if name not in by_name]:
            sys.exit(f"CMakeLists.txt: error: {user} uses {late[0]}, which is on no earlier line")
        return set().union(*(by_name[name] for name in used))

    reach: dict[str, set[str]] = {}
    pattern = r"^dojo_component\((\w+) IN (.*?)\sUSES([^)]*)\)"
    for name, own, uses in re.findall(pattern, (root / "CMakeLists.txt").read_text(), re.M | re.S):
        folders = {f"src/{folder}" for folder in own.split()}
        by_name[name] = folders | reach_through(name, re.findall(r"\bdojo_(\w+)", uses))
        reach |= {folder: _within_groups(folder, by_name[name]) for folder in folders}
    for folder, used in _CLIENTS.items():
        reach[folder] = {folder} | reach_through(folder, used)
    return reach


def _within_groups(folder: str, others: set[str]) -> set[str]:
    group = Path(folder).parts[1]
    return {other for other in others if Path(other).parts[1] in (group, *_GROUPS[group])}


def _includes(file: Path) -> Iterator[tuple[int, str]]:
    """Those of Dojo's own headers, other than the public ones."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        found = re.match(r'\s*#\s*include\s*["<](([^/">]+)/[^">]+)', line)
        if found and found[2] in (*_GROUPS, ".."):
            yield number, found[1]


def _mistakes(root: Path) -> Iterator[str]:
    reach = _reach_of_folders(root)
    for file in sorted(file for top in ("src", *_CLIENTS) for file in (root / top).rglob("*")):
        path = file.relative_to(root)
        if file.suffix not in (".h", ".cpp"):
            continue
        folder = next((folder for folder in reach if path.is_relative_to(folder)), None)
        if folder is None:
            yield f"{path.parent}: error: this folder is no component in CMakeLists.txt"
            continue
        for number, header in _includes(file):
            if not any(Path("src", header).is_relative_to(each) for each in reach[folder]):
                yield f"{path}:{number}: error: {folder} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(dict.fromkeys(_mistakes(Path(sys.argv[1])))) or 0)
