"""Races SmolLM2 against llama.cpp, and prints the tables of docs/language-models.md."""

import argparse
import json
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import accuracy, peer
from .files import Files
from .tables import print_heading, print_row

_WORKLOADS = ("prompt", "decode", "decode_long", "decode_batch")


@dataclass(frozen=True)
class Width:
    bits: int
    weights: str | None
    peer_format: str


_WIDTHS = [Width(16, None, "f16"), Width(8, "int8", "q8_0"), Width(4, "int4", "q4_0")]


def _bench_dojo(dojo: str, folder: Path, width: Width, threads: int) -> Any:
    flags = ["--weights", width.weights] if width.weights else []
    command = [dojo, "bench", str(folder), "--threads", str(threads), "--json", *flags]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _bench_peer(
    file: Path, report: Any, threads: int, options: argparse.Namespace
) -> dict[str, float]:
    """For each workload, the median of the faster way to attend."""
    model = peer.Model(file)
    speeds = dict.fromkeys(_WORKLOADS, 0.0)
    for name in _WORKLOADS:
        workload = peer.Workload(*(report[name][key] for key in ("sequences", "tokens", "depth")))
        for flash in (False, True):
            context = peer.Context(model, workload, threads, flash)
            rounds = [context.tokens_per_second() for _ in range(options.rounds)]
            speeds[name] = max(speeds[name], statistics.median(rounds))
            context.close()
    model.close()
    return speeds


def _print_speeds(models: list[Files], options: argparse.Namespace) -> None:
    print_heading(
        "Model",
        "Bits",
        "Threads",
        "Prompt",
        "Decoding",
        "After 2,048",
        "8 sequences",
        "Of bandwidth",
        "8 over 1",
    )
    for files in models:
        for width in _WIDTHS:
            for threads in options.threads:
                report = _bench_dojo(options.dojo, files.folder, width, threads)
                theirs = _bench_peer(files.gguf(width.peer_format), report, threads, options)
                ours = {name: report[name]["tokens_per_second"] for name in _WORKLOADS}
                read = ours["decode"] * report["decode"]["bytes_per_token"]
                print_row(
                    files.size,
                    width.bits,
                    threads,
                    *(f"{ours[name]:.0f} ({ours[name] / theirs[name]:.2f})" for name in _WORKLOADS),
                    f"{read / report['bandwidth_bytes_per_second']:.0%}",
                    f"{ours['decode_batch'] / ours['decode']:.1f}",
                )


def _print_accuracy(models: list[Files], options: argparse.Namespace) -> None:
    print_heading("Model", "Bits", "MB", "llama.cpp's", "KL divergence", "llama.cpp's")
    for files in models:
        reference = accuracy.Reference(files.folder, options.text.read_text())
        for width in _WIDTHS:
            ours = reference.of_dojo(width.weights)
            theirs = reference.of_peer(files.gguf(width.peer_format))
            sizes = (f"{each.weight_bytes / 1e6:.1f}" for each in (ours, theirs))
            print_row(
                files.size,
                width.bits,
                *sizes,
                *(f"{each.divergence:.2g}" for each in (ours, theirs)),
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m language", description=__doc__)
    parser.add_argument("text", type=Path, help="the text on which divergences are measured")
    parser.add_argument("--converter", type=Path, required=True, help="llama.cpp's source")
    parser.add_argument("--dojo", default="build/dojo")
    parser.add_argument("--output", type=Path, default=Path("build-bench/language"))
    parser.add_argument("--sizes", nargs="+", default=["135M", "360M"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3, help="of llama.cpp")
    parser.add_argument("--only", choices=["speed", "accuracy"])
    options = parser.parse_args()
    models = [Files(size, options.output, options.converter) for size in options.sizes]
    if options.only != "accuracy":
        _print_speeds(models, options)
    if options.only != "speed":
        _print_accuracy(models, options)


if __name__ == "__main__":
    main()
