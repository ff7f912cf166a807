"""No command replaces a file that Dojo did not write, unless it is forced."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

STORED = Path(__file__).parents[1] / "stored"
MINE = b"written by hand\n"
RUNS = "p,time\n" + "".join(f"{p},{2 * p + 1}\n" for p in (4, 8, 16, 32, 64))
BUILD = "build twice.dojo --fortran -o ."
RUN = "run twice.dojo --input x=x.npy --output y=y.npy"
SPARSIFY = "sparsify model.onnx --sparsity 0.5 --block 16x16 -o pruned.onnx"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def save_model(name, seed=0, **options):
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 17]>\n'
        "g (float[2, 32] x) => (float[2, 32] y) { y = MatMul(x, w) }"
    )
    weights = np.random.default_rng(seed).standard_normal((32, 32), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, name, **options)


@pytest.fixture(autouse=True)
def inputs(dojo):
    np.save("x.npy", np.float32([1, 2, 3]))
    Path("runs.csv").write_text(RUNS)
    save_model("model.onnx")


def assert_refused(dojo, line, file, **options):
    before = snapshot()
    message = dojo.error(line, **options)
    assert file in message and "--force" in message
    assert snapshot() == before


@pytest.mark.parametrize(
    ("line", "file"),
    [
        (BUILD, "twice.c"),
        (BUILD, "twice.h"),
        (BUILD, "twice.f90"),
        (BUILD, "libtwice.so"),
        ("build twice.dojo --target cuda --name k -o .", "k.cu"),
        ("build model.onnx -o .", "model.weights"),
        ("tune twice.dojo --budget 1h -o .", "twice.c"),
        ("explain twice.dojo --budget 1h -o page.html", "page.html"),
        ("learn twice.dojo --budget 1h -o policy.json", "policy.json"),
        ("scale twice.dojo --vary N=8..128 -o page.html", "page.html"),
        ("store export all.json", "all.json"),
        (RUN, "y.npy"),
        (SPARSIFY, "pruned.onnx"),
    ],
)
def test_a_refusal_comes_before_any_work(dojo, line, file):
    Path(file).write_bytes(MINE)
    assert_refused(dojo, line, file, env={"CC": "false", "DOJO_CACHE": "cache"})


@pytest.mark.parametrize(
    ("line", "files"),
    [
        (BUILD, ["twice.c", "twice.h", "twice.f90", "libtwice.so"]),
        ("build model.onnx -o .", ["model.weights", "libmodel.so"]),
        ("build twice.dojo --target x86-64,avx2 -o .", ["twice.c", "libtwice.so"]),
        ("build twice.dojo --target opencl -o .", ["twice.c", "libtwice.so"]),
        ("scale runs.csv -o page.html", ["page.html"]),
        ("store export all.json", ["all.json"]),
        (RUN, ["y.npy"]),
        (SPARSIFY, ["pruned.onnx"]),
    ],
)
def test_force_replaces_and_then_the_files_are_dojos(dojo, line, files):
    for file in files:
        Path(file).write_bytes(MINE)
    dojo(f"{line} --force")
    assert MINE not in snapshot().values()
    dojo(line)


def test_a_policy_is_replaced_when_forced_or_dojos_own(dojo, fresh_cache):
    dojo("tune softmax.dojo --size N=8 --size M=64 --start plain --budget 1h --measurements 4")
    Path("mine.json").write_bytes(MINE)
    Path("old.json").write_bytes((STORED / "policy-1.json").read_bytes())
    dojo("learn -o mine.json --force")
    dojo("learn -o old.json")
    assert Path("mine.json").read_text() == Path("old.json").read_text()


def test_files_of_the_first_release_are_dojos_own(dojo):
    old = {
        "twice.c": "/* twice: made by Dojo. twice.h says how to call it. */\n",
        "twice.h": "/* twice: made by Dojo for the target host, on one thread. */\r\n",
        "twice.f90": "! Made by Dojo. twice.h says how to call it.\n",
        "all.json": (STORED / "export-1.json").read_text(),
    }
    for name, text in old.items():
        Path(name).write_text(text)
    Path("model.weights").write_bytes((STORED / "format1.weights").read_bytes())
    for line in (BUILD, "build model.onnx -o .", "store export all.json"):
        dojo(line)
    assert all(Path(name).read_text() != text for name, text in old.items())


def test_files_that_only_look_like_dojos_are_spared(dojo):
    dojo(BUILD)
    subprocess.run(["cc", "-shared", "-fPIC", "twice.c", "-o", "libtwice.so"], check=True)
    assert_refused(dojo, BUILD, "libtwice.so")
    Path("index.html").write_text("<!DOCTYPE html>\n<title>Mine</title>")
    assert_refused(dojo, "scale runs.csv -o index.html", "index.html")
    Path("package.json").write_text(json.dumps({"name": "dojo store"}))
    assert_refused(dojo, "store export package.json", "package.json")


def test_a_link_stands_for_what_it_points_to(dojo):
    Path("mine.c").write_bytes(MINE)
    Path("twice.c").symlink_to("mine.c")
    assert_refused(dojo, BUILD, "twice.c")
    os.remove("mine.c")
    dojo(BUILD)
    assert Path("twice.c").is_symlink() and "made by Dojo" in Path("mine.c").read_text()


def test_an_empty_file_or_a_device_has_nothing_to_lose(dojo):
    Path("y.npy").touch()
    dojo(RUN)
    dojo("store export /dev/null")
    assert np.load("y.npy").tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    "line",
    [
        "scale runs.csv -o runs.csv",
        "explain twice.dojo -o twice.dojo",
        "learn twice.dojo -o twice.dojo",
        "run twice.dojo --input x=x.npy --output y=twice.dojo",
        "sparsify model.onnx --sparsity 0.5 -o model.onnx",
    ],
)
def test_force_never_replaces_the_source(dojo, line):
    before = snapshot()
    dojo.error(f"{line} --force")
    assert snapshot() == before


def test_an_array_of_numpys_is_replaced_only_by_itself_or_in_place(dojo):
    assert_refused(dojo, "run twice.dojo --input x=x.npy --output y=x.npy", "x.npy")
    for other in (np.float32([2, 4, 6.001]), np.float64([2, 4, 6]), np.float32([2, 4, np.nan])):
        np.save("y.npy", other)
        assert_refused(dojo, RUN, "y.npy")
    # The first release wrote the bytes that NumPy does.
    np.save("y.npy", np.nextafter(np.float32([2, 4, 6]), np.float32(9)))
    dojo(RUN)
    np.save("x.npy", np.float32([5]))
    dojo(RUN)
    assert np.load("y.npy").tolist() == [10]

    Path("bump.dojo").write_text("kernel bump(inout a: f32[N]):\n    a[i] = a[i] + 1\n")
    dojo("run bump.dojo --input a=x.npy --output a=x.npy")
    assert np.load("x.npy").tolist() == [6]


def test_a_pruned_model_is_dojos_until_another_program_saves_it(dojo):
    dojo(SPARSIFY)
    pruned = onnx.load("pruned.onnx")
    onnx.checker.check_model(pruned)
    assert pruned.ir_version == 9
    save_model("model.onnx", seed=1)
    dojo(SPARSIFY)
    pruned.doc_string = "trained further"
    onnx.save(pruned, "pruned.onnx")
    assert_refused(dojo, SPARSIFY, "pruned.onnx")
    save_model("pruned.onnx", seed=1)
    assert_refused(dojo, SPARSIFY, "pruned.onnx")


@pytest.mark.parametrize("is_external", [False, True])
def test_a_pruned_model_with_no_mark_is_known_by_its_weights(dojo, is_external):
    save_model("model.onnx", save_as_external_data=is_external, location="model.data")
    dojo(SPARSIFY)
    marked = Path("pruned.onnx").read_bytes()
    Path("pruned.onnx").write_bytes(re.sub(b"^.*?dojo sparsify", b"", marked, count=1))
    dojo(SPARSIFY.replace("0.5", "0.75"))


def test_data_beside_a_pruned_model_is_spared(dojo):
    dojo(SPARSIFY)
    Path("pruned.onnx.data").write_bytes(MINE)
    save_model("model.onnx", save_as_external_data=True, location="model.data")
    assert_refused(dojo, SPARSIFY, "pruned.onnx.data")


def test_a_game_spares_a_schedule_that_it_did_not_load(dojo):
    def play(flags, status):
        Path("moves").write_text("open y\nsave mine.txt\nbuild .\n")
        with open("moves") as moves:
            return dojo(f"play twice.dojo --size N=64 {flags}", status, stdin=moves).stderr

    Path("mine.txt").write_text("open\n")
    Path("twice.c").write_bytes(MINE)
    errors = play("", 1)
    assert "mine.txt would be lost" in errors and "twice.c would be lost" in errors
    assert (Path("mine.txt").read_text(), Path("twice.c").read_bytes()) == ("open\n", MINE)
    play("--force", 0)
    assert "open y" in Path("mine.txt").read_text() and Path("twice.c").read_bytes() != MINE
