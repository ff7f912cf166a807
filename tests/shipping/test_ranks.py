"""dojo tune among the ranks of Open MPI."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

SIZES = "--typical N=64 --typical M=256"
# The ranks talk over shared memory and loopback alone.
LAUNCH = (
    "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo"
)


@pytest.fixture
def start(dojo, fresh_cache):
    def launch(line):
        words = shlex.split(f"{LAUNCH} {line.replace('DOJO ', dojo.program + ' ')}")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(words, text=True, start_new_session=True, **pipes)

    return launch


def finish(process, status=0):
    with process:
        try:
            stdout, stderr = process.communicate(timeout=900)
        finally:
            process.terminate()
    assert process.returncode == status, stderr
    return stdout, stderr


def test_ranks_share_candidates_with_no_shared_files(dojo, start):
    os.mkdir("away")
    tune = f"DOJO tune softmax.dojo {SIZES} --budget 1h --measurements 14 -o out --json"
    away = f"-wdir away -x DOJO_CACHE={os.getcwd()}/away/cache"
    search = json.loads(finish(start(f"-n 1 {tune} : -n 1 {away} {tune}"))[0])["search"]
    assert all(rank["timed"] > 0 for rank in search["ranks"])
    assert os.listdir("away") == ["cache"] and not Path("away/cache/store.sqlite").exists()
    (task,) = dojo.json("store list")["tasks"]
    assert task["measurements"] == search["timed"] <= 15
    # mpirun binds each of two ranks to one core, which is not what a build will be for.
    assert dojo.json(f"build softmax.dojo {SIZES} -o out")["schedule_origin"] == "store"


def test_unlike_ranks_keep_apart_and_one_that_cannot_work_sits_out(dojo, start):
    tune = f"DOJO tune softmax.dojo {SIZES} --budget 1h --measurements 3"
    groups = [tune, f"{tune} --target x86-64", f"{tune} --target ./absent.json"]
    _, stderr = finish(start(" : ".join(f"-n 1 {group}" for group in groups)))
    assert "rank 2 on" in stderr and "sat out: cannot read ./absent.json" in stderr
    assert {task["target"] for task in dojo.json("store list")["tasks"]} == {"host", "x86-64"}


def test_a_killed_job_resumes(dojo, start):
    tune = f"-n 2 DOJO tune softmax.dojo {SIZES} --budget 1h"
    with start(tune) as job:
        while not any(task["measurements"] > 3 for task in dojo.json("store list")["tasks"]):
            assert job.poll() is None
            time.sleep(0.2)
        subprocess.run(["pkill", "-KILL", "--session", str(job.pid)], check=True)
        assert job.wait() == -signal.SIGKILL
    search = json.loads(finish(start(f"{tune} --measurements 2 --json"))[0])["search"]
    assert search["recalled"] > 3


def test_bad_input_is_said_once_and_ends_every_rank(start):
    _, stderr = finish(start("-n 3 DOJO tune absent.dojo"), status=1)
    assert stderr.count("cannot read absent.dojo") == 1


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        ("DOJO tune twice.dojo", "another file, twice.dojo"),
        ("-wdir away DOJO tune softmax.dojo", "another file, softmax.dojo"),
        ("DOJO tune softmax.dojo --size N=8", "--size N=8"),
    ],
)
def test_ranks_that_are_given_different_work_fail(start, other, difference):
    os.mkdir("away")
    Path("away/softmax.dojo").write_text(Path("twice.dojo").read_text())
    _, stderr = finish(start(f"-n 1 DOJO tune softmax.dojo {SIZES} : -n 1 {other}"), status=1)
    assert f"rank 1 was given {difference}, unlike rank 0; set DOJO_MPI=0" in stderr


def test_mpi_is_needed_only_among_ranks(dojo, fresh_cache):
    launched = {"SLURM_STEP_NUM_TASKS": "4", "MPICC": "no-such-mpicc"}
    tune = f"tune softmax.dojo {SIZES} --budget 1h --measurements 1"
    assert "needs MPI's C compiler, 'no-such-mpicc'" in dojo.error(tune, env=launched)
    assert "ranks" not in dojo.json(tune, env=launched | {"DOJO_MPI": "0"})["search"]
    libraries = subprocess.run(["ldd", dojo.program], capture_output=True, text=True, check=True)
    assert "libmpi" not in libraries.stdout
