"""Fails on an include that goes against the layers, which are the components in CMakeLists.txt.

usage: layers.py ROOT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders that are no component, with the components that they stand on.
_FRONT_ENDS = {
    "src/cli": ["bundle", "cluster"],
    "src/api": ["driver"],
    "python/binding": ["driver"],
    "include/dojo": [],
}


def _reach_of_folders(root: Path) -> dict[str, set[str]]:
    """For each folder, the folders under src/ that it may include from."""
    reach: dict[str, set[str]] = {}

    def add(folder: str, used: list[str]) -> None:
        if late := [name for name in used if f"src/{name}" not in reach]:
            sys.exit(f"CMakeLists.txt: error: {folder} uses {late[0]}, which is on no earlier line")
        reach[folder] = {Path(folder).name}.union(*(reach[f"src/{name}"] for name in used))

    text = (root / "CMakeLists.txt").read_text()
    for name, uses in re.findall(r"^dojo_component\((\w+)([^)]*)\)", text, re.M):
        add(f"src/{name}", re.findall(r"\bdojo_(\w+)", uses))
    for folder, used in _FRONT_ENDS.items():
        add(folder, used)
    return reach


def _includes(file: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if found := re.match(r'\s*#\s*include\s*["<]([^/">]+)/', line):
            yield number, found[1]


def _mistakes(root: Path) -> Iterator[str]:
    reach = _reach_of_folders(root)
    layers = {folder.name for folder in (root / "src").iterdir() if folder.is_dir()}
    for name in sorted(layers):
        if f"src/{name}" not in reach:
            yield f"src/{name}: error: this folder is no component in CMakeLists.txt"
    for folder, allowed in reach.items():
        for file in sorted((root / folder).rglob("*")):
            if file.suffix not in (".h", ".cpp"):
                continue
            for number, layer in _includes(file):
                if layer in (layers | {".."}) - allowed:
                    place = f"{file.relative_to(root)}:{number}"
                    yield f"{place}: error: {folder} may not include from {layer}/"


if __name__ == "__main__":
    sys.exit("\n".join(_mistakes(Path(sys.argv[1]))) or 0)
