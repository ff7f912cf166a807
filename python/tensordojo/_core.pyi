import os
from pathlib import Path
from typing import Any

__version__: str

class Error(Exception): ...

class Options:
    kernel: str
    sizes: dict[str, int]
    typical: dict[str, int]
    target: str
    threads: int
    name: str
    strict: bool
    seed: int

class Kernel:
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def export(self, directory: str | os.PathLike[str]) -> list[Path]: ...
    @property
    def _warnings(self) -> list[str]: ...

def compile_file(path: str | os.PathLike[str], options: Options, /) -> Kernel: ...
def compile_text(text: bytes, options: Options, /) -> Kernel: ...
