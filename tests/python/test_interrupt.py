"""Ctrl-C during a call, and forks during a build. Each test has a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

# A call of 10^15 steps ends only if it is interrupted, so no test needs a clock.
PRELUDE = '''
import os, signal, subprocess, threading, time
import numpy as np
import tensordojo as td

FOR_EVER = 10**15

def ctrl_c_once(has_begun):
    def press():
        while not has_begun():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=press, daemon=True).start()

def interrupted(call, a):
    a[...] = 0
    ctrl_c_once(a.any)
    try:
        call()
    except KeyboardInterrupt:
        left = a.copy()
        time.sleep(0.05)
        assert (a == left).all(), "something goes on writing"
    else:
        raise AssertionError("the call ended by itself")

SHORT_REGIONS = """
    kernel k(inout a: f64[N, M], steps: size):
        for t in 0..steps:
            a[i, j] = a[N - 1 - i, j] + 1
"""
'''


def run_script(tmp_path, text):
    (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(text))
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run(
        [sys.executable, tmp_path / "script.py"], env=environment, check=True, timeout=600
    )


def test_ctrl_c_ends_a_kernel_and_the_next_call_works(tmp_path):
    run_script(
        tmp_path,
        """
        a = np.zeros((512, 512))
        for threads in (1, 2):
            kernel = td.compile(SHORT_REGIONS, threads=threads)
            for _ in range(5):
                interrupted(lambda: kernel(a, FOR_EVER), a)
                a[...] = 0
                kernel(a, 3)
                assert (a == 3).all()
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if os.fork() == 0:
            interrupted(lambda: kernel(a, FOR_EVER), a)
            os._exit(0)
        assert os.wait()[1] == 0
        """,
    )


@pytest.mark.parametrize("busy_rows", ["0:", "-1:"])
def test_ctrl_c_ends_one_long_parallel_region(tmp_path, busy_rows):
    """With only the last row busy, the main thread is waiting for its team."""
    run_script(
        tmp_path,
        f'''
        game = td.Game("""
            kernel k(inout a: f64[N, 64], steps: i64[N]):
                for row in 0..N:
                    for t in 0..steps[row]:
                        a[row, t % 64] = a[row, t % 64] ** 0.3 + 1
        """, threads=2)
        game.play("parallel row")
        kernel, a, steps = game.compile(), np.zeros((4096, 64)), np.zeros(4096, np.int64)
        for _ in range(3):
            steps[{busy_rows}] = FOR_EVER
            interrupted(lambda: kernel(a, steps), a)
            a[...], steps[:] = 0, 64
            kernel(a, steps)
            assert (a == 1).all()
        ''',
    )


def test_ctrl_c_ends_a_compiled_function(tmp_path):
    run_script(
        tmp_path,
        """
        @td.jit
        def spin(a, steps):
            for t in range(steps[0]):
                a[t % 8] = np.cos(a[t % 8])

        a = np.zeros(8)
        spin(a, np.array([8]))
        interrupted(lambda: spin(a, np.array([FOR_EVER])), a)
        """,
    )


def test_a_handler_decides_whether_the_call_goes_on_and_other_threads_do(tmp_path):
    run_script(
        tmp_path,
        """
        kernel, seen = td.compile(SHORT_REGIONS, threads=2), []
        a, others = np.zeros((2, 512, 512))
        threading.Thread(target=kernel, args=(others, FOR_EVER), daemon=True).start()

        def handler(number, frame):
            own = np.zeros((512, 512))
            kernel(own, 2)
            seen.append(own.min())
            if len(seen) == 2:
                raise KeyboardInterrupt
            reached = a.max()
            ctrl_c_once(lambda: a.min() > reached)

        signal.signal(signal.SIGINT, handler)
        interrupted(lambda: kernel(a, FOR_EVER), a)
        assert seen == [2, 2]
        reached = others.max()
        while others.min() <= reached:
            time.sleep(0.01)
        os._exit(0)
        """,
    )


def test_a_child_forked_at_any_moment_of_a_first_call_can_call(tmp_path):
    run_script(
        tmp_path,
        f"""
        os.environ["DOJO_CACHE"] = {str(tmp_path / "cache")!r}
        slope = td.grad(lambda x: np.sum(x * x), threads=1)
        first = threading.Thread(target=slope, args=(np.ones(3),))
        first.start()
        children = []
        while len(children) < 4:
            if (child := os.fork()) == 0:
                signal.alarm(300)
                os._exit(int(slope(np.ones(3))[0] != 2))
            children.append(child)
            time.sleep(0.004 * len(children) ** 2)
        assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
        """,
    )


def test_ctrl_c_ends_the_check_of_a_build(tmp_path):
    run_script(
        tmp_path,
        """
        def is_checking():
            def children_of(parent):
                asked = ["pgrep", "--parent", str(parent), "dojo-worker"]
                return subprocess.run(asked, capture_output=True, text=True).stdout.split()

            return any(map(children_of, children_of(os.getpid())))

        ctrl_c_once(is_checking)
        try:
            td.compile(SHORT_REGIONS, sizes={"N": 64, "M": 64, "steps": FOR_EVER})
        except KeyboardInterrupt:
            raise SystemExit(0)
        raise SystemExit("the build ended by itself")
        """,
    )
