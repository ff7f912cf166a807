"""dojo build and dojo bench: what is written, what is cached, and what a failure leaves."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def snapshot(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.is_file()}


def test_writes_its_files_and_reports_how(dojo, fresh_cache):
    report = dojo.json("build softmax.dojo -o new/out --name sm --size M=64")
    assert sorted(snapshot("new/out")) == ["libsm.so", "sm.c", "sm.dojo", "sm.h", "sm.schedule"]
    assert report["files"] == [f"new/out/{f}" for f in ["sm.h", "sm.c", "libsm.so", "sm.dojo"]]
    assert report["schedule_file"] == "new/out/sm.schedule"
    assert report["checked"] and report["moves"]
    assert {"read", "expert", "lower", "emit", "compile", "check"} <= set(report["seconds"])


def test_the_optimised_program_runs(dojo):
    dojo("build softmax.dojo -o out")
    np.save("x.npy", np.zeros((3, 4), np.float32))
    dojo("run out/softmax.dojo --input x=x.npy --output y=y.npy")
    assert (np.load("y.npy") == 0.25).all()


@pytest.mark.parametrize(
    "command",
    [
        "cc -std=c11 -O2 {main} out/softmax.c -lm",
        "cc -O2 -fopenmp {main} out/softmax.c -lm",
        "cc {main} -Lout -lsoftmax -Wl,-rpath,$ORIGIN/out",
        "c++ -x c++ {main} -Lout -lsoftmax -Wl,-rpath,$ORIGIN/out",
    ],
)
def test_plain_programs_use_the_library(dojo, command):
    dojo("build softmax.dojo -o out")
    words = [word.format(main=EXAMPLES / "c/main.c") for word in command.split()]
    subprocess.run([*words, "-Wall", "-Werror", "-Iout", "-o", "main"], check=True)
    assert subprocess.check_output("./main", text=True) == "0.090 0.245 0.665\n0.333 0.333 0.333\n"


def test_a_source_is_never_replaced(dojo):
    source = Path("twice.dojo").read_text()
    shutil.copy("twice.dojo", "copy.dojo")
    for file in ["twice.dojo", "copy.dojo"]:
        written = dojo(f"build {file} -o .").stdout.splitlines()
        assert written[-2:] == ["./twice.optimised.dojo", "./twice.schedule"]
        assert Path("twice.dojo").read_text() == source

    dojo("build twice.dojo -o out")
    edited = Path("out/twice.dojo").read_text() + "# Edited by hand.\n"
    Path("out/twice.dojo").write_text(edited)
    dojo("build out/twice.dojo -o out")
    assert Path("out/twice.dojo").read_text() == edited


@pytest.mark.parametrize("name", ["exp", "int", "y0", "größe", "read", "main"])
def test_a_name_that_clashes_with_c_works_or_is_refused(dojo, name):
    np.save("x.npy", np.float32([1, 2]))
    for kernel, array in [(name, "x"), ("f", name)]:
        Path("f.dojo").write_text(
            f"kernel {kernel}({array}: f32[N]) -> y: f32[N]:\n    y[i] = 2 * {array}[i]\n"
        )
        with dojo.start(f"run f.dojo --input {array}=x.npy --output y=y.npy") as process:
            _, errors = process.communicate()
        if process.returncode == 0:
            assert np.load("y.npy").tolist() == [2, 4]
            os.remove("y.npy")
        else:
            assert process.returncode == 1
            assert name in errors and "C compiler" not in errors


@pytest.mark.parametrize("name", ["../up", "a b", "$(touch x)", "-v"])
def test_a_name_that_is_no_identifier_is_refused(dojo, name):
    assert name in dojo.error(f"build twice.dojo -o out '--name={name}'")
    assert sorted(os.listdir()) == ["softmax.dojo", "twice.dojo"]


class TestFailuresLeaveEarlierOutput:
    @pytest.fixture(autouse=True)
    def earlier_output(self, dojo):
        dojo("build twice.dojo -o out --size N=3")
        before = snapshot("out")
        yield
        assert snapshot("out") == before

    def test_a_missing_compiler(self, dojo):
        build = "build twice.dojo -o out --size N=404"
        assert "apt install gcc" in dojo.error(build, env={"PATH": "/nowhere", "CC": ""})
        assert "'no-such-cc' that $CC names" in dojo.error(build, env={"CC": "no-such-cc"})

    def test_a_failing_compiler(self, dojo, wrap_compiler):
        env = wrap_compiler("echo out of order >&2; exit 1")
        assert "out of order" in dojo.error("build twice.dojo -o out", env=env)

    def test_a_failed_check(self, dojo, wrap_compiler):
        Path("wrong.dojo").write_text(Path("twice.dojo").read_text().replace("2 *", "3 *"))
        dojo("build wrong.dojo -o wrong")
        env = wrap_compiler(f"cp '{Path('wrong/twice.c').absolute()}' .")
        for _ in range(2):  # Nor is it cached.
            assert "y[" in dojo.error("build twice.dojo -o out", env=env)

    def test_a_full_disk(self, dojo):
        library = Path("out/libtwice.so")
        library.rename("kept.so")
        library.symlink_to("/dev/full")
        assert "out/libtwice.so: No space left" in dojo.error("build twice.dojo -o out")
        Path("kept.so").replace(library)

    def test_a_limit_on_file_size(self, dojo):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        assert "too large" in dojo.error("build twice.dojo -o out --size N=4", preexec_fn=limit)
        assert "too large" in dojo.error("build twice.dojo -o out --size N=3", preexec_fn=limit)


def test_a_compiler_without_openmp_builds_for_one_thread(dojo, wrap_compiler):
    env = wrap_compiler('case "$*" in *-fopenmp*) exit 1;; esac')
    report = dojo.json("build twice.dojo -o out --threads 2", env=env)
    assert report["checked"]
    assert "has no OpenMP" in report["warnings"][0]


def test_builds_under_a_parent_that_ignores_its_children(dojo, fresh_cache):
    dojo(
        "build twice.dojo -o out", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    )


def test_a_hit_runs_no_compiler(dojo, fresh_cache, wrap_compiler):
    log = Path("log").absolute()
    env = wrap_compiler(f"echo >> '{log}'")
    first = dojo.json("build twice.dojo -o a", env=env)
    log.unlink()
    second = dojo.json("build twice.dojo -o b", env=env)
    assert second["cached"] and "expert" not in second["seconds"] and not log.exists()
    assert second["moves"] == first["moves"]
    assert snapshot("a") == snapshot("b")


def test_whatever_changes_the_code_misses_the_cache(dojo, fresh_cache, wrap_compiler):
    build = "build twice.dojo -o out"
    changes = ["--size N=5", "--typical N=5", "--target portable", "--threads 37", "--name other"]
    for flags in ["", "--strict", *changes]:
        assert not dojo.json(f"{build} {flags}")["cached"], flags
    assert not dojo.json(build, env=wrap_compiler(""))["cached"]
    assert dojo.json(build)["cached"]


def test_a_damaged_or_unwritable_cache_is_survived(dojo, fresh_cache):
    dojo("build twice.dojo -o out")
    (entry,) = (fresh_cache / "libraries").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert not dojo.json("build twice.dojo -o out")["cached"]
    assert dojo.json("build twice.dojo -o out")["cached"]
    result = dojo("build twice.dojo -o out", env={"DOJO_CACHE": "twice.dojo/cache"})
    assert "nothing was cached" in result.stderr


def test_processes_share_a_cache_a_directory_and_one_core(dojo, fresh_cache):
    def one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    line = "build softmax.dojo -o out --threads 8"
    options = {"env": {"OMP_NUM_THREADS": "8"}, "preexec_fn": one_core}
    for process in [dojo.start(line, **options) for _ in range(3)]:
        _, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors
    assert len(os.listdir("out")) == 5
    assert dojo.json(line)["cached"]


def test_bench_times_each_file_at_the_sizes_that_it_has(dojo):
    line = "bench softmax.dojo twice.dojo --threads 1 --size M=16 --typical N=64"
    softmax, twice = dojo.json(line)["kernels"]
    assert softmax["sizes"] == {"M": 16, "N": 64}
    assert (twice["sizes"], twice["operations"], twice["bytes"]) == ({"N": 64}, 64, 512)
    assert twice["speedup"] == pytest.approx(twice["plain_seconds"] / twice["seconds"])
    least_seconds = max(64 / twice["peak_gflops"], 512 / twice["peak_gbps"]) / 1e9
    assert twice["share_of_limit"] == pytest.approx(least_seconds / twice["seconds"])

    heading, _, row = dojo(line + " --no-plain").stdout.splitlines()
    assert "share of limit" in heading
    assert row.split()[:2] == ["twice", "N=64"] and "-" in row.split()
    assert "none of the kernels has a size Q" in dojo.error(line + " --size Q=1")
