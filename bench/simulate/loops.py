"""Builds a case for a target, finds its inner loop in the disassembly, and simulates that."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from race.cases import load_cases

CASES = ("matmul", "matmul_thin", "bmm", "conv_1", "conv_2", "relu_ffn", "swiglu", "attention")
_ITERATIONS = 200


@dataclass(frozen=True)
class Processor:
    triple: str
    # LLVM's name for it, or nothing if the loop is only read.
    model: str
    # Patterns for a vector multiply-add, and for a vector's trip to or from the stack.
    multiply_add: str
    spill: str
    # One of the independent multiply-adds of a bare loop.
    bare: str = ""


PROCESSORS = {
    "avx512": Processor(
        "x86_64",
        "icelake-server",
        r"vfmadd\d+ps.*%zmm",
        r"%zmm.*\(%r[sb]p\)|\(%rsp\).*%zmm",
        "vfmadd231ps %zmm30, %zmm31, %zmm{}",
    ),
    "neon": Processor(
        "aarch64",
        "neoverse-v1",
        r"fmla\s+v\d+\.4s",
        r"\b[qs]\d+,.*\[sp",
        "fmla v{}.4s, v30.4s, v31.4s",
    ),
    "rvv": Processor("riscv64", "", r"vfm(acc|add)\.v", r"v[sl]\d+r"),
}


@dataclass(frozen=True)
class InnerLoop:
    multiply_adds: int
    spills: int
    # Its rate of multiply-adds over a bare loop's.
    share: float | None

    def __str__(self) -> str:
        spills = f", {self.spills} spills" if self.spills else ""
        share = "" if self.share is None else f", {self.share:.0%}"
        return f"{self.multiply_adds}{share}{spills}"


def simulate(dojo: Path, case: str, target: str, folder: Path) -> InnerLoop:
    processor = PROCESSORS[target]
    loops = _innermost_loops(_build(dojo, case, target, folder))

    def count(pattern: str, loop: list[str]) -> int:
        return sum(re.search(pattern, instruction) is not None for instruction in loop)

    # Polynomials have multiply-adds too, among much else.
    loop = max(loops, key=lambda loop: count(processor.multiply_add, loop) ** 3 / len(loop) ** 2)
    multiply_adds = count(processor.multiply_add, loop)
    share = None
    if processor.model:
        bare = [processor.bare.format(register) for register in range(24)]
        share = multiply_adds / _cycles(processor, loop) / (len(bare) / _cycles(processor, bare))
    return InnerLoop(multiply_adds, count(processor.spill, loop), share)


def _run(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} ended with status {done.returncode}: {done.stderr}")
    return done.stdout


def _build(dojo: Path, name: str, target: str, folder: Path) -> Path:
    """A runner that fails keeps an emulator from sizes that would take it minutes."""
    case = load_cases("suite")[name]
    sizes = [f"--size={size}={value}" for size, value in case.sizes.items()]
    flags = ["--target", target, "--runner", "false", "--threads", "1", "--name", "kernel"]
    _run(dojo, "build", case.source, *sizes, *flags, "-o", folder)
    return folder / "libkernel.so"


def _innermost_loops(library: Path) -> list[list[str]]:
    """Each run of instructions from a label to a branch back to it, with no other label inside."""
    listing = _run("llvm-objdump-19", "-d", "--no-show-raw-insn", "--mattr=+v,+all", library)
    rows = re.findall(r"^ *([0-9a-f]+):\s+(.*?)\s*(?:(?://|# ).*)?$", listing, re.M)
    positions = {int(address, 16): position for position, (address, _) in enumerate(rows)}
    spans = []
    for end, (_, instruction) in enumerate(rows):
        branch = re.fullmatch(r"(?!bl\b|call|jal|adr).*\b0x([0-9a-f]+) <.*>", instruction)
        start = positions.get(int(branch[1], 16), end + 1) if branch else end + 1
        if start <= end:
            spans.append((start, end))
    return [
        [
            re.sub(r"0x[0-9a-f]+ <.*>", "top", instruction)
            for _, instruction in rows[start : end + 1]
        ]
        for start, end in spans
        if not any(start <= other_start and other_end < end for other_start, other_end in spans)
    ]


def _cycles(processor: Processor, loop: list[str]) -> float:
    flags = [
        f"-mtriple={processor.triple}",
        f"-mcpu={processor.model}",
        f"-iterations={_ITERATIONS}",
    ]
    report = _run("llvm-mca-19", *flags, "--json", text="\n".join(["top:", *loop, ""]))
    return float(json.loads(report)["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / _ITERATIONS
