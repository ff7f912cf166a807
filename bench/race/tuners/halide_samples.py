"""Makes one Halide schedule into a library, and times it. Either may crash or never end."""

import ctypes
import subprocess
import timeit
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np

from ..build import EXPORT
from ..cases import Case
from .halide_forms import FORMS
from .shim import Shape, shim_source

HALIDE = Path(hl.__file__).parent
_ALIGNMENT = 64  # of PyTorch's arrays, which the race passes
_MEASURING_SECONDS = 0.1

_ADAPTER = """
#include <HalideRuntime.h>

extern "C" int pipeline_argv(void** arguments);

namespace {
class Kernel {
 public:
  explicit Kernel(const std::vector<std::vector<int64_t>>& shapes) : arrays_(shapes.size()) {
    for (size_t a = 0; a < shapes.size(); ++a) {
      auto& [buffer, dimensions] = arrays_[a];
      int stride = 1;
      for (size_t d = shapes[a].size(); d-- > 0; stride *= shapes[a][d]) {
        dimensions.emplace_back(0, int(shapes[a][d]), stride);
      }
      buffer.type = halide_type_of<float>();
      buffer.dimensions = int(dimensions.size());
      buffer.dim = dimensions.data();
      arguments_.push_back(&buffer);
    }
  }

  int call(void** data) {
    for (Array& array : arrays_) array.buffer.host = static_cast<uint8_t*>(*data++);
    return pipeline_argv(arguments_.data());
  }

 private:
  struct Array {
    halide_buffer_t buffer{};
    std::vector<halide_dimension_t> dimensions;
  };
  std::vector<Array> arrays_;
  std::vector<void*> arguments_;
};
}  // namespace
"""


@dataclass(frozen=True)
class Recipe:
    autoscheduler: str
    parameters: dict[str, object] = field(default_factory=dict)
    # Lets LLVM vectorise and unroll what the schedule leaves, such as a reduction along a row.
    llvm_loops: bool = False


class Workshop:
    """What all samples of a case share: the arrays, Halide's runtime and the C interface."""

    def __init__(self, case: Case, directory: Path) -> None:
        self.target = hl.get_host_target().with_feature(hl.TargetFeature.NoBoundsQuery)
        self._case = case
        self._objects = [str(directory / name) for name in ("runtime.o", "shim.o")]
        for plugin in (HALIDE / "lib64").glob("libautoschedule_*.so"):
            hl.load_plugin(str(plugin))
        shapes = self._define()[2]
        self._arrays = [_random_array(shape) for shape in shapes]
        hl.compile_standalone_runtime(self._objects[0], self.target)
        command = ["c++", "-std=c++17", "-O1", "-fPIC", f"-I{HALIDE / 'include'}", "-c", "-xc++"]
        source = shim_source(_ADAPTER, shapes)
        subprocess.run([*command, "-", "-o", self._objects[1]], input=source, text=True, check=True)

    def build(self, recipe: Recipe, stem: Path, known: set[str]) -> str:
        """Returns the schedule, and writes STEM.so unless the schedule is known."""
        pipeline, inputs, _ = self._define()
        parameters = {name: str(value) for name, value in recipe.parameters.items()}
        request = hl.AutoschedulerParams(recipe.autoscheduler, {"parallelism": "1", **parameters})
        answer = pipeline.apply_autoscheduler(self.target, request)
        schedule = f"// LLVM's loop passes: {recipe.llvm_loops}\n{answer.schedule_source}"
        if schedule in known:
            return schedule
        stem.with_suffix(".txt").write_text(schedule)
        if answer.featurization:
            stem.with_suffix(".featurization").write_bytes(bytes(answer.featurization))
        target = self.target.with_feature(hl.TargetFeature.NoRuntime)
        if recipe.llvm_loops:
            target = target.with_feature(hl.TargetFeature.EnableLLVMLoopOpt)
        pipeline.compile_to_object(f"{stem}.o", inputs, "pipeline", target)
        objects = [f"{stem}.o", *self._objects]
        subprocess.run(["c++", "-shared", *objects, "-o", f"{stem}.so"], check=True)
        return schedule

    def measure(self, library: Path) -> float:
        kernel = ctypes.CDLL(str(library))[EXPORT]
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in self._arrays]
        self._arrays[-1].fill(0)  # After a fork, the first write to each page copies it.
        times: list[float] = []
        while sum(times) < _MEASURING_SECONDS:
            times.append(timeit.timeit(lambda: _check(kernel(*pointers)), number=1))
        return min(times)

    def _define(self) -> tuple[hl.Pipeline, list[hl.ImageParam], list[Shape]]:
        parameters = self._case.parameters()
        inputs = [hl.ImageParam(hl.Float(32), len(p.shape), f"in_{p.name}") for p in parameters]
        result, shape = FORMS[self._case.kernel](self._case.sizes, *inputs)
        shapes: list[Shape] = [*(p.shape for p in parameters), shape]
        for array, extents in zip([*inputs, result.output_buffer()], shapes, strict=True):
            _fix_layout(array, extents)
        result.set_estimates([hl.Range(0, extent) for extent in reversed(shape)])
        return hl.Pipeline(result), inputs, shapes


def _fix_layout(array: Any, shape: Shape) -> None:
    """Halide knows as much of the arrays as Dojo does, and their alignment too."""
    array.set_host_alignment(_ALIGNMENT)
    stride = 1
    for axis, extent in enumerate(reversed(shape)):
        array.dim(axis).set_bounds(0, extent).set_stride(stride).set_estimate(0, extent)
        stride *= extent


def _random_array(shape: Shape) -> Any:
    count = int(np.prod(shape))
    values = np.random.default_rng(0).standard_normal(count + _ALIGNMENT, dtype=np.float32)
    first = -values.ctypes.data % _ALIGNMENT // values.itemsize
    return values[first : first + count]


def _check(code: int) -> None:
    if code != 0:
        raise RuntimeError(f"the pipeline returned {code}")
