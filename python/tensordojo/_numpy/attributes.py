"""Attributes and items of objects from outside.

A getter that is written in Python is compiled where it is used, as a method is, since the function
may have changed what it reads.
"""

import functools
import re
from types import FunctionType, MethodType
from typing import Any, Protocol

from .errors import UnsupportedError
from .instances import Instance
from .outside import Outside
from .paths import MISSING, Path, in_class
from .writer import Writer


class Caller(Protocol):
    out: Writer
    outside: Outside

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any: ...


def read(caller: Caller, label: str, owner: Any, name: str) -> Any:
    outside = caller.outside
    if isinstance(owner, tuple):
        return _of_named_tuple(caller, label, owner, name)
    holder = outside.path_of(owner)
    path, key = holder.attribute(name, label), (id(owner), name)
    if not isinstance(owner, Instance):
        return outside.follow(path, key=key)
    member = outside.member(owner.__class__, name)
    is_own = outside.fact(holder.then(label, lambda found: name in _variables(found)))
    if isinstance(in_class(owner.__class__, "__getattribute__"), FunctionType):
        return outside.computed(path, key=key)
    if isinstance(member, functools.cached_property):
        return _cached(caller, path, owner, name, is_own=is_own)
    is_data = hasattr(type(member), "__set__")
    getter = None if is_own and not is_data else _getter(outside, owner, name, member)
    return _through(caller, getter, path, key) if getter else outside.follow(path, key=key)


def item(caller: Caller, label: str, owner: Any, key: Any) -> Any:
    outside = caller.outside
    holder, get_key = outside.path_of(owner).get, outside.getter_of(key)
    path = Path(label, lambda arguments: holder(arguments)[get_key(arguments)])
    known_as = (id(owner), "[]", repr(key))
    method = isinstance(owner, Instance) and outside.member(owner.__class__, "__getitem__")
    if isinstance(method, FunctionType):
        return _through(caller, [method, owner, key], path, known_as)
    return outside.follow(path, key=known_as)


def _variables(owner: Any) -> Any:
    return vars(owner) if type(owner).__dictoffset__ else ()


def _of_named_tuple(caller: Caller, label: str, owner: tuple[Any, ...], name: str) -> Any:
    """The reader has its own copy of such a tuple, so only the class is outside."""
    kind = type(owner)
    member = caller.outside.member(kind, name)
    if isinstance(member, property):
        return caller.call(member.fget, [owner], {})
    if isinstance(member, FunctionType):
        return MethodType(member, owner)
    if member is MISSING or hasattr(type(member), "__get__"):
        return getattr(owner, name)
    return caller.outside.take(label, lambda _: getattr(kind, name), key=(id(kind), name))


def _getter(outside: Outside, owner: Instance, name: str, member: Any) -> list[Any] | None:
    """The Python function that gives the attribute, and its arguments."""
    kind = owner.__class__
    if member is MISSING:
        fallback = outside.member(kind, "__getattr__")
        return None if fallback is MISSING else [fallback, owner, name]
    method = in_class(type(member), "__get__")
    if isinstance(method, FunctionType):
        descriptor = outside.take(name, lambda _: member, key=id(member))
        return [method, descriptor, owner, kind]
    return [member.fget, owner] if isinstance(member, property) else None


def _inlined(caller: Caller, getter: list[Any]) -> Any:
    """MISSING if it cannot be compiled."""
    out = caller.out
    mark, location = out.mark(), out.location
    try:
        return caller.call(getter[0], getter[1:], {})
    except UnsupportedError:
        out.take_back(mark)
        out.location = location
        return MISSING


def _through(caller: Caller, getter: list[Any], path: Path, key: object) -> Any:
    stores = len(caller.out.stored)
    value = _inlined(caller, getter)
    if value is MISSING:
        return caller.outside.computed(path, key=key)
    if any(buffer.is_argument for buffer in caller.out.stored[stores:]):
        raise UnsupportedError(f"reading {path.label} changes an array; make it a method")
    return value


def _cached(caller: Caller, path: Path, owner: Instance, name: str, *, is_own: bool) -> Any:
    """Python computes it before the call, which is too early if it reads what has been changed."""
    out, key = caller.out, (id(owner), name)
    changed = {buffer.name for buffer in out.stored if buffer.is_argument}
    if changed and not is_own:
        mark = out.mark()
        value = _inlined(caller, [in_class(owner.__class__, name).func, owner])
        words = {word for line in out.lines[mark.lines :] for word in re.findall(r"\w+", line.text)}
        out.take_back(mark)
        if value is MISSING or changed & words:
            raise UnsupportedError(
                f"{path.label} would be cached after a change in place that it may depend on; "
                "read it before the call, or make it a property"
            )
    return caller.outside.follow(path, key=key)
