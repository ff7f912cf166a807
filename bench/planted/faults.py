"""Small wrong edits of a library's C, of the kinds that a faulty emitter or compiler makes."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

_KERNEL_BODY = re.compile(r"^DOJO_SEPARATE [^{;]*\{\n(.*?)^\}", re.M | re.S)
_OUTSIDE_SUBSCRIPTS = r"(?![^\[\];]*\])"
_OPPOSITES = {"min": "max", "max": "min", "<": ">", ">": "<", "+": "-", "-": "+", "*": "+"}


def _scaled(found: re.Match[str]) -> str:
    return repr(float(found[0]) * 1.05 or 0.05)


def _opposite(found: re.Match[str]) -> str:
    return _OPPOSITES[found[0]]


# For each kind: where it can be planted, and what is put there.
_KINDS: dict[str, tuple[str, Callable[[re.Match[str]], str]]] = {
    "constant": (r"(?<![\w.])\d+\.\d+(e[-+]?\d+)?", _scaled),
    "operator": (r"(?<= )[-+*](?= )" + _OUTSIDE_SUBSCRIPTS, _opposite),
    "doubled term": (r"dojo_fma_\w+\(", lambda found: found[0] + "2 * "),
    "subscript": (r"(?<=\w)\](?! ?;)", lambda _: " + 1]"),
    "lost statement": (
        r"(?m)(?<=^)\s+(dojo_store\w*\(|[\w\[\] +*]+ = )(?<!i64 )[^;]*;",
        lambda _: "",
    ),
    "loop start": (r"(?<= = )0(?=[;,] \w+ [<=])", lambda _: "1"),
    "loop end": (r"(?<=\w); (?=\+\+|\w+ \+= )", lambda _: " - 1; "),
    "choice": (r"(?<=dojo_)(min|max)(?=_f)|(?<= )[<>](?= [^;{]*\?)", _opposite),
}


@dataclass(frozen=True)
class Fault:
    kind: str
    start: int
    end: int
    replacement: str

    def planted_in(self, source: str) -> str:
        return source[: self.start] + self.replacement + source[self.end :]

    def lines(self, source: str) -> tuple[str, str]:
        """The lines that it changes, before and after."""
        head = source[source.rfind("\n", 0, self.start) + 1 : self.start]
        tail = source[self.end : source.find("\n", self.end)]
        return head + source[self.start : self.end] + tail, head + self.replacement + tail


def _is_worth_planting(kind: str, line: str) -> bool:
    """A lost declaration does not compile, and the ends of loops have a kind of their own."""
    if kind == "lost statement":
        return re.match(r"\s*(const|_Alignas|[fiu]\d+\w*|bool\w*) ", line) is None
    return kind != "operator" or not ("i64 " in line or "_stop" in line)


def _sites(source: str, kind: str) -> list[Fault]:
    pattern, replace = _KINDS[kind]
    faults = [
        Fault(kind, found.start(), found.end(), replace(found))
        for body in _KERNEL_BODY.finditer(source)
        for found in re.compile(pattern).finditer(source, body.start(1), body.end(1))
    ]
    return [fault for fault in faults if _is_worth_planting(kind, fault.lines(source)[0])]


def shuffled_faults(source: str, draws: random.Random) -> list[Fault]:
    """All that can be planted in the kernels' own code, with the kinds taking turns."""
    keyed = []
    for kind in _KINDS:
        sites = _sites(source, kind)
        draws.shuffle(sites)
        keyed += [(turn + draws.random(), fault) for turn, fault in enumerate(sites)]
    return [fault for _, fault in sorted(keyed, key=lambda pair: pair[0])]
