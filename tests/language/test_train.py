"""`dojo train`: its checkpoints, and what makes a model smaller."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from micro_run import (
    CONFIG,
    CONTEXT,
    SHAPE,
    TEXT,
    TRAIN,
    files_in,
    losses_of,
    weights_in,
    write_inputs,
)

import tensordojo as td

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def inputs(dojo):
    write_inputs()


def held_out_loss(folder):
    lm, ids = td.LanguageModel(folder), list(TEXT.encode()[-(len(TEXT) // 10) :])
    starts = range(0, len(ids) - CONTEXT, CONTEXT)
    return np.mean([losses_of(lm, ids[start : start + CONTEXT + 1]) for start in starts])


def test_a_lone_config_learns_bytes_and_generates(dojo):
    report = dojo.json(f"{TRAIN} --steps 300 --lr 0.02 -o out")
    assert len(report["losses"]) == 300 and report["tokens_per_second"] > 0
    assert report["losses"][0] > 5 and report["validation_loss"] < 2
    assert held_out_loss("out") == pytest.approx(report["validation_loss"], abs=1e-4)
    assert set(dojo("generate out --prompt '12 and' --max-tokens 9").stdout) <= set(TEXT)
    assert Path("out/curves.html").read_text().count("<circle") == len(report["validations"]) == 10

    stopped = dojo.json(f"{TRAIN} --steps 300 --lr 0.02 --stop-at 2.5 -o early")
    *before, last = (each["loss"] for each in stopped["validations"])
    assert last <= 2.5 < min(before, default=3) and stopped["steps"] < 300


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM])
def test_a_run_that_is_ended_resumes_to_the_same_bits(dojo, sent):
    line = f"{TRAIN} --steps 1500 --validate-every 1 --validation-tokens 1"
    whole = dojo.json(f"{line} --save-every 1500 -o whole")
    # It cannot finish, since nobody reads the lines that fill its pipe.
    with dojo.start(f"{line} --save-every 50 -o cut") as process:
        next(each for each in process.stderr if each.startswith("step 120 "))
        process.send_signal(sent)
        process.communicate()
    resumed = dojo.json(f"{line} --save-every 1500 -o cut")
    assert 100 <= resumed["resumed_after"] < 1500
    assert resumed["losses"] == whole["losses"]
    assert files_in("cut") == files_in("whole")


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(dojo):
    line = f"{TRAIN} --steps 200 --lr 1 --weight-decay 1000 --warmup 0 --save-every 1 -o out"
    step, kept = re.search(r"not finite at step (\d+).* step (\d+)", dojo.error(line)).groups()
    assert 0 < int(kept) == int(step) - 1
    assert all(np.isfinite(each).all() for each in weights_in("out").values())


def test_no_run_takes_the_place_of_another(dojo):
    first = dojo.json(f"{TRAIN} --steps 20 -o out")
    Path("out/notes.txt").write_text("mine")
    before = files_in("out")
    assert dojo.json(f"{TRAIN} --steps 20 -o out")["losses"] == first["losses"]
    assert "--seed was 0, and is 1" in dojo.error(f"{TRAIN} --steps 20 --seed 1 -o out")
    assert "20 steps already" in dojo.error(f"{TRAIN} --steps 10 -o out")
    assert "being read" in dojo.error(f"train out --data text.txt {SHAPE} --steps 9 -o out --force")
    shutil.copytree("out", "copy")
    assert "`dojo train` made" in dojo.error("quantize copy --weights int8 -o out")
    Path("text.txt").write_text(TEXT + "More.")
    assert "the data differed" in dojo.error(f"{TRAIN} --steps 20 -o out")
    assert files_in("out") == before
    assert dojo.json(f"{TRAIN} --steps 5 -o out --force")["resumed_after"] == 0
    assert Path("out/notes.txt").read_text() == "mine"


def test_a_run_keeps_what_is_added_and_notices_damage(dojo):
    dojo(f"{TRAIN} --steps 10 -o out")
    Path("out/generation_config.json").write_text("{}")
    assert dojo.json(f"{TRAIN} --steps 20 -o out")["resumed_after"] == 10
    assert Path("out/generation_config.json").exists()
    weights = Path("out/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "have changed since they were saved" in dojo.error(f"{TRAIN} --steps 30 -o out")
    weights.write_bytes(weights.read_bytes()[:-4])
    assert "model.safetensors" in dojo.error(f"{TRAIN} --steps 30 -o out")
    assert "step" not in dojo.error(f"{TRAIN} --steps 30 -o text.txt/out")


def test_a_run_of_version_1_goes_on(dojo):
    subprocess.run(["tar", "-xf", STORED / "training-1.tar"], check=True)
    report = dojo.json(f"{TRAIN} --steps 20 --warmup 0 --decay 0 --lr 0.02 -o run")
    assert report["resumed_after"] == 10
    assert report["losses"][9:12] == pytest.approx([3.41779, 3.20169, 2.99756], abs=1e-4)


def test_a_limit_on_memory_changes_no_loss(dojo):
    plain = dojo.json(f"{TRAIN} --steps 10 -o plain")
    message = dojo.error(f"{TRAIN} --steps 10 --memory 1kB -o small")
    least = re.search(r"the least that it can take is ([\d.]+)kB", message)[1]
    small = dojo.json(f"{TRAIN} --steps 10 --memory {least}kB -o small")
    assert small["workspace_bytes"] <= 1000 * float(least) < plain["workspace_bytes"]
    assert small["recomputed_blocks"] == 4
    assert small["losses"] == pytest.approx(plain["losses"], abs=1e-4)


def test_qat_leaves_weights_of_four_bits_that_run_as_integers(dojo):
    report = dojo.json(f"{TRAIN} --steps 300 --lr 0.02 --qat int4 -o out")
    assert report["validation_loss"] < 2.2
    rotated = weights_in("out")["model.layers.1.mlp.down_proj.weight"] @ scipy.linalg.hadamard(16)
    steps = np.abs(np.diff(np.sort(rotated), axis=1))
    levels = rotated / np.where(steps > 1e-4, steps, np.inf).min(axis=1, keepdims=True)
    np.testing.assert_allclose(levels % 1, 0.5, atol=1e-3)
    assert np.abs(levels).max() < 8

    shutil.copytree("out", "floats")
    config = json.loads(Path("out/config.json").read_text())
    del config["quantization_aware_training"]
    Path("floats/config.json").write_text(json.dumps(config))
    assert held_out_loss("out") == pytest.approx(held_out_loss("floats"), abs=0.01)
    assert held_out_loss("out") < report["validation_loss"] + 0.05
    dojo("build out --target avx2 --name few -o library")
    assert "unit(" in Path("library/few.dojo").read_text()


def test_pruning_leaves_zero_blocks_and_learns_from_the_dense_model(dojo):
    dense = dojo.json(f"{TRAIN} --steps 300 --lr 0.02 -o dense")
    line = f"train dense --data text.txt {SHAPE} --steps 200 --lr 0.01 -o out"
    report = dojo.json(f"{line} --sparsity 0.75 --block 4x4 --only '*mlp*'")
    assert report["sparsity"] == 0.75
    assert report["validation_loss"] < dense["validation_loss"] + 0.3
    for name, weight in weights_in("out").items():
        if weight.ndim == 2 and "layers" in name:
            blocks = weight.reshape(len(weight) // 4, 4, -1, 4)
            assert (blocks == 0).all(axis=(1, 3)).mean() == (0.75 if "mlp" in name else 0)


@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"max_position_embeddings": 50}, "", "--context is 70, and that of config.json is 50"),
        ({"vocab_size": 100}, "", "text.txt: error: the byte at offset 3 is 110"),
        ({"hidden_act": "relu"}, "", "hidden_act"),
        ({"intermediate_size": 12}, "--qat int8", "down_proj.weight has 12 inputs"),
        ({}, "--qat int4 --sparsity 0.5", "do not go together"),
        ({}, "--sparsity 0.5", "as large as a block of 32x32"),
        ({}, "--sparsity 0.5 --block 4x4 --only ffn", "--only 'ffn' matches no matrix"),
        ({}, "--teacher config.json", "has no weights"),
    ],
)
def test_mistakes_are_named(dojo, changes, flags, message):
    Path("config.json").write_text(json.dumps(CONFIG | changes))
    assert message in dojo.error(f"{TRAIN} --steps 5 {flags} -o out")
    assert not Path("out").exists()
