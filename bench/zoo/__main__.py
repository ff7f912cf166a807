"""The command line of the race of whole models."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from race.machine import describe_machine, describe_versions
from race.results import write_atomically

from . import report
from .building import build_library
from .measure import PEER, race
from .openvino_runtime import OpenVinoModel
from .options import race_parser
from .report import EXPERT, PEERS, TUNED, Result
from .runtimes import Entrant, Session
from .tasks import TASKS, Task
from .torch_runtime import TorchModel

FORMAT_VERSION = 1


def _parse_options() -> argparse.Namespace:
    parser = race_parser("zoo", "Race whole models against other runtimes.", TASKS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--budget", type=int, default=0, metavar="SECONDS", help="also race a tuned build"
    )
    return parser.parse_args()


def _peers_of(model: Path, chosen: list[str]) -> dict[str, Entrant]:
    """ONNX Runtime always runs, since results are compared with its own."""
    peers: dict[str, Entrant] = {"openvino": OpenVinoModel(model, "f32")}
    if (module := model.with_suffix(".pt")).exists():
        peers |= {"eager": TorchModel(module, False), "compile": TorchModel(module, True)}
    return {PEER: Session(model)} | {name: peers[name] for name in chosen if name in peers}


def _measure(task: Task, threads: int, options: argparse.Namespace) -> Result:
    model = options.models / task.name / f"{task.name}.onnx"
    verbs = {EXPERT: ["build"]}
    if options.budget:
        verbs[TUNED] = ["tune", "--budget", str(options.budget)]
    entrants = _peers_of(model, options.peers)
    seconds = {}
    for build, verb in verbs.items():
        directory = options.output.resolve() / f"{task.name}-{threads}-{build}"
        library = build_library(options.dojo, verb, model, task.flags, threads, directory)
        entrants[build], seconds[build] = library, library.build_seconds
    os.sync()  # Or the weights would be written out during the race.
    figures = race(task.name, entrants, [PEER, *verbs], threads, options.rounds)
    for build in verbs:
        figures[build].build_seconds = seconds[build]
    return Result(task.name, threads, figures)


def main() -> int:
    options = _parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    facts = {
        "format": FORMAT_VERSION,
        "machine": describe_machine(),
        "versions": describe_versions(options.dojo, []),
        "budget": options.budget,
    }
    results: list[Result] = []
    for threads in options.threads:
        for name in options.cases:
            results.append(_measure(TASKS[name], threads, options))
            print(f"threads: {threads}", report.row(results[-1]), file=sys.stderr)
            document = facts | {"results": [asdict(result) for result in results]}
            write_atomically(options.output / "results.json", json.dumps(document).encode())
    text = report.markdown(results)
    print(text)
    write_atomically(options.output / "results.md", text.encode())
    if wrong := dict.fromkeys(result.model for result in results if not result.agrees()):
        print(f"error: Dojo and ONNX Runtime disagree on {', '.join(wrong)}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
