"""What a function gets from outside: arguments, globals, closures, and their parts."""

import builtins
import functools
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from types import CellType, FunctionType, MethodType
from typing import Any, NoReturn

import numpy as np

from . import paths
from .errors import UnsupportedError
from .indices import Index
from .instances import Instance, is_instance, stand_in_for
from .open_sizes import Lengths, OpenSizes, Profile
from .paths import Arguments, Getter, Guard, Path, in_class
from .source import fingerprint
from .values import Array, Buffer, as_array, is_number, type_name, view_of
from .writer import Writer


@dataclass(frozen=True)
class Input:
    path: Path
    buffer: Buffer


@dataclass(frozen=True)
class Default:
    """A parameter's, which is followed only if a call leaves that parameter out."""

    path: Path
    key: object


@dataclass
class BuiltIn:
    """What the code depends on beside its inputs."""

    # Of each thing found outside, in words that are the same in every process.
    descriptions: list[str] = field(default_factory=list)
    # Of arrays, and the integer arguments that set a shape or a bound.
    lengths: Profile = field(default_factory=dict)
    integers: list[Path] = field(default_factory=list)
    # Where the user's functions find `range`.
    ranges: list[Path] = field(default_factory=list)
    # For each value that Python computes before the call: why nothing may be changed in place.
    refusals: list[UnsupportedError] = field(default_factory=list)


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


# As messages name them.
FrozenList.__name__, FrozenDict.__name__ = "list", "dict"


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "data_ptr") and hasattr(type(value), "is_contiguous")


def _is_row_major(array: Any) -> bool:
    return bool(array.is_contiguous() if is_tensor(array) else array.flags.c_contiguous)


def is_users(function: Any) -> bool:
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    return isinstance(function, FunctionType) and package not in ("numpy", "tensordojo")


class Outside:
    """Arrays, and numbers that are arguments, become parameters. All else is built in.

    Objects and functions are known by their paths, and are guarded by what is read from them. So
    the code keeps none of them alive, and never reads one in place of another.
    """

    def __init__(
        self, out: Writer, arguments: Arguments, fixed: frozenset[str], opened: OpenSizes
    ) -> None:
        self._out = out
        self._arguments = arguments
        self._fixed = fixed
        self._known: dict[object, Any] = {}
        # By an object's identity: itself, so that the identity stays its own, and its stand-in.
        self._objects: dict[int, tuple[Any, Any]] = {}
        # By a stand-in's identity. A function stands in for itself.
        self._paths: dict[int, Path] = {}
        self.inputs: list[Input] = []
        self.guards: list[Guard] = []
        self.built_in = BuiltIn()
        self.lengths = Lengths(out, opened, self.guards)

    def take(
        self, label: str, get: Getter, *, key: object = None, is_argument: bool = False
    ) -> Any:
        return self.follow(Path(label, get), key=key, is_argument=is_argument)

    def follow(self, path: Path, *, key: object = None, is_argument: bool = False) -> Any:
        """What has been taken under a key is not taken again."""
        if key is not None and key in self._known:
            return self._known[key]
        self._known[key] = value = self._lift(path, is_argument)
        return value

    def computed(self, path: Path, *, key: object = None) -> Any:
        """The result of code that cannot be compiled, and that Python runs before each call."""
        if key is None or key not in self._known:
            first, second = (list(leaves(path.get(self._arguments))) for _ in range(2))
            if len(first) != len(second) or not all(map(_are_equal, first, second)):
                raise UnsupportedError(f"{path.label} is different each time that it is read")
            if not all(map(_is_stored, first, second)):
                refusal = UnsupportedError(
                    f"{path.label} is computed by code that cannot be compiled, and would miss "
                    "what the function changes in place; pass its value as an argument"
                )
                refusal.location = self._out.location
                self.built_in.refusals.append(refusal)
        return self.follow(path, key=key)

    def fact(self, path: Path) -> Any:
        """Something that must stay the very same."""
        get, value = path.get, path.get(self._arguments)
        self.guards.append(lambda arguments: get(arguments) is value)
        return value

    def member(self, kind: type, name: str) -> Any:
        return self.fact(Path(name, lambda _: in_class(kind, name)))

    def variable(self, function: FunctionType, name: str) -> Any:
        """One of its closure, or a global."""
        if name in function.__code__.co_freevars and function.__closure__:
            at = function.__code__.co_freevars.index(name)
            way = self.path_of(function).then(name, lambda found: found.__closure__[at])
            cell = self.follow(way, key=(id(function), at))
            return self.follow(self.path_of(cell).attribute("cell_contents", name), key=id(cell))
        names = function.__globals__
        if name not in names and not hasattr(builtins, name):
            raise UnsupportedError(f"name {name!r} is not defined")
        path = paths.global_variable(names, name)
        value = self.follow(path, key=(id(names), name))
        if value is range and is_users(function):
            self.built_in.ranges.append(path)
        return value

    def defaults(self, function: FunctionType) -> dict[str, Any]:
        """By name. From here on the code also depends on the function's."""
        if id(function) not in self._paths:
            self._lift(paths.constant(function.__name__, function), is_argument=False)
        path, places = self.path_of(function), _places_of_defaults(function)
        self.guards.append(lambda arguments: _places_of_defaults(path.get(arguments)) == places)
        return {
            name: Default(path.attribute(group).item(at, name), (id(function), group, at))
            for name, (group, at) in places.items()
        }

    def path_of(self, value: Any) -> Path:
        return self._paths.get(id(value)) or paths.constant("", value)

    def getter_of(self, value: Any) -> Getter:
        """What gives, at any call, the thing that the reader's value stands for."""
        if isinstance(value, tuple | list | dict):
            like, getters = (
                mapped(lambda _: None, value),
                list(map(self.getter_of, items_of(value))),
            )
            return lambda arguments: rebuilt(like, [get(arguments) for get in getters])
        if type(value) is MethodType:
            parts = self.getter_of((value.__func__, value.__self__))
            return lambda arguments: MethodType(*parts(arguments))
        return self.path_of(value).get

    def present(self, get: Getter) -> Any:
        return get(self._arguments)

    def close(self) -> None:
        """Lets go of the call's objects."""
        if self.built_in.refusals and any(each.buffer.stores for each in self.inputs):
            raise self.built_in.refusals[0]
        getters = [self._paths[id(seen)].get for _, seen in self._objects.values()]
        if len(getters) > 1:
            self.guards.append(lambda arguments: _are_distinct([get(arguments) for get in getters]))
        self._arguments, self._known, self._objects, self._paths = {}, {}, {}, {}

    def _lift(self, path: Path, is_argument: bool) -> Any:
        get, value = path.get, path.get(self._arguments)
        kind = type(value)
        if id(value) in self._objects:
            seen = self._objects[id(value)][1]
            first = self._paths[id(seen)].get
            self.guards.append(lambda arguments: get(arguments) is first(arguments))
            return seen
        self.guards.append(lambda arguments: type(get(arguments)) is kind)
        self.built_in.descriptions.append(f"{path.label}: {kind.__name__}")
        if isinstance(value, np.ndarray) or is_tensor(value):
            return self._array(path, value)
        if is_number(value) and is_argument and path.label not in self._fixed:
            return self._number(path, value)
        if kind is int and is_argument:
            return self._length(path, value)
        if isinstance(value, tuple | list | dict):
            return self._container(path, value, is_argument)
        if kind is FunctionType:
            return self._function(path, value)
        if kind is CellType:
            self._track(path, value, value)
            return value
        if kind in (MethodType, functools.partial):
            return self._bound(path, value)
        if is_instance(value):
            return self._instance(path, value)
        return self._constant(path, value)

    def _number(self, path: Path, value: Any) -> Any:
        if isinstance(value, bool | np.bool_):
            return self._constant(path, value)
        number = as_array(value)
        buffer = self._parameter(path, number.dtype, ())
        return replace(
            number,
            element=view_of(buffer, ()).element,
            arguments=frozenset([path.label] if number.dtype.kind in "iu" else []),
        )

    def _length(self, path: Path, value: int) -> Index | int:
        get, key = path.get, (path.label, None)
        self.built_in.integers.append(path)
        if self.lengths.is_open(key):
            return self.lengths.open(key, get)
        self.built_in.lengths[key] = value
        self.guards.append(lambda arguments: get(arguments) == value)
        return value

    def _constant(self, path: Path, value: Any) -> Any:
        get = path.get
        if isinstance(value, Iterator):
            raise UnsupportedError(f"{path.label} is an iterator; make a list of it")
        if isinstance(value, Collection) and not isinstance(value, str | bytes | range):
            members = list(value)
            self.guards.append(lambda arguments: _are_same(get(arguments), members))
            self._pin(path, members)
        if is_number(value) or isinstance(value, str):
            text = repr(value)
            self.guards.append(lambda arguments: repr(get(arguments)) == text)
        elif type(value).__module__.partition(".")[0] in ("builtins", "numpy"):
            self.guards.append(lambda arguments: (now := get(arguments)) is value or now == value)
        else:
            self.guards.append(lambda arguments: get(arguments) is value)
        if isinstance(value, int | np.integer):
            self.built_in.integers.append(path)
        self.built_in.descriptions.append(_description(value))
        return value

    def _function(self, path: Path, function: FunctionType) -> FunctionType:
        get, code, names = path.get, function.__code__, function.__globals__
        self.guards.append(
            lambda arguments: (now := get(arguments)).__code__ is code and now.__globals__ is names
        )
        self.built_in.descriptions.append(fingerprint(code))
        self._track(path, function, function)
        return function

    def _bound(self, path: Path, value: Any) -> Any:
        """A method or a partial function, made again from what stands for its parts."""

        def part(name: str) -> Any:
            step = path.then(path.label, lambda found: getattr(found, name))
            return self._lift(step, is_argument=False)

        if isinstance(value, MethodType):
            return MethodType(part("__func__"), part("__self__"))
        seen = functools.partial(part("func"), *part("args"), **part("keywords"))
        self._track(path, value, seen)
        return seen

    def _instance(self, path: Path, value: Any) -> Instance:
        def observe(operation: Callable[..., Any], *operands: Any) -> Any:
            get = self.getter_of(operands)
            return self.computed(Path(path.label, lambda arguments: operation(*get(arguments))))

        if callable(value):
            self.member(type(value), "__call__")
        seen = stand_in_for(type(value), observe)
        self._track(path, value, seen)
        return seen

    def _track(self, path: Path, value: Any, seen: Any) -> None:
        self._objects[id(value)] = (value, seen)
        self._paths[id(seen)] = path

    def _pin(self, path: Path, keys: list[Any]) -> None:
        """A function that is a key is looked up by its identity, so it must keep that."""
        for key in keys:
            if isinstance(key, FunctionType):
                self._lift(paths.constant(path.label, key), is_argument=False)

    def _array(self, path: Path, value: Any) -> Array:
        label, get = path.label, path.get
        if isinstance(value, np.ma.MaskedArray | np.matrix):
            raise UnsupportedError(
                f"{label} is a {type(value).__name__}, and must be a plain array"
            )
        own_type = value.dtype
        self.guards.append(lambda arguments: get(arguments).dtype == own_type)
        name = str(own_type).removeprefix("torch.")
        if name in ("uint64", "bfloat16"):
            raise UnsupportedError(f"{label} has the dtype {name}, which is not supported")
        lengths = self._shape(path, tuple(value.shape))
        buffer = self._parameter(path, np.dtype(name) if is_tensor(value) else own_type, lengths)
        is_plain = _is_row_major(value)
        self.guards.append(lambda arguments: _is_row_major(get(arguments)) == is_plain)
        buffer.may_be_turned = not is_plain
        self._out.has_turned |= not is_plain
        return view_of(buffer, lengths)

    def _shape(self, path: Path, shape: tuple[int, ...]) -> tuple[Index, ...]:
        get, keys = path.get, [(path.label, axis) for axis in range(len(shape))]
        if not any(map(self.lengths.is_open, keys)):
            self.built_in.lengths |= zip(keys, shape, strict=True)
            self.guards.append(lambda arguments: get(arguments).shape == shape)
            return tuple(map(Index, shape))

        def length(axis: int) -> Index:
            if self.lengths.is_open(keys[axis]):
                return self.lengths.open(keys[axis], lambda arguments: get(arguments).shape[axis])
            self.guards.append(lambda arguments: get(arguments).shape[axis] == shape[axis])
            return Index(shape[axis])

        self.guards.append(lambda arguments: len(get(arguments).shape) == len(shape))
        return tuple(map(length, range(len(shape))))

    def _parameter(self, path: Path, dtype: np.dtype[Any], shape: tuple[Index, ...]) -> Buffer:
        try:
            type_name(dtype)
        except UnsupportedError as error:
            raise UnsupportedError(f"{path.label}: {error}") from None
        buffer = Buffer(self._out.fresh(path.label), dtype, shape, is_argument=True)
        self.inputs.append(Input(path, buffer))
        return buffer

    def _container(self, path: Path, value: Any, is_argument: bool) -> Any:
        def keys_of(container: Any) -> list[Any]:
            return list(container if isinstance(container, dict) else range(len(container)))

        get, keys = path.get, keys_of(value)
        self.guards.append(lambda arguments: keys_of(get(arguments)) == keys)
        self._pin(path, keys)
        items = [self._lift(path.item(key), is_argument) for key in keys]
        return rebuilt(value, items, frozen=True)


def _places_of_defaults(function: FunctionType) -> dict[str, tuple[str, int | str]]:
    if not function.__defaults__ and not function.__kwdefaults__:
        return {}
    code, count = function.__code__, len(function.__defaults__ or ())
    names = code.co_varnames[code.co_argcount - count : code.co_argcount]
    return {
        **{name: ("__defaults__", at) for at, name in enumerate(names)},
        **{name: ("__kwdefaults__", name) for name in function.__kwdefaults__ or ()},
    }


def _description(value: Any) -> str:
    if isinstance(value, set | frozenset):
        return str(sorted(map(_description, value)))
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value))


def _are_distinct(objects: list[Any]) -> bool:
    return len(set(map(id, objects))) == len(objects)


def _are_same(collection: Collection[Any], members: list[Any]) -> bool:
    return len(collection) == len(members) and all(
        now is before or (is_number(now) and repr(now) == repr(before))
        for now, before in zip(collection, members, strict=True)
    )


def _is_stored(first: Any, second: Any) -> bool:
    """Whether two readings found something that was there already."""
    if isinstance(first, np.ndarray):
        return bool(first.__array_interface__ == second.__array_interface__)
    return first is second or isinstance(first, int | str | MethodType)


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and not _is_stored(first, second):
        return np.array_equal(first, second, equal_nan=first.dtype.kind in "fc")
    return not is_number(first) or repr(first) == repr(second)


def items_of(container: Any) -> list[Any]:
    return list(container.values() if isinstance(container, dict) else container)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | list | dict):
        for each in items_of(value):
            yield from leaves(each)
    else:
        yield value


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """The same nest of containers, with each leaf changed."""
    if isinstance(value, tuple | list | dict):
        return rebuilt(value, [mapped(change, each) for each in items_of(value)])
    return change(value)


def rebuilt(like: Any, items: list[Any], *, frozen: bool = False) -> Any:
    """A container of the same kind."""
    if isinstance(like, dict):
        return (FrozenDict if frozen else dict)(zip(like, items, strict=True))
    if hasattr(like, "_make"):
        return like._make(items)
    if isinstance(like, tuple):
        return tuple(items)
    return FrozenList(items) if frozen else items
