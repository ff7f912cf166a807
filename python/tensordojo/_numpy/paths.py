"""The ways from a call to the things that a function finds outside itself."""

import builtins
import copy
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, MemberDescriptorType
from typing import Any

# Given a call's arguments by name, these fetch a value, and say whether the code still suits.
Arguments = dict[str, Any]
Getter = Callable[[Arguments], Any]
Guard = Callable[[Arguments], bool]

MISSING: Any = object()


def _leave(arguments: Arguments, value: Any) -> None:
    """What is computed has no place that could take another value."""


@dataclass(frozen=True)
class Path:
    """It holds nothing that it leads through, so it serves later calls with other objects.

    `put` changes the user's objects, and is for the check's own process alone.
    """

    label: str
    get: Getter
    put: Callable[[Arguments, Any], None] = _leave

    def then(self, label: str, step: Callable[[Any], Any]) -> "Path":
        get = self.get
        return Path(label, lambda arguments: step(get(arguments)))

    def item(self, key: Any, label: str = "") -> "Path":
        """Of a tuple, list or dict. `put` makes a new one, as other paths may lead to this one."""
        get = self.get
        return Path(
            label or f"{self.label}[{key!r}]",
            lambda arguments: get(arguments)[key],
            lambda arguments, value: self.put(arguments, _with_item(get(arguments), key, value)),
        )

    def attribute(self, name: str, label: str = "") -> "Path":
        get = self.get
        return Path(
            label or f"{self.label}.{name}",
            lambda arguments: getattr(get(arguments), name),
            lambda arguments, value: _set_attribute(get(arguments), name, value),
        )


def constant(label: str, value: Any) -> Path:
    return Path(label, lambda _: value)


def argument(name: str) -> Path:
    return Path(
        name,
        lambda arguments: arguments[name],
        lambda arguments, value: arguments.update({name: value}),
    )


def global_variable(names: dict[str, Any], name: str) -> Path:
    return Path(
        name,
        lambda _: names[name] if name in names else getattr(builtins, name),
        lambda _, value: names.update({name: value}),
    )


def in_class(kind: type, name: str) -> Any:
    """What a class holds under a name, with no descriptor run."""
    for base in kind.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return MISSING


def _with_item(container: Any, key: Any, value: Any) -> Any:
    if isinstance(container, tuple):
        items = [*container[:key], value, *container[key + 1 :]]
        return tuple.__new__(type(container), items)
    changed = copy.copy(container)
    changed[key] = value
    return changed


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    """It runs no setter of the user's."""
    if isinstance(owner, type):
        type.__setattr__(owner, name, value)
    elif isinstance(slot := in_class(type(owner), name), MemberDescriptorType):
        slot.__set__(owner, value)
    elif isinstance(owner, FunctionType) or name == "cell_contents":
        setattr(owner, name, value)
    elif hasattr(owner, "__dict__"):
        vars(owner)[name] = value
