"""The program named by $CHECKPOINT_DRIVER, which opens checkpoints, kept from the real hub."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

DEFAULT = Path(__file__).parents[2] / "build/tests/checkpoint_driver"
PROGRAM = os.path.abspath(os.environ.get("CHECKPOINT_DRIVER", DEFAULT))


def load_array(path):
    array = np.load(path)
    return array.view(ml_dtypes.bfloat16) if array.dtype.kind == "V" else array


class Driver:
    def __init__(self, home):
        self.environment = {"HOME": str(home), "HF_HUB_OFFLINE": "1"}

    def run(self, model, status, **request):
        result = subprocess.run(
            [PROGRAM],
            input=json.dumps({"model": model, **request}, default=str),
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stderr
        return result

    def open(self, model, **request):
        return json.loads(self.run(model, 0, **request).stdout)

    def error(self, model, **request):
        return self.run(model, 1, **request).stderr

    def arrays(self, model, part="values"):
        with tempfile.TemporaryDirectory() as folder:
            self.open(model, dump=folder)
            ending = f".{part}.npy"
            files = Path(folder).glob("*" + ending)
            return {file.name.removesuffix(ending): load_array(file) for file in files}


@pytest.fixture
def driver(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Driver(tmp_path / "home")
