"""Follows a page as its reader would, with a method for each language of example."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from pages import ROOT

# What an example may need that `make test` does not install, and whether it is here.
_NEEDS = {
    r"import torch": ("PyTorch", lambda: find_spec("torch")),
    r'device="cuda"': ("a GPU", lambda: shutil.which("nvidia-smi") and find_spec("torch")),
    r"nvcc|--target cuda|cudaStream_t": ("nvcc", lambda: shutil.which("nvcc")),
    r"build-bench/models": (
        "`make models`",
        lambda: (ROOT / "build-bench/models").exists() and find_spec("tokenizers"),
    ),
    r"sentence-transformers/": ("a download", lambda: False),
    r"tests/cost_survey": ("cost_survey", lambda: Path("build/tests/cost_survey").exists()),
    r"pip install|apt-get install": ("`make test-packages` to try it", lambda: False),
}

# Searches and training end at a count, `make` only plans, and what is elsewhere is brought here.
_SHORTCUTS = {
    r"--measurements \d+": "",
    r"(dojo (?:tune|learn))(?!(?:.*\\\n)?.*--budget)": r"\1 --budget 30s",
    r"--budget \w+": "--budget 1h --measurements 1",
    r"(dojo learn(?:.*\\\n)?.*--measurements) 1": r"\1 4",
    r"(DOJO_PROPERTY_CASES|DOJO_TEST_POINTS)=\d+": r"\1=4",
    r"(dojo train .*--steps) \d+": r"\1 2",
    r"(?m)^make\b": f"make --dry-run -C {ROOT}",
    r"(?m)^srun .*? (?=dojo)": "",
    r"mpirun -n \d+": "mpirun --allow-run-as-root --oversubscribe -n 2",
    r"docker://registry\.example/": "oci:",
    r"--target \w+ --runner 'ssh board'": "--runner env",
    r"--endpoint [\w:/.]+": "--endpoint $ENDPOINT",
}

# The values that fragments take for granted.
_PYTHON_START = """
import numpy as np, scipy.sparse, tensordojo as td
pixels = np.ones((1, 64), np.float32)
prompt, token = np.ones((1, 12, 5, 64), np.float32), np.ones((1, 12, 1, 64), np.float32)
x, dense = np.ones((2, 1024), np.float32), np.eye(4096, 1024, dtype=np.float32)
"""
_C_AROUND = """#include <stdio.h>\n#include <stdlib.h>\n#include "softmax.h"
int main(void) {{ static float x[512], y[512]; int64_t n = 1;\n{}\nreturn code; }}"""
_CMAKE_START = """cmake_minimum_required(VERSION 3.25)\nproject(Reader C CXX)
add_executable(your_program examples/c/main.c)\n"""
_FORTRAN_AROUND = "program reader\nuse iso_c_binding\n{}\nif (status /= 0) error stop\nend program"


def lacking(example):
    return [
        name
        for pattern, (name, is_here) in _NEEDS.items()
        if re.search(pattern, example.text) and not is_here()
    ]


def _without_spaces(text):
    return "".join(text.split())


class Reader:
    def __init__(self, build, endpoint):
        path = [build, Path(sys.executable).parent, os.environ["PATH"]]
        self._environment = os.environ | {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": os.getcwd(),
            "ENDPOINT": endpoint,
        }

    def follow(self, example):
        self._place = example.place
        getattr(self, f"_{example.language}")(example)

    def _run(self, script):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{self._place}\n{script}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    def _text(self, example):
        """Output, a diagram or a synopsis; or a file that another example reads."""

    def _sh(self, example):
        script = example.text
        for pattern, shorter in _SHORTCUTS.items():
            script = re.sub(pattern, shorter, script)
        self._run(script)

    def _console(self, example):
        command, *moves = (line.split(" ", 1)[1] for line in example.text.splitlines())
        Path("moves.txt").write_text("\n".join(moves))
        assert "cannot" not in self._run(f"{command} < moves.txt"), self._place

    def _dojo(self, example):
        Path("example.dojo").write_text(example.text)
        self._run("dojo check example.dojo")

    def _schedule(self, example):
        Path("example.schedule").write_text(example.text)
        self._run("dojo apply matmul.dojo example.schedule --size K=64")

    def _python(self, example):
        is_whole = re.search("^import ", example.text, re.M)
        Path("example.py").write_text(("" if is_whole else _PYTHON_START) + example.text)
        self._run("python -W error::RuntimeWarning example.py")

    def _json(self, example):
        for document in [example.text] if example.file else example.text.splitlines():
            json.loads(document)

    def _c(self, example):
        if example.file:
            return
        is_gpus = "cl_mem" in example.text
        flags = ["--target cuda", "--target opencl"] if is_gpus else ["--size M=512"]
        headers = ""
        for flag in flags:
            headers += self._run(f"dojo build softmax.dojo {flag} -o . && cat softmax.h")
        if "=" in example.text:
            Path("example.c").write_text(_C_AROUND.format(example.text))
            self._run("cc -Werror example.c softmax.c -fopenmp -lm -o example && ./example")
            return
        # A header spells the stream's type out, so that it needs none of CUDA's.
        for declaration in example.text.replace("cudaStream_t", "struct CUstream_st *").split(";"):
            assert _without_spaces(declaration) in _without_spaces(headers), self._place

    def _cpp(self, example):
        include, statements = example.text.split("\n", 1)
        Path("example.cpp").write_text(f"{include}\nint main() {{{statements}}}")
        library = Path("build/dojo").resolve().parent
        linking = f"-L{library} -ldojo -Wl,-rpath,{library}"
        self._run(f"c++ -std=c++17 -I{ROOT}/include example.cpp {linking} -o example && ./example")

    def _cmake(self, example):
        Path("CMakeLists.txt").write_text(_CMAKE_START + example.text)
        self._run("cmake --install build --prefix ~/.local")
        self._run("cmake -S . -B project -G Ninja -DCMAKE_PREFIX_PATH=$HOME/.local")
        if "dojo_add_library" in example.text:
            self._run("cmake --build project && project/your_program")

    def _fortran(self, example):
        Path("example.f90").write_text(_FORTRAN_AROUND.format(example.text))
        self._run("dojo build softmax.dojo --fortran -o .")
        self._run("gfortran softmax.f90 example.f90 ./libsoftmax.so -o example && ./example")
