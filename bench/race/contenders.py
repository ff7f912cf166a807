"""Turns a problem into calls, in each contender's own way."""

import ctypes
import functools
import string
from collections.abc import Callable

import onnx.parser
import onnxruntime
import torch
from torch import Tensor

from .build import EXPORT, Library
from .problem import Problem
from .worker import UnfairRaceError

Call = Callable[[], Tensor]

_CBLAS_ROW_MAJOR = 101
_CBLAS_NO_TRANSPOSE = 111
_ONNX_TYPES = {torch.float32: "float", torch.float64: "double"}
_ONNX_TYPES |= {torch.int8: "int8", torch.int32: "int32", torch.int64: "int64"}
_ONNX_MODEL = string.Template("""
<ir_version: 11, opset_import: ["" : 23, "com.microsoft" : 1]>
raced ($inputs) => ($output) <int64[1] axis0 = {0}, int64[1] axis1 = {1}> {
$body
}""")


def library_call(problem: Problem, library: Library) -> Call:
    loaded = ctypes.CDLL(str(library.path))
    kernel = loaded[EXPORT]
    error_string = loaded[f"{EXPORT}_error_string"]
    error_string.restype = ctypes.c_char_p
    out = problem.out
    pointers = [ctypes.c_void_p(array.data_ptr()) for array in (*problem.inputs.values(), out)]

    arguments = [*pointers, *map(ctypes.c_int64, library.open_sizes)]

    def call() -> Tensor:
        if code := kernel(*arguments):
            raise RuntimeError(error_string(code).decode())
        return out

    return call


def openblas_call(problem: Problem) -> Call:
    import scipy_openblas32

    sgemm = scipy_openblas32.dll.scipy_cblas_sgemm
    out = problem.out
    a, b, c = (ctypes.c_void_p(array.data_ptr()) for array in (*problem.inputs.values(), out))
    m, n, k = (problem.case.sizes[name] for name in "MNK")
    layout = (_CBLAS_ROW_MAJOR, _CBLAS_NO_TRANSPOSE, _CBLAS_NO_TRANSPOSE)
    arguments = (*layout, m, n, k, ctypes.c_float(1), a, k, b, n, ctypes.c_float(0), c, n)

    def call() -> Tensor:
        sgemm(*arguments)
        return out

    return call


def eager_forms(problem: Problem) -> list[Callable[..., Tensor]]:
    others = [functools.partial(form, out=problem.out) for form in problem.forms.eager]
    return [problem.forms.function, *others]


def eager_call(problem: Problem, form: Callable[..., Tensor]) -> Call:
    return functools.partial(form, *problem.inputs.values())


def compiled_call(problem: Problem) -> Call:
    _confirm_vectorising()
    torch.compiler.reset()  # Or a kernel's second case would also test the first one's guards.
    function = problem.forms.function
    compiled = torch.compile(lambda *inputs: function(*inputs), fullgraph=True, dynamic=False)
    return functools.partial(compiled, *problem.inputs.values())


@functools.cache
def _confirm_vectorising() -> None:
    """torch.compile falls back to scalar code in silence, so read what it writes for `exp`."""
    from torch._inductor.utils import run_and_get_code

    _, sources = run_and_get_code(torch.compile(lambda x: x.exp()), torch.zeros(1024))
    if not any("at::vec::Vectorized" in source for source in sources):
        raise UnfairRaceError(
            "torch.compile writes scalar code here; it needs a working C++ compiler and libsleef"
        )


def onnx_call(problem: Problem, body: str, threads: int) -> Call:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3  # errors only
    model = _onnx_model(problem, body)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    out = problem.out
    binding = session.io_binding()
    for name, array in problem.inputs.items():
        binding.bind_cpu_input(name, array.numpy())
    binding.bind_output("y", "cpu", 0, out.numpy().dtype, list(out.shape), out.data_ptr())

    def call() -> Tensor:
        session.run_with_iobinding(binding)
        return out

    return call


def openvino_call(problem: Problem, body: str, threads: int) -> Call:
    import openvino

    core = openvino.Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        # It would pin the thread that all contenders share.
        "ENABLE_CPU_PINNING": False,
    }
    model = core.compile_model(core.read_model(_onnx_model(problem, body)), "CPU", settings)
    request = model.create_infer_request()
    out = problem.out
    for name, array in {**problem.inputs, "y": out}.items():
        request.set_tensor(name, openvino.Tensor(array.numpy(), shared_memory=True))

    def call() -> Tensor:
        request.infer(share_outputs=True)
        return out

    return call


def _onnx_model(problem: Problem, body: str) -> bytes:
    def declare(name: str, array: Tensor) -> str:
        return f"{_ONNX_TYPES[array.dtype]}{list(array.shape) or ''} {name}"

    text = _ONNX_MODEL.substitute(
        inputs=", ".join(declare(name, array) for name, array in problem.inputs.items()),
        output=declare("y", problem.out),
        body=string.Template(body).substitute(problem.case.sizes),
    )
    return bytes(onnx.parser.parse_model(text).SerializeToString())
