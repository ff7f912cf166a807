"""The code for one kind of call of a compiled function, and how it is called."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensordojo._core import Error, Kernel
from tensordojo._numpy.capacity import OutOfRoomError
from tensordojo._numpy.kernel import Reading
from tensordojo._numpy.outside import is_tensor
from tensordojo._numpy.paths import Arguments
from tensordojo._numpy.routines import error_of_routine

_FIRST_CAPACITY = 16


@dataclass(eq=False)
class Version:
    reading: Reading
    text: str
    kernel: Kernel
    # Of a gradient: what it keeps, and what builds the function itself.
    plan: str = ""
    forward: Callable[[], "Version"] | None = None
    is_checked: bool = False
    # As much as any call has needed.
    _capacities: dict[str, int] = field(default_factory=dict)

    def call(self, arguments: Arguments, inputs: list[Any]) -> tuple[Any, ...]:
        """Returns the kernel's results."""
        if not self.reading.capacities:
            return self._call_once(arguments, inputs, [])
        changed = [] if self.forward else self._written(inputs)
        kept = list(map(_copy_of, changed))
        while True:
            rooms = {
                name: self._capacities.get(name, _FIRST_CAPACITY)
                for name in self.reading.capacities
            }
            try:
                return self._call_once(arguments, inputs, list(rooms.values()))
            except OutOfRoomError as full:
                self._capacities[full.capacity] = 2 * rooms[full.capacity]
            for array, before in zip(changed, kept, strict=True):
                array[...] = before

    def _written(self, inputs: list[Any]) -> list[Any]:
        pairs = zip(self.reading.inputs, inputs, strict=True)
        return [value for each, value in pairs if each.buffer.stores]

    def _call_once(
        self, arguments: Arguments, inputs: list[Any], capacities: list[int]
    ) -> tuple[Any, ...]:
        sizes = [size.get(arguments) for size in self.reading.sizes]
        reports = [
            np.zeros([length.constant for length in report.shape], report.dtype)
            for report in self.reading.reports
        ]
        try:
            returned = self.kernel(
                *sizes, *capacities, *inputs, *([1.0] if self.forward else reports)
            )
        except Error as error:
            exception = self._exception(error, arguments, inputs, reports)
        else:
            return returned if isinstance(returned, tuple) else (returned,)
        raise exception

    def _exception(
        self, error: Error, arguments: Arguments, inputs: list[Any], reports: list[Any]
    ) -> BaseException:
        """What Python would have raised."""
        tag = re.search(r"\[failure (\d+)\]", str(error))
        if tag is None and re.search(r"a subscript of \S+ is out of bounds", str(error)):
            # The array's name may be one that the reader made up.
            reason = "in this function, a subscript that comes from data is out of bounds"
            return Error(self.reading.location.describe(reason))
        if tag is None:
            return error_of_routine(str(error)) or error
        failure = self.reading.failures[int(tag[1])]
        if failure.needs_reports and self.forward:
            # A gradient writes no reports. The function itself does, on its way to the same line.
            self.forward().call(arguments, list(map(_copy_of, inputs)))
            return error
        return failure.exception(arguments, reports)


def _copy_of(value: Any) -> Any:
    if is_tensor(value):
        return value.detach().clone()
    return value.copy() if isinstance(value, np.ndarray) else value
