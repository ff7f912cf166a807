"""Python's threads, OpenMP's threads and fork."""

import os
import resource
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensordojo as td

# The temporary is read in another order than it is written, so it needs a workspace.
SMOOTH = """
    kernel smooth(inout a: f32[N], steps: size):
        for t in 0..steps:
            a[i] = a[N - 1 - i] + 1
"""

# A threaded call, in a process of its own.
PRELUDE = f"""
import os, signal
import numpy as np
import tensordojo as td

def call(threads):
    a = np.zeros(1 << 20, np.float32)
    td.compile({SMOOTH!r}, threads=threads)(a, 20)
    assert (a == 20).all()
"""


def run_script(text, **env):
    script = PRELUDE + textwrap.dedent(text)
    subprocess.run([sys.executable, "-c", script], env=os.environ | env, check=True, timeout=300)


@pytest.fixture(scope="module")
def smooth():
    return td.compile(SMOOTH, threads=1)


def test_threads_share_a_kernel(smooth):
    def work(number):
        for length in range(1000, 200_000, 9000):
            a = np.full(length, number, np.float32)
            smooth(a, 4)
            assert (a == number + 4).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_python_runs_during_a_call(smooth):
    a = np.zeros(100_000, np.float32)
    steps = 20_000
    thread = threading.Thread(target=smooth, args=(a, steps))
    thread.start()
    seen_midway = False
    while thread.is_alive() and not seen_midway:
        seen_midway = 0 < a[0] < steps
    thread.join()
    assert seen_midway


def test_later_calls_reuse_the_workspace(smooth):
    a = np.zeros(1 << 24, np.float32)
    smooth(a, 1)
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    for _ in range(10):
        smooth(a, 1)
    # A fresh workspace would take 32 faults a call, even in huge pages.
    assert resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before < 32


def test_a_forked_child_can_call_and_compile():
    run_script(
        """
        call(2)
        if (child := os.fork()) == 0:
            signal.alarm(120)
            call(2)
            call(3)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        call(2)
        """,
        OMP_NUM_THREADS="2",
    )


def test_eight_threads_on_one_core_finish_and_pin_nothing():
    run_script(
        """
        allowed = os.sched_getaffinity(0)
        call(2)
        assert all(os.sched_getaffinity(int(t)) == allowed for t in os.listdir("/proc/self/task"))
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), [min(allowed)])
        call(8)
        """,
        OMP_NUM_THREADS="8",
    )
