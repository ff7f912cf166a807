"""What a report's figures depend on: the machine, and the versions of all that ran."""

import hashlib
import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def describe_machine() -> dict[str, str]:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M))
    processor = cpu.get("model name", platform.machine())
    if "cpu family" in cpu:  # A virtual machine's model name may not say which generation it is.
        processor += f" (family {cpu['cpu family']}, model {cpu['model']})"
    return {
        "processor": processor,
        "cores": str(len(os.sched_getaffinity(0))),
        "system": platform.platform(),
    }


def describe_versions(dojo: Path | None, peers: list[str]) -> dict[str, str]:
    optional = {"openblas": "scipy-openblas32", "openvino": "openvino"}
    packages = ["torch", "onnxruntime", *(optional[peer] for peer in peers if peer in optional)]
    versions = {name: metadata.version(name) for name in packages}
    versions["python"] = platform.python_version()
    versions["cc"] = _version_of(*os.environ.get("CC", "cc").split())
    if dojo:
        versions["dojo"] = f"{_version_of(str(dojo))} (sha256 {sha256(dojo)})"
    return versions


def _version_of(*command: str) -> str:
    done = subprocess.run([*command, "--version"], capture_output=True, text=True, check=False)
    return done.stdout.partition("\n")[0] or "unknown"
