"""What runs in a matrix product's own process."""

import ctypes
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from race.timing import interleave
from zoo.runtimes import EXPORT

from .native import UnavailableError
from .product import Call, Product, address

Forms = Callable[[Product], dict[str, Call]]
_DOJO = "Dojo"


@dataclass(frozen=True)
class Entry:
    form: str
    seconds: float | None  # none if it could not race
    fault: str  # why it could not, or what is wrong with its result


def race(
    make_product: Callable[[], Product], directory: Path, peer_forms: Forms, rounds: int
) -> tuple[Entry, Entry]:
    """Dojo's entry and the peer's best: its fastest right form, or else its fastest."""
    product = make_product()
    calls = {_DOJO: _dojo_call(product, directory)}
    absent = []
    try:
        calls |= peer_forms(product)
    except UnavailableError as error:
        absent.append(Entry("", None, str(error)))
    faults = {form: product.fault(call) for form, call in calls.items()}
    dojo, *peers = (
        Entry(form, statistics.median(turn.seconds for turn in turns), faults[form])
        for form, turns in interleave(calls, rounds).items()
    )
    return dojo, min(peers + absent, key=lambda entry: (bool(entry.fault), entry.seconds))


def _dojo_call(product: Product, directory: Path) -> Call:
    library = ctypes.CDLL(str(directory / f"lib{EXPORT}.so"))
    error_string = library[f"{EXPORT}_error_string"]
    error_string.restype = ctypes.c_char_p

    def check(code: int) -> None:
        if code:
            raise RuntimeError(error_string(code).decode())

    a, b, c = map(address, (product.a, product.b, product.c))
    if not product.constant:
        kernel = library[EXPORT]
        return lambda: check(kernel(a, b, c))
    model = ctypes.c_void_p()
    check(library[f"{EXPORT}_load"](bytes(directory / f"{EXPORT}.weights"), ctypes.byref(model)))
    run = library[f"{EXPORT}_run"]
    return lambda: check(run(model, a, c))
