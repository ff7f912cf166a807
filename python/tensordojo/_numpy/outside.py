"""What a function gets from outside: arguments, globals, closures, and their parts."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from .errors import UnsupportedError
from .indices import Index
from .values import Array, Buffer, as_array, is_number, type_name, view_of
from .writer import Writer

# Given a call's arguments by name, these fetch a value, and say whether the code still suits.
Arguments = dict[str, Any]
Getter = Callable[[Arguments], Any]
Guard = Callable[[Arguments], bool]


@dataclass(frozen=True)
class Input:
    label: str
    buffer: Buffer
    get: Getter


def _refuse_change(container: object) -> NoReturn:
    kind = "list" if isinstance(container, list) else "dict"
    raise UnsupportedError(f"only a {kind} that the function made can be changed")


# As a property it refuses when it is looked up, before the reader would try to follow the call.
_MUTATOR: Any = property(_refuse_change)


class FrozenList(list[Any]):
    """A list from outside. A change to it would be lost, as the caller has the real one."""

    append = extend = insert = remove = pop = clear = sort = reverse = _MUTATOR
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _MUTATOR


class FrozenDict(dict[Any, Any]):
    """A dict from outside."""

    update = setdefault = pop = popitem = clear = _MUTATOR
    __setitem__ = __delitem__ = __ior__ = _MUTATOR


def is_tensor(value: object) -> bool:
    return hasattr(value, "data_ptr") and hasattr(value, "is_contiguous")


def _is_row_major(array: Any) -> bool:
    return bool(array.is_contiguous() if is_tensor(array) else array.flags.c_contiguous)


class Outside:
    """Arrays, and numbers that are arguments, become parameters. All else is built in."""

    def __init__(self, out: Writer, arguments: Arguments, fixed: frozenset[str]) -> None:
        self._out = out
        self._arguments = arguments
        self._fixed = fixed
        self._known: dict[object, Any] = {}
        self.inputs: list[Input] = []
        self.guards: list[Guard] = []

    def take(
        self, label: str, get: Getter, *, key: object = None, is_argument: bool = False
    ) -> Any:
        """What has been taken under a key is not taken again."""
        if key is not None and key in self._known:
            return self._known[key]
        self._known[key] = value = self._lift(label, get, is_argument)
        return value

    def _lift(self, label: str, get: Getter, is_argument: bool) -> Any:
        value = get(self._arguments)
        kind = type(value)
        self.guards.append(lambda arguments: type(get(arguments)) is kind)
        if isinstance(value, np.ndarray) or is_tensor(value):
            return self._array(label, get, value)
        if (
            is_number(value)
            and is_argument
            and label not in self._fixed
            and not isinstance(value, bool | np.bool_)
        ):
            number = as_array(value)
            buffer = self._parameter(label, get, number.dtype, ())
            return replace(
                number,
                element=view_of(buffer, ()).element,
                arguments=frozenset([label] if number.dtype.kind in "iu" else []),
            )
        if isinstance(value, tuple | list | dict):
            return self._container(label, get, value, is_argument)
        if isinstance(value, Collection) and not isinstance(value, str | bytes | range):
            members = list(value)
            self.guards.append(lambda arguments: _are_same(get(arguments), members))
        if is_number(value) or isinstance(value, str):
            text = repr(value)
            self.guards.append(lambda arguments: repr(get(arguments)) == text)
        else:
            self.guards.append(lambda arguments: get(arguments) is value or get(arguments) == value)
        return value

    def _array(self, label: str, get: Getter, value: Any) -> Array:
        if isinstance(value, np.ma.MaskedArray | np.matrix):
            raise UnsupportedError(
                f"{label} is a {type(value).__name__}, and must be a plain array"
            )
        shape, own_type = tuple(value.shape), value.dtype
        self.guards.append(
            lambda arguments: (array := get(arguments)).shape == shape and array.dtype == own_type
        )
        name = str(own_type).removeprefix("torch.")
        if name in ("uint64", "bfloat16"):
            raise UnsupportedError(f"{label} has the dtype {name}, which is not supported")
        lengths = tuple(map(Index, shape))
        buffer = self._parameter(
            label, get, np.dtype(name) if is_tensor(value) else own_type, lengths
        )
        is_plain = _is_row_major(value)
        self.guards.append(lambda arguments: _is_row_major(get(arguments)) == is_plain)
        buffer.may_be_turned = not is_plain
        self._out.has_turned |= not is_plain
        return view_of(buffer, lengths)

    def _parameter(
        self, label: str, get: Getter, dtype: np.dtype[Any], shape: tuple[Index, ...]
    ) -> Buffer:
        try:
            type_name(dtype)
        except UnsupportedError as error:
            raise UnsupportedError(f"{label}: {error}") from None
        buffer = Buffer(self._out.fresh(label), dtype, shape, is_argument=True)
        self.inputs.append(Input(label, buffer, get))
        return buffer

    def _container(self, label: str, get: Getter, value: Any, is_argument: bool) -> Any:
        def keys_of(container: Any) -> list[Any]:
            return list(container if isinstance(container, dict) else range(len(container)))

        def item(key: Any) -> Any:
            return self._lift(
                f"{label}[{key!r}]", lambda arguments: get(arguments)[key], is_argument
            )

        keys = keys_of(value)
        self.guards.append(lambda arguments: keys_of(get(arguments)) == keys)
        return rebuilt(value, [item(key) for key in keys], frozen=True)


def _are_same(collection: Collection[Any], members: list[Any]) -> bool:
    return len(collection) == len(members) and all(
        now is before or (is_number(now) and repr(now) == repr(before))
        for now, before in zip(collection, members, strict=True)
    )


def rebuilt(like: Any, items: list[Any], *, frozen: bool = False) -> Any:
    """A container of the same kind."""
    if isinstance(like, dict):
        return (FrozenDict if frozen else dict)(zip(like, items, strict=True))
    if hasattr(like, "_make"):
        return like._make(items)
    if isinstance(like, tuple):
        return tuple(items)
    return FrozenList(items) if frozen else items
