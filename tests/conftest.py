"""What the suites share: some kernels, and the command, named by $DOJO, run as a user would."""

import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import tensordojo as td

ROOT = Path(__file__).parents[1]


class Dojo:
    def __init__(self):
        self.program = shutil.which(os.environ.get("DOJO", ROOT / "build/dojo"))
        assert self.program, "build the command, or name it in $DOJO"
        self.program = os.path.abspath(self.program)

    def start(self, line, env=None, **options):
        return subprocess.Popen(
            [self.program, *shlex.split(line)],
            env={**os.environ, **(env or {})},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )

    def __call__(self, line, status=0, **options):
        with self.start(line, **options) as process:
            try:
                # Only so that a hang ends.
                stdout, stderr = process.communicate(timeout=900)
            finally:
                process.kill()
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(line, status, stdout, stderr)

    def json(self, line, **options):
        return json.loads(self(line + " --json", **options).stdout)

    def error(self, line, status=1, **options):
        result = self(line, status, **options)
        assert not result.stdout
        return result.stderr


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def dojo(tmp_path, monkeypatch, shared_cache):
    """The command, in a directory that holds softmax.dojo and twice.dojo."""
    command = Dojo()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOJO_CACHE", str(shared_cache))
    shutil.copy(ROOT / "examples/softmax.dojo", tmp_path)
    Path("twice.dojo").write_text("kernel twice(x: f32[N]) -> y: f32[N]:\n    y[i] = 2 * x[i]\n")
    return command


@pytest.fixture
def fresh_cache(dojo, tmp_path, monkeypatch):
    monkeypatch.setenv("DOJO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def wrap_compiler(tmp_path):
    """Makes an environment whose C compiler runs some shell text first."""

    def wrap(text):
        script = tmp_path / "wrapped-cc"
        script.write_text(f'#!/bin/sh\n{text}\nexec cc "$@"\n')
        script.chmod(0o755)
        return {"CC": str(script)}

    return wrap


@pytest.fixture(scope="session")
def axpy():
    return td.compile("""
        kernel axpy(alpha: f32, x: f32[N, M], y: f32[N, M]) -> z: f32[N, M]:
            z[i, j] = alpha * x[i, j] + y[i, j]
    """)


@pytest.fixture(scope="session")
def stats():
    return td.compile("""
        kernel stats(x: f32[N]) -> (total: f32, backwards: f32[N]):
            total = sum[i](x[i])
            backwards[i] = x[N - 1 - i]
    """)


@pytest.fixture(scope="session")
def add_backwards():
    return td.compile("""
        kernel add_backwards(inout a: f32[N], b: f32[N], steps: size):
            for t in 0..steps:
                a[i] += b[N - 1 - i]
    """)


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the children that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
