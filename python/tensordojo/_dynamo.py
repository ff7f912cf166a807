"""What `torch.compile` sees of a call. Nothing here imports PyTorch."""

import sys
from collections.abc import Callable
from typing import Any

from tensordojo._core import Kernel

# What `untraced` calls through, once it has been made.
_shields: list[Callable[..., Any]] = []


def untraced(function: Callable[..., Any], *args: Any) -> Any:
    """The call ends any graph that is being traced, and Dynamo stays out of it."""
    if "torch._dynamo" not in sys.modules:
        return function(*args)
    if not _shields:
        _shields.append(sys.modules["torch"].compiler.disable(_apply))
    return _shields[0](function, args)


def _apply(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    return function(*args)


def _call_plainly(kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return kernel._call(*args, **kwargs)


def _call(kernel: Kernel, /, *args: Any, **kwargs: Any) -> Any:
    torch = sys.modules.get("torch")
    if torch is not None and torch.compiler.is_dynamo_compiling():
        given = args[0].values() if len(args) == 1 and isinstance(args[0], dict) else args
        if any(isinstance(each, torch.Tensor) for each in (*given, *kwargs.values())):
            return kernel._traceable.call(args, kwargs)
    return untraced(_call_plainly, kernel, args, kwargs)


Kernel._show_to_dynamo(_call)
