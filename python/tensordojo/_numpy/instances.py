"""What the reader holds in place of an object of the user's."""

import enum
import numbers
import operator
from collections.abc import Callable, Iterator
from types import MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

from .errors import UnsupportedError
from .paths import MISSING, in_class

# It is given an operation and its operands, and returns the result as the reader is to see it.
Observer = Callable[..., Any]

_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHERS = "eq ne lt le gt ge hash bool len contains index int float neg pos abs invert round"
_SPECIAL_METHODS = [
    *(f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r")),
    *(f"__{name}__" for name in _OTHERS.split()),
]


class Instance:
    """It passes for the object with `isinstance` and Python's operators, and tells of each use.

    So the code depends on just what was read from the object, and serves any other that gives
    the same answers.
    """


def is_instance(value: Any) -> bool:
    """Whether it is an object with a state of its own, and not a value or a part of a library."""
    if isinstance(value, SimpleNamespace | MappingProxyType):
        return True
    if isinstance(value, type | ModuleType | enum.Enum | numbers.Number | str | bytes):
        return False
    package = type(value).__module__.partition(".")[0]
    return package not in ("builtins", "numpy", "tensordojo", "types", "typing")


def _items(value: Any) -> list[Any]:
    if isinstance(value, Iterator):
        raise UnsupportedError("an iterator from outside would be used up; make a list of it")
    return list(value)


def stand_in_for(kind: type, observe: Observer) -> Instance:
    def forwarded(name: str) -> Callable[..., Any]:
        def run(owner: Any, *others: Any) -> Any:
            return getattr(type(owner), name)(owner, *others)

        return lambda *operands: observe(run, *operands)

    def defines(name: str) -> bool:
        return in_class(kind, name) is not in_class(object, name) and bool(in_class(kind, name))

    members: dict[str, Any] = {name: forwarded(name) for name in _SPECIAL_METHODS if defines(name)}
    members["__class__"] = kind
    members["__getattr__"] = lambda self, name: _attribute(self, name, observe)
    if defines("__getitem__"):
        members["__getitem__"] = lambda self, key: observe(operator.getitem, self, key)
    if defines("__iter__") or defines("__getitem__"):
        members["__iter__"] = lambda self: iter(observe(_items, self))
    if (call := in_class(kind, "__call__")) is not MISSING:
        members["__call__"] = call
    instance: Instance = type(kind.__name__, (Instance,), members)()
    return instance


def _attribute(instance: Instance, name: str, observe: Observer) -> Any:
    """The reader's own questions, as for `__name__` or `_inline`, are not about the user's data."""
    if name.startswith("_") or not observe(hasattr, instance, name):
        raise AttributeError(name)
    return observe(getattr, instance, name)
