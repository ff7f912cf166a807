"""Runs a comparison in a forked process, whose changes to anything nobody else can see."""

import contextlib
import ctypes
import gc
import mmap
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any, NoReturn

from tensordojo._quiet import without_warnings

from .outcome import Kind, Outcome

_POLL_SECONDS = 0.05

_is_child = False


def is_child() -> bool:
    return _is_child


def untimed() -> contextlib.AbstractContextManager[None]:
    """For building a gradient that the function calls, which is no part of the function's time."""
    return time_limit(0) if _is_child else contextlib.nullcontext()


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """The child dies if it goes over, even inside one long call of NumPy. 0 lifts a limit."""
    left, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left)


def in_child(compare: Callable[[], Outcome]) -> Outcome:
    reader, writer = Pipe(duplex=False)
    with reader, writer:
        try:
            # Python and some libraries warn of a fork among threads.
            with without_warnings():
                if (child := os.fork()) == 0:
                    _serve(compare, writer)
        except OSError as error:
            return Outcome(Kind.NO_ANSWER, f"no process could be started ({error})")
        return _answer_of(child, reader)


def _answer_of(child: int, reader: Any) -> Outcome:
    """The pipe's end cannot say that the child has died: another thread's fork may hold it open."""
    status = None
    try:
        while status is None and not reader.poll(_POLL_SECONDS):
            status = _status_of(child, os.WNOHANG)
        if reader.poll():
            answer: Outcome = reader.recv()
            return answer
    finally:
        if status is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
            _status_of(child, 0)
    if status is None or not os.WIFSIGNALED(status) or os.WTERMSIG(status) == signal.SIGALRM:
        return Outcome(Kind.NO_ANSWER, "Python takes too long to run it")
    cause = signal.strsignal(os.WTERMSIG(status))
    return Outcome(Kind.NO_ANSWER, f"the process that ran it died ({cause})")


def _status_of(child: int, flags: int) -> int | None:
    try:
        ended, status = os.waitpid(child, flags)
    except ChildProcessError:
        # The user ignores SIGCHLD, and the child has ended.
        return 0
    return status if ended else None


def _serve(compare: Callable[[], Outcome], writer: Any) -> NoReturn:
    try:
        _detach()
        writer.send(compare())
    except Exception as error:
        writer.send(Outcome(Kind.NO_ANSWER, f"{type(error).__name__}: {error}"))
    finally:
        os._exit(0)


def _detach() -> None:
    global _is_child
    _is_child = True
    # The parent's garbage may have finalisers that remove its files.
    gc.freeze()
    sys.settrace(None)
    sys.setprofile(None)
    warnings.simplefilter("ignore")
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)) or number in (signal.SIGALRM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
    # Ctrl-C is for the parent to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    for descriptor in (1, 2):
        os.dup2(sys.stdout.fileno(), descriptor)
    _protect_shared_memory()


def _protect_shared_memory() -> None:
    """A fork does not copy it. Arrays there are replaced by copies, and this guards all else."""
    protect = ctypes.CDLL(None).mprotect
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, rights = line.split()[:2]
        if rights == b"rw-s":
            start, end = (int(address, 16) for address in span.split(b"-"))
            protect(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.PROT_READ)
