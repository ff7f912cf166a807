"""The command that runs the other tuners' searches, on one thread of the suite's cases."""

import argparse
import importlib
import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from types import ModuleType

from ..cases import load_cases
from ..environment import fair_environment
from ..table import milliseconds
from .searches import DEFAULT_BUDGET, DEFAULT_CASES, DEFAULT_ROOT, KERNELS, PACKAGES, Search, Task


def _parse_tasks() -> list[Task]:
    cases = {name: case for name, case in load_cases("suite").items() if case.kernel in KERNELS}
    parser = argparse.ArgumentParser("race.tuners", description="Run the other tuners' searches.")
    add = parser.add_argument
    add("--tuners", nargs="+", choices=PACKAGES, default=list(PACKAGES), help="default: all")
    add("--cases", nargs="+", choices=cases, default=DEFAULT_CASES, help="default: %(default)s")
    add("--tuner-budget", type=int, default=DEFAULT_BUDGET, metavar="SECONDS", help="default: 300")
    add("--searches", type=Path, default=DEFAULT_ROOT, metavar="DIR", help="where they are kept")
    options = parser.parse_args()
    if options.tuner_budget < 1:
        parser.error("--tuner-budget must be at least 1")
    return [
        Task(tuner, cases[name], options.tuner_budget, options.searches.resolve())
        for name in options.cases
        for tuner in options.tuners
    ]


def _search(task: Task, tuner: ModuleType) -> None:
    with (task.directory / "search.log").open("w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    start = time.monotonic()
    findings = tuner.search(task)
    if not findings.finalists:
        sys.exit(f"no schedule ran: {'; '.join(findings.notes)}")
    task.save(Search(metadata.version(PACKAGES[task.tuner]), time.monotonic() - start, findings))


def _finished(task: Task) -> Search | None:
    search = task.load()
    return search if search and search.version == metadata.version(PACKAGES[task.tuner]) else None


def _run(task: Task) -> Search | None:
    """An unfinished search starts afresh, so that none has more than its budget."""
    shutil.rmtree(task.directory, ignore_errors=True)
    task.directory.mkdir(parents=True)
    _succeeds(_search, task, importlib.import_module(f"race.tuners.{task.tuner}_search"))
    return _finished(task)


def _enter_fair_environment() -> None:
    """The allocator reads its settings as a process starts."""
    if (environment := fair_environment(threads=1)) != dict(os.environ):
        os.execve(sys.executable, sys.orig_argv, environment)


def _run_all(tasks: list[Task]) -> None:
    """Of one tuner, in a process of its own. Each brings its own LLVM, and TVM is slow to load."""
    status = 0
    for task in tasks:
        print(f"{task.tuner}, {task.case.name}: ", end="", file=sys.stderr, flush=True)
        if search := _finished(task) or _run(task):
            best = milliseconds(search.findings.finalists[0].seconds)
            outcome = f"{best} ms, from {search.findings.trials} trials in {search.seconds:.0f} s"
        else:
            outcome, status = f"failed; see {task.directory / 'search.log'}", 1
        print(outcome, file=sys.stderr)
    sys.exit(status)


def _succeeds(function: Callable[..., None], *arguments: object) -> bool:
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode == 0


def main() -> int:
    tasks = _parse_tasks()
    _enter_fair_environment()
    by_tuner = [[task for task in tasks if task.tuner == tuner] for tuner in PACKAGES]
    outcomes = [_succeeds(_run_all, own) for own in by_tuner]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
