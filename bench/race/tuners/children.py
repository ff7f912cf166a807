"""Runs functions in forked processes, which may crash or hang without ending a search."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Failure:
    reason: str


def run_together(calls: Sequence[Callable[[], Value]], seconds: float) -> list[Value | Failure]:
    context = multiprocessing.get_context("fork")
    deadline = time.monotonic() + seconds
    children = []
    for call in calls:
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_answer, args=(call, sender))
        process.start()
        sender.close()
        children.append((process, receiver))

    answers: list[Value | Failure] = []
    for process, receiver in children:
        try:
            answered = receiver.poll(max(0, deadline - time.monotonic()))
            answers.append(receiver.recv() if answered else Failure("it ran out of time"))
        except EOFError:
            answers.append(Failure("it crashed"))
        process.kill()
        process.join()
    return answers


def _answer(call: Callable[[], object], sender: Connection) -> None:
    try:
        sender.send(call())
    except Exception as error:  # Halide's exceptions have no other common base.
        sender.send(Failure(" ".join(str(error).split())))
