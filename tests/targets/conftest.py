"""The suite at small odd sizes, and places to run code that this machine does not have."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STAND_IN = Path(__file__).parent / "stand_in"

SMALL_SIZES = {
    "add": "N=37 M=131",
    "attention": "H=3 T=37 D=19",
    "batchnorm": "N=3 C=5 H=19 W=23",
    "bmm": "B=3 M=37 K=21 N=43",
    "conv": "N=2 K=11 C=3 H=13 W=19 R=3",
    "jacobi": "N=37",
    "layernorm": "N=7 M=531",
    "matmul": "M=67 K=37 N=131",
    "mul": "N=3 M=1031",
    "reducemean": "N=5 M=1187",
    "relu": "N=7 M=67",
    "relu_ffn": "N=2 C=13 K=19 H=7 W=9",
    "rmsnorm": "N=11 M=67",
    "softmax": "N=13 M=131",
    "swiglu": "T=19 D=41 F=35",
    "trisolve": "N=43",
}
SWEEP_SEED = os.environ.get("DOJO_SWEEP_SEED") or str(random.randrange(10**6))


def pytest_collection_modifyitems(items):
    """Keeps a third of the cases that sweep the suite, unless the seed is "all"."""
    swept = [item for item in items if "suite_kernel" in item.fixturenames]
    if SWEEP_SEED != "all":
        for item in random.Random(SWEEP_SEED).sample(swept, 2 * len(swept) // 3):
            items.remove(item)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"DOJO_SWEEP_SEED={SWEEP_SEED}")


@pytest.fixture(params=sorted(path.stem for path in (ROOT / "bench/suite").glob("*.dojo")))
def suite_kernel(request):
    """Its file and the flags that fix its sizes."""
    flags = " ".join(f"--size {size}" for size in SMALL_SIZES[request.param].split())
    return f"{ROOT}/bench/suite/{request.param}.dojo {flags}"


@pytest.fixture
def target_file(tmp_path):
    def write(base, name="mine", **fields):
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps({"version": 1, "base": base, **fields}))
        return path

    return write


@pytest.fixture
def script(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def path_with_only(tmp_path):
    """Makes an environment that has this machine's C compiler and the programs named."""

    def make(*programs):
        folder = tmp_path / "bin"
        folder.mkdir()
        for name in ("cc", "as", "ld", *programs):
            (folder / name).symlink_to(shutil.which(name))
        return {"PATH": str(folder)}

    return make


@pytest.fixture(scope="session")
def stand_in_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    compile_it = ["cc", "-shared", "-fPIC", STAND_IN / "driver.c", "-o", folder / "libcuda.so.1"]
    subprocess.run(compile_it, check=True)
    return folder


@pytest.fixture
def cuda_on_cpu(monkeypatch, stand_in_driver):
    monkeypatch.setenv("CUDACXX", str(STAND_IN / "nvcc"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(stand_in_driver))
    return STAND_IN


@pytest.fixture(scope="session", autouse=True)
def own_opencl_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.mktemp("pocl")))
        yield


@pytest.fixture
def c_program(tmp_path):
    """Compiles a main file with some more words, and returns the program's path."""

    def build(text, words, compiler="cc"):
        (tmp_path / "main.c").write_text(text)
        command = f"{compiler} -O1 -Wall -Wextra -Werror -Iout main.c {words} -o main"
        subprocess.run(command.split(), check=True, cwd=tmp_path)
        return str(tmp_path / "main")

    return build
