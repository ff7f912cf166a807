"""The benchmark's command line."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from . import chart, table
from .cases import BENCH, SETS, Case, load_cases
from .generated import write_cases
from .lineup import Rules, line_up, search_of
from .machine import describe_machine, describe_versions, sha256
from .results import (
    DOJO,
    EXPERT,
    FRAMEWORKS,
    OPEN,
    PEERS,
    TUNERS,
    Report,
    Result,
    resumable_results,
    write_atomically,
)
from .worker import Job, UnfairRaceError, Worker

GENERATED = "generated"


def _positive(text: str) -> int:
    if (value := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return value


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("race", description="Race Dojo against its peers.")
    add = parser.add_argument
    add("set", choices=[*SETS, GENERATED])
    add("--seed", type=int, default=0, help="of the generated cases; default: 0")
    add("--count", type=_positive, default=200, help="of the generated cases; default: 200")
    add("--cases", nargs="+", metavar="NAME", help="default: all of the set")
    add("--threads", nargs="+", type=_positive, default=[1, 2], metavar="N", help="default: 1 2")
    add("--peers", nargs="*", choices=PEERS, default=list(FRAMEWORKS), help="default: %(default)s")
    add("--budget", type=_positive, default=0, metavar="SECONDS", help="default: no search")
    add("--also", nargs="*", choices=(EXPERT, OPEN), default=[], help="more builds of Dojo's")
    add("--dojo", type=Path, default=BENCH.parent / "build" / "dojo", help="the command to race")
    add("--no-dojo", dest="dojo", action="store_const", const=None, help="race only the peers")
    add("--rounds", type=_positive, default=7, help="turns for each contender; default: 7")
    add("--output", type=Path, metavar="DIR", help="default: build-bench/SET")
    add("--resume", action="store_true", help="keep what a run under the same conditions measured")
    options = parser.parse_args()

    options.output = (options.output or BENCH.parent / "build-bench" / options.set).resolve()
    if options.set == GENERATED:
        known = write_cases(options.seed, options.count, options.output / "cases")
    else:
        known = load_cases(options.set)
    if unknown := [name for name in options.cases or [] if name not in known]:
        parser.error(f"no case {', '.join(unknown)}; the cases are {', '.join(known)}")
    if options.dojo and not options.dojo.is_file():
        parser.error(f"{options.dojo} does not exist; run `make command`, or pass --no-dojo")
    if not options.dojo and not options.peers:
        parser.error("nobody is left to race")
    options.cases = [known[name] for name in options.cases or known]
    options.dojo = options.dojo and options.dojo.resolve()
    return options


def _measure(case: Case, threads: int, worker: Worker, rules: Rules, rounds: int) -> Result:
    result = Result(case.name, threads, case.sizes, sha256(case.source))
    lineup = line_up(case, rules, result)
    result.timings, failures = worker.race(Job(case, threads, rounds, lineup))
    result.failures |= failures
    return result


def _versions(options: argparse.Namespace) -> dict[str, str]:
    versions = describe_versions(options.dojo, options.peers)
    for tuner in TUNERS:
        for case in options.cases:
            if tuner in options.peers and (search := search_of(tuner, case).load()):
                versions[tuner] = search.version
    return versions


def _find(results: list[Result], case: Case, threads: int) -> Result | None:
    wanted = (case.name, threads, case.sizes, sha256(case.source))
    matches = (r for r in results if (r.case, r.threads, r.sizes, r.source_sha256) == wanted)
    return next(matches, None)


def _run(options: argparse.Namespace) -> Report:
    """Stores the report after each case, so that an interrupted run can go on."""
    contenders = [DOJO, *options.also, *options.peers] if options.dojo else options.peers
    rules = Rules(contenders, options.dojo, options.budget, options.output)
    report = Report(describe_machine(), _versions(options), contenders, options.rounds)
    report.budget = options.budget
    stored = options.output / "results.json"
    earlier = resumable_results(stored, report) if options.resume else []
    pending: dict[int, list[Case]] = {}
    for threads in options.threads:
        for case in options.cases:
            if result := _find(earlier, case, threads):
                report.results.append(result)
            else:
                pending.setdefault(threads, []).append(case)
    if report.results:
        print(f"Keeping {len(report.results)} results from {stored}", file=sys.stderr)

    for threads, cases in pending.items():
        with closing(Worker(threads)) as worker:
            for case in cases:
                report.results.append(_measure(case, threads, worker, rules, options.rounds))
                write_atomically(stored, report.to_json().encode())
                print(table.progress_line(report.results[-1]), file=sys.stderr)
    return report


def main() -> int:
    options = _parse_options()
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        report = _run(options)
        text = table.markdown(report)
        print(f"\n{text}")
        write_atomically(options.output / "results.md", text.encode())
        write_atomically(options.output / "results.png", chart.png(report))
    except (UnfairRaceError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"Wrote results.md, results.png and results.json in {options.output}", file=sys.stderr)
    if failed := dict.fromkeys(result.case for result in report.results if result.failures):
        print(f"error: a contender failed on {', '.join(failed)}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
