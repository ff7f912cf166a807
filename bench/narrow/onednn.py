"""oneDNN's matmul primitive, through the C interface of its version 3.

Nothing is freed: a race has a process of its own.
"""

import ctypes
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p

from zoo.tasks import Array

from .native import UnavailableError, load
from .product import Call, Product, address

# From dnnl_types.h and dnnl_common_types.h.
_TYPES = {"bfloat16": 2, "float32": 3, "int32": 4, "int8": 5, "uint8": 6}
_UNIMPLEMENTED = 3
_CPU = 1
_IN_ORDER = 1
_OPENMP = 2
_ANY_LAYOUT, _ROW_MAJOR = 1, 3
_SOURCE, _DESTINATION, _WEIGHTS = 1, 17, 33
_QUERY_IMPLEMENTATION, _QUERY_WEIGHTS = 8, 131
_MOST_DIMENSIONS = 12
_ALLOCATE = c_void_p(-1)

_NO_IMPLEMENTATION = "has no implementation on this processor"


class _Version(ctypes.Structure):
    _fields_ = (
        *((part, c_int) for part in ("major", "minor", "patch")),
        ("hash", c_char_p),
        ("cpu_runtime", ctypes.c_uint),
    )


class _Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


def forms(product: Product) -> dict[str, Call]:
    """Its ways to multiply, by description."""
    library = _OneDnn()
    layouts = (_ANY_LAYOUT, _ROW_MAJOR) if product.constant else (_ROW_MAJOR,)
    return dict(library.matmul(product, layout) for layout in layouts)


class _OneDnn:
    def __init__(self) -> None:
        self._library = load("dnnl")
        self._library.dnnl_version.restype = ctypes.POINTER(_Version)
        self._library.dnnl_primitive_desc_query_md.restype = c_void_p
        version = self._library.dnnl_version().contents
        self._version = f"{version.major}.{version.minor}.{version.patch}"
        # Any other runtime would ignore the race's number of threads.
        if (version.major, version.cpu_runtime) != (3, _OPENMP):
            raise UnavailableError(f"{self._version} is not a build of version 3 with OpenMP")
        self._engine = self._new("engine_create", _CPU, c_size_t(0))
        self._stream = self._new("stream_create", self._engine, _IN_ORDER)

    def matmul(self, product: Product, layout: int) -> tuple[str, Call]:
        a, c = self._describe(product.a), self._describe(product.c)
        b = self._describe(product.b, layout)
        plan = self._new("matmul_primitive_desc_create", self._engine, a, b, None, c, None)
        name = f"{self._version}, `{self._implementation(plan)}`"
        weights = self._wrap(product.b)
        if layout == _ANY_LAYOUT:
            weights = self._reordered(product.b, plan)
            name += ", b reordered ahead"
        operands = {_SOURCE: self._wrap(product.a), _WEIGHTS: weights}
        return name, self._bind(plan, operands | {_DESTINATION: self._wrap(product.c)})

    def _implementation(self, plan: c_void_p) -> str:
        text = c_char_p()
        self._call("primitive_desc_query", plan, _QUERY_IMPLEMENTATION, 0, byref(text))
        name = (text.value or b"").decode()
        if name.startswith("ref"):  # Its reference loops are for checking, not for speed.
            raise UnavailableError(_NO_IMPLEMENTATION)
        return name

    def _reordered(self, weights: Array, plan: c_void_p) -> c_void_p:
        """A copy in the layout that the plan chose."""
        chosen = c_void_p(self._library.dnnl_primitive_desc_query_md(plan, _QUERY_WEIGHTS, 0))
        plain, engine = self._describe(weights), self._engine
        copy = self._new("memory_create", chosen, engine, _ALLOCATE)
        reorder = self._new("reorder_primitive_desc_create", plain, engine, chosen, engine, None)
        self._bind(reorder, {_SOURCE: self._wrap(weights), _DESTINATION: copy})()
        return copy

    def _bind(self, plan: c_void_p, memories: dict[int, c_void_p]) -> Call:
        primitive = self._new("primitive_create", plan)
        arguments = (_Argument * len(memories))(*(_Argument(*pair) for pair in memories.items()))

        def call() -> None:
            self._call("primitive_execute", primitive, self._stream, len(arguments), arguments)
            self._call("stream_wait", self._stream)

        return call

    def _describe(self, array: Array, layout: int = _ROW_MAJOR) -> c_void_p:
        shape = (c_int64 * _MOST_DIMENSIONS)(*array.shape)
        element = _TYPES[array.dtype.name]
        return self._new("memory_desc_create_with_tag", array.ndim, shape, element, layout)

    def _wrap(self, array: Array) -> c_void_p:
        return self._new("memory_create", self._describe(array), self._engine, address(array))

    def _new(self, function: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self._call(function, byref(handle), *arguments)
        return handle

    def _call(self, function: str, *arguments: object) -> None:
        status = getattr(self._library, f"dnnl_{function}")(*arguments)
        if status == _UNIMPLEMENTED:
            raise UnavailableError(_NO_IMPLEMENTATION)
        if status != 0:
            raise RuntimeError(f"dnnl_{function} ended with status {status}")
