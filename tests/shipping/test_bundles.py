"""dojo pack and dojo deploy."""

import ctypes
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from images import Image, snapshot

STORED = Path(__file__).parents[1] / "stored"
QUICK = "--target avx2 --threads 1"


def shell(*words):
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def save_model(name, weights, last="Relu", **options):
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 17]>\n'
        f"g (float[M, 96] x) => (float[M, 80] y) {{ p = MatMul(x, w)\n y = {last}(p) }}"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, name, **options)


def run_model(folder, name, x):
    library = ctypes.CDLL(f"{os.getcwd()}/{folder}/lib{name}.so")
    model, y = ctypes.c_void_p(), np.empty((len(x), 80), np.float32)
    weights = f"{folder}/{name}.weights".encode()
    assert getattr(library, f"{name}_load")(weights, ctypes.byref(model)) == 0
    assert getattr(library, f"{name}_run")(model, x.ctypes, y.ctypes, ctypes.c_int64(len(x))) == 0
    return y


@pytest.fixture
def weights():
    return np.random.default_rng(0).standard_normal((96, 80), np.float32)


def test_the_same_input_gives_the_same_bytes(dojo, tmp_path):
    dojo("pack softmax.dojo twice.dojo --size M=50 -o first")
    os.utime("softmax.dojo", (0, 0))
    dojo(
        f"pack {tmp_path}/softmax.dojo twice.dojo --size M=50 -o second",
        env={"DOJO_CACHE": str(tmp_path / "other")},
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    assert snapshot("first") == snapshot("second")
    softmax, twice = json.loads(Image("first").files()["dojo.json"])["libraries"]
    assert softmax["specialisable"]["sizes"] == twice["specialisable"]["sizes"] == ["N"]
    assert len({each["instructions"] for each in softmax["schedules"]}) == 5


def test_a_deployment_is_what_a_build_makes_here(dojo):
    dojo(f"pack softmax.dojo {QUICK} --typical M=512 -o bundle")
    for flags in ("--typical M=512", "--size M=100 --threads 1"):
        report = dojo.json(f"deploy bundle -o deployed {flags}")
        dojo(f"build softmax.dojo -o built {flags}")
        assert snapshot("built").items() < snapshot("deployed").items()
        assert "outputs agree" in report["libraries"][0]["vectors"]
    assert "second build" in report["libraries"][0]["vectors"]


@pytest.mark.parametrize("flags", ["neon --runner 'qemu-aarch64 -cpu cortex-a72'", "rvv", "opencl"])
def test_one_bundle_deploys_on_other_machines(dojo, weights, flags):
    save_model("net.onnx", weights)
    dojo("pack net.onnx --threads 1 -o bundle")
    report = dojo.json(f"deploy bundle -o out --threads 1 --target {flags}")
    (library,) = report["libraries"]
    assert library["vectors"] == "80 outputs agree with 1 test vector"
    assert library["schedules"][0]["origin"] == ("expert" if flags == "opencl" else "bundle")


def test_a_tuned_schedule_travels(dojo, fresh_cache, tmp_path):
    flags = "--typical N=64 --typical M=64 --threads 1"
    dojo(f"tune softmax.dojo {flags} --budget 1h --measurements 1")
    dojo("store export results.json")
    results = json.loads(Path("results.json").read_text())
    results["tasks"][0]["best"].update(schedule=["open"], extra_moves=0, seconds=1e-9)
    Path("results.json").write_text(json.dumps(results))
    dojo("store import results.json")
    dojo(f"pack softmax.dojo {flags} -o bundle")

    elsewhere = {"DOJO_CACHE": str(tmp_path / "elsewhere")}

    def deployed(more, **options):
        return dojo.json(f"deploy bundle -o out {more}", **options)["libraries"][0]

    replayed = deployed("--threads 1", env=elsewhere)
    assert replayed["moves"] == ["open"]
    assert "the same processor model" in replayed["schedules"][0]["reason"]
    assert deployed("--threads 1")["schedules"][0]["origin"] == "store"
    assert "other sizes or threads" in deployed("--threads 3")["schedules"][0]["reason"]
    retuned = deployed("--threads 1 --budget 1h --measurements 2", env=elsewhere)
    assert retuned["schedules"][0]["origin"] == "store" and retuned["moves"] != ["open"]


def test_equal_weights_are_stored_once_and_external_data_travels(dojo, weights):
    save_model("a.onnx", weights)
    save_model("b.onnx", weights, "Tanh", save_as_external_data=True, location="b.data")
    dojo(f"pack a.onnx b.onnx {QUICK} -o bundle")
    assert list(Image("bundle").files(0).values()) == [weights.tobytes()]
    os.remove("b.data")
    dojo("deploy bundle -o out")
    x = weights[:, :3].T.copy()
    np.testing.assert_allclose(run_model("out", "a", x), np.maximum(x @ weights, 0), atol=1e-4)
    np.testing.assert_allclose(run_model("out", "b", x), np.tanh(x @ weights), atol=1e-4)


def test_constants_and_a_users_own_inputs_travel(dojo):
    Path("k.dojo").write_text(
        "kernel k(table: f32[V], at: i64[N]) -> y: f32[N]:\n    y[i] = table[at[i] - 100]\n"
    )
    np.save("table.npy", np.arange(9, dtype=np.float32))
    np.save("at.npy", np.array([100, 108, 103]))
    line = f"pack k.dojo {QUICK} --const table=table.npy -o bundle"
    assert "give inputs that suit it with --input" in dojo.error(line)
    dojo(f"{line} --input at=at.npy")
    assert "3 outputs agree" in dojo("deploy bundle -o out").stdout


@pytest.fixture
def registry(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    config = tmp_path / "registry.yml"
    storage = {"filesystem": {"rootdirectory": str(tmp_path / "registry")}}
    config.write_text(
        json.dumps({"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}})
    )
    with subprocess.Popen(
        ["docker-registry", "serve", config], stderr=subprocess.DEVNULL
    ) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"docker://127.0.0.1:{port}/kernels/net:1"
        server.kill()


def test_a_bundle_survives_a_registry_and_other_copies(dojo, weights, registry):
    save_model("net.onnx", weights)
    digest = dojo.json(f"pack net.onnx {QUICK} -o bundle")["digest"]
    copy = ("skopeo", "--insecure-policy", "copy", "--quiet")
    shell(*copy, "--dest-tls-verify=false", "oci:bundle", registry)
    shell(*copy, "--src-tls-verify=false", registry, "oci:back:one")
    assert snapshot("back/blobs") == snapshot("bundle/blobs")
    assert dojo.json("deploy back -o out")["digest"] == digest

    shell(*copy, "oci:bundle", "oci-archive:bundle.tar")
    assert dojo.json("deploy bundle.tar --dry-run")["digest"] == digest
    shell(*copy, "--dest-compress", "--dest-compress-format=zstd", "oci:bundle", "oci:back:two")
    assert "the tags are 'one' and 'two'" in dojo.error("deploy back --dry-run")
    assert dojo.json("deploy back:two --dry-run")["libraries"][0]["name"] == "net"
    assert "other than one whole bundle" in dojo.error("pack twice.dojo -o back")


def test_a_source_bundle_needs_only_a_compiler(dojo, weights):
    save_model("net.onnx", weights)
    report = dojo.json("pack net.onnx softmax.dojo --kind source --target avx2,neon -o bundle")
    assert report["targets"] == ["neon", "avx2", "portable"]
    os.mkdir("tree")
    shell("tar", "-xzf", f"bundle/{report['layers'][0]}", "-C", "tree")
    assert "for the target avx2" in shell("cmake", "-S", "tree", "-B", "here")
    assert shell("cmake", "--build", "here").count("outputs agree") == 2
    x = weights[:, :3].T.copy()
    np.testing.assert_allclose(run_model("here", "net", x), np.maximum(x @ weights, 0), atol=1e-4)

    assert dojo.json("deploy bundle -o unpacked")["target"] == "avx2"
    assert snapshot("tree").items() < snapshot("unpacked").items()
    Path("unpacked/avx2/mine.txt").write_text("mine")
    dojo("deploy bundle -o unpacked")
    assert Path("unpacked/avx2/mine.txt").read_text() == "mine"
    for_arm = (
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-L;/usr/aarch64-linux-gnu",
    )
    assert "for the target neon" in shell("cmake", "-S", "unpacked", "-B", "arm", *for_arm)
    assert shell("cmake", "--build", "arm").count("outputs agree") == 2

    source = Path("tree/checks/softmax.c")
    source.write_text(source.read_text().replace("= softmax(", "= 0 && softmax("))
    broken = subprocess.run(["cmake", "--build", "here"], capture_output=True, text=True)
    assert broken.returncode != 0 and "of y is 0, and should be" in broken.stderr


def test_a_dry_run_for_another_machine_writes_nothing(dojo):
    dojo("pack twice.dojo --threads 4 -o bundle")
    core = "processor : 0\nFeatures : fp asimd\nCPU implementer : 0x41\n\n"
    Path("cpuinfo").write_text(4 * core)
    report = dojo.json("deploy bundle --dry-run --cpuinfo cpuinfo -o out")
    assert (report["target"], report["threads"]) == ("neon", 4)
    assert report["libraries"][0]["schedules"][0]["origin"] == "bundle"
    assert not Path("out").exists()
    assert "not a copy of /proc/cpuinfo" in dojo.error(
        "deploy bundle --dry-run --cpuinfo twice.dojo"
    )


def test_a_bundle_of_format_1_deploys_over_a_deployment_of_format_1(dojo):
    os.mkdir("out")
    Path("out/gone.h").touch()
    Path("out/deployment.json").write_text(
        '{"format": "dojo deployment", "version": 1, "files": ["deployment.json", "gone.h"]}'
    )
    report = dojo.json(f"deploy {STORED}/bundle-1.tar {QUICK} -o out")
    assert [each["schedules"][0]["origin"] for each in report["libraries"]] == ["bundle", "bundle"]
    assert not report["warnings"] and not Path("out/gone.h").exists()


def test_integers_that_come_of_floats_deploy_and_unknown_sizes_stay_small(dojo):
    Path("k.dojo").write_text(
        "kernel k(x: f32[N], at: i32[Z]) -> (t: i64, y: f32[Z]):\n"
        "    t = i64(1000 * sum[i](x[i] * x[i]))\n"
        "    y[j] = x[at[j]]\n"
    )
    assert dojo.json(f"pack k.dojo --typical N=100000 {QUICK} -o bundle")["bytes"] < 100_000
    shell("tar", "-cf", "bundle.tar", "bundle")
    assert "agree with 2 test vectors" in dojo("deploy bundle.tar -o out").stdout
