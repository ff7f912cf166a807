"""Runs programs through `td.jit`. Many go into one function, since a build has a fixed cost."""

import collections
import os
import warnings
from dataclasses import dataclass, field

import tensordojo as td

from .comparing import Comparison
from .programs import Outcome

# How many sets of arguments each compiled program gets.
TURNS = 3


@dataclass
class Tally:
    # For each name, how many programs ended in each way.
    endings: dict = field(default_factory=lambda: collections.defaultdict(collections.Counter))
    refusals: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    identities: set = field(default_factory=set)
    calls: int = 0

    def end(self, program, ending):
        self.endings[program.name][ending] += 1
        self.identities.add(program.identity())

    def refuse(self, program, error):
        self.end(program, "refused")
        self.refusals.append(f"{program.label} {program.name}: {error}")

    def fail(self, program, turn, reason):
        self.end(program, "wrong")
        arguments = "".join(
            f"  p{at} = {each!r}\n" for at, each in enumerate(program.arguments(turn))
        )
        self.faults.append(f"{program.label} {program.name}: {reason}\n{program.source}{arguments}")

    def total(self, ending):
        return sum(each[ending] for each in self.endings.values())


def unoptimising_compiler(folder):
    """A value for $CC. The last -O wins."""
    script = folder / "cc-O0"
    script.write_text(f'#!/bin/sh\nexec {os.environ.get("CC", "cc")} "$@" -O0\n')
    script.chmod(0o755)
    return str(script)


def _refusal(program):
    """Reads the program but builds nothing, as what follows it is always refused."""
    function = program.function

    def probe(arguments):
        function(*arguments)
        print()

    try:
        td.jit(probe)(program.arguments(0))
    except td.Error as error:
        return None if "print is not supported" in str(error) else error
    raise AssertionError("print was compiled")


def _packed(programs):
    functions = [program.function for program in programs]

    def pack(arguments):
        return [function(*own) for function, own in zip(functions, arguments, strict=True)]

    return td.jit(pack, threads=1)


def _is_valid(outcome):
    return not outcome.error and not outcome.is_unspecified()


def _run_together(programs, tally):
    """If the build or a call fails, each half is tried by itself."""
    compiled, faults, calls = _packed(programs), {}, 0
    for wanted in range(TURNS):
        turns = [wanted if _is_valid(each.in_numpy(wanted)) else 0 for each in programs]
        arguments = [each.arguments(turn) for each, turn in zip(programs, turns, strict=True)]
        try:
            results = compiled(arguments)
        except td.Error as error:
            if len(programs) == 1:
                return tally.fail(programs[0], turns[0], f"it was read, but then: {error}")
            _run_together(programs[: len(programs) // 2], tally)
            return _run_together(programs[len(programs) // 2 :], tally)
        for program, turn, own, result in zip(programs, turns, arguments, results, strict=True):
            calls += turn == wanted
            theirs = program.in_numpy(turn)
            if found := Comparison(program, turn).difference(Outcome(own, result), theirs):
                faults.setdefault(program, (turn, found))
    tally.calls += calls
    for program in programs:
        if program in faults:
            tally.fail(program, *faults[program])
        else:
            tally.end(program, "same")
    return None


def _expect_error(program, error, tally):
    try:
        result = td.jit(program.function, threads=1)(*program.arguments(0))
    except (td.Error, type(error)):
        tally.end(program, "both raise")
    else:
        tally.fail(program, 0, f"it gives {result!r} where NumPy raises {error!r}")


def run(programs, tally):
    accepted = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for program in programs:
            theirs = program.in_numpy(0)
            if program.is_unspecified(theirs):
                tally.end(program, "unspecified")
            elif theirs.error:
                _expect_error(program, theirs.error, tally)
            elif error := _refusal(program):
                tally.refuse(program, error)
            else:
                accepted.append(program)
        if accepted:
            _run_together(accepted, tally)
