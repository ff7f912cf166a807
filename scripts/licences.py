"""Copies a wheel, adding the licence of each library that is bundled or compiled into it.

usage: licences.py WHEEL FOLDER

The licences come from the packages that installed the libraries, through dpkg or rpm.
"""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from auditwheel.wheeltools import InWheel

# A header of each library that leaves no shared object in the wheel.
_HEADERS = [
    "cereal/cereal.hpp",
    "CLI/CLI.hpp",
    "cpu_features/cpu_features_macros.h",
    "eigen3/Eigen/Core",
    "fmt/core.h",
    "nlohmann/json.hpp",
    "protozero/pbf_reader.hpp",
    "toml++/toml.h",
]


def _output_of(*command: str) -> list[str]:
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def _debian_licences(name: str) -> tuple[str, list[Path]]:
    owners = _output_of("dpkg-query", "--search", f"*/{name}")
    if not owners:
        return "", []
    package = re.split("[:,]", owners[0])[0]
    notice = Path("/usr/share/doc", package, "copyright")
    if not notice.exists():
        return package, []
    # Debian's notices refer to the well-known licences, and do not repeat them.
    text = notice.read_text(errors="replace")
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)
    return package, [notice, *filter(Path.is_file, map(Path, sorted(set(cited))))]


def _rpm_licences(name: str) -> tuple[str, list[Path]]:
    for folder in ("/usr/lib64", "/usr/lib", "/usr/include"):
        if (path := Path(folder, name)).exists():
            files = _output_of("rpm", "--query", "--licensefiles", "--file", str(path))
            package = _output_of("rpm", "--query", "--queryformat=%{NAME}", "--file", str(path))
            return package[0], [Path(file) for file in files if Path(file).is_file()]
    return "", []


def _licences_of(name: str) -> tuple[str, list[Path]]:
    """The package that installed a file of that name, and its licence files."""
    for tool, find in (("dpkg-query", _debian_licences), ("rpm", _rpm_licences)):
        if shutil.which(tool):
            package, files = find(name)
            if files:
                return package, files
    sys.exit(f"error: no package of dpkg or rpm gives the licence of {name}, which the wheel holds")


def _nanobind_licences() -> tuple[str, list[Path]]:
    files = distribution("nanobind").files or []
    return "nanobind", [Path(file.locate()) for file in files if file.name.startswith("LICENSE")]


def _add_licences(tree: Path) -> None:
    sources = {header: _licences_of(header) for header in _HEADERS}
    sources["nanobind"] = _nanobind_licences()
    for library in sorted(tree.glob("*.libs/*")):
        # auditwheel puts a hash into each name.
        sources[library.name] = _licences_of(re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name))

    folder = next(tree.glob("*.dist-info")) / "licenses" / "bundled"
    for package, files in sources.values():
        (folder / package).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, folder / package / file.name)
    lines = [f"{part}: {package}\n" for part, (package, _) in sources.items()]
    heading = "Each library in this wheel, and the folder here that holds its licence.\n\n"
    (folder / "INDEX").write_text(heading + "".join(lines))


if __name__ == "__main__":
    wheel, destination = map(Path, sys.argv[1:])
    with InWheel(wheel, destination / wheel.name) as unpacked:
        _add_licences(Path(unpacked))
