"""Tunes a case with TVM's MetaSchedule."""

import contextlib
import functools
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import tvm
import tvm.s_tir.tensor_intrin  # Here its many seconds do not count against the budget.
import tvm_ffi.libinfo
from tvm import te
from tvm.ir.utils import derived_object
from tvm.s_tir import meta_schedule
from tvm.target import Target, codegen

from .searches import FINALISTS, Finalist, Findings, Task
from .shim import shim_source
from .tvm_forms import FORMS
from .tvm_workers import Shapes, build, random_arguments

_FAILED_SECONDS = 1e9  # MetaSchedule records a failed trial as slower than this.

_ADAPTER = """
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/module.h>
#include <tvm/ffi/function.h>

namespace {
class Kernel {
 public:
  explicit Kernel(const std::vector<std::vector<int64_t>>& shapes) {
    for (const auto& shape : shapes) {
      tensors_.push_back({nullptr, {kDLCPU, 0}, int(shape.size()), {kDLFloat, 32, 1},
                          const_cast<int64_t*>(shape.data()), nullptr, 0});
    }
    for (DLTensor& tensor : tensors_) arguments_.emplace_back(&tensor);
  }

  int call(void** arrays) {
    for (DLTensor& tensor : tensors_) tensor.data = *arrays++;
    tvm::ffi::Any result;
    function_.CallPacked(arguments_.data(), int(arguments_.size()), &result);
    return 0;
  }

 private:
  tvm::ffi::Module module_ = tvm::ffi::Module::LoadFromFile(MODULE);
  tvm::ffi::Function function_ = module_->GetFunction("main").value();
  std::vector<DLTensor> tensors_;
  std::vector<tvm::ffi::AnyView> arguments_;
};
}  // namespace
"""


class _BudgetSpentError(Exception):
    pass


tvm_ffi.register_error(_BudgetSpentError)  # So that it keeps its type on the way through C++.


@derived_object
class _Deadline(meta_schedule.measure_callback.PyMeasureCallback):  # type: ignore[misc]
    """MetaSchedule counts trials, not time. The batch that passes the deadline still counts."""

    def __init__(self, seconds: float) -> None:
        self.end = time.monotonic() + seconds

    def apply(self, *_: Any) -> None:
        if time.monotonic() > self.end:
            raise _BudgetSpentError("the budget is spent")


def search(task: Task) -> Findings:
    inputs = [te.placeholder(p.shape, "float32", p.name) for p in task.case.parameters()]
    arrays = [*inputs, FORMS[task.case.kernel](*inputs)]
    shapes = tuple(tuple(int(extent) for extent in array.shape) for array in arrays)
    # Dojo may reorder a reduction too, and LLVM cannot vectorise one without fast-math.
    target = Target(
        {"kind": "llvm", "mcpu": codegen.llvm_get_system_cpu(), "num-cores": 1, "fast-math": True}
    )
    records = _tune(te.create_prim_func(arrays), shapes, target, task)
    ran = sorted((record for record in records if _seconds(record) < _FAILED_SECONDS), key=_seconds)
    finalists = []
    for rank, record in enumerate(ran[:FINALISTS]):
        library = _export(record, target, shapes, task.directory / f"finalist{rank}")
        finalists.append(Finalist(library.name, _seconds(record), "MetaSchedule"))
    failed = len(records) - len(ran)
    return Findings(str(target), len(ran), finalists, [f"{failed} trials failed"] if failed else [])


def _tune(function: Any, shapes: Shapes, target: Target, task: Task) -> list[Any]:
    database = meta_schedule.database.JSONDatabase(work_dir=str(task.directory))
    cores = len(os.sched_getaffinity(0))
    # The defaults, 64 and 100, suit thousands of trials. In minutes they would leave the cost
    # model hardly any say.
    batch = min(32, max(2, task.budget // 2))
    model = meta_schedule.cost_model.XGBModel(num_warmup_samples=batch, num_tuning_cores=cores)
    # A slow candidate is timed once, not three times; a fast one for 100 ms, as by default.
    evaluator = meta_schedule.runner.EvaluatorConfig(number=1, min_repeat_ms=100)
    builder = meta_schedule.builder.LocalBuilder(max_workers=cores, f_build=build)
    arguments = functools.partial(random_arguments, shapes)
    runner = meta_schedule.runner.LocalRunner(5, evaluator, f_alloc_argument=arguments)
    callbacks = [*meta_schedule.MeasureCallback.create("default"), _Deadline(task.budget)]
    with contextlib.suppress(_BudgetSpentError):
        meta_schedule.tune_tir(
            function,
            target,
            str(task.directory),
            max_trials_global=1_000_000,
            num_trials_per_iter=batch,
            builder=builder,
            runner=runner,
            database=database,
            cost_model=model,
            measure_callbacks=callbacks,
            num_tuning_cores=cores,
            seed=1,
        )
    return list(database.get_all_tuning_records())


def _seconds(record: Any) -> float:
    return min(float(seconds) for seconds in record.run_secs)


def _export(record: Any, target: Target, shapes: Shapes, stem: Path) -> Path:
    schedule = tvm.s_tir.Schedule(record.workload.mod)
    record.trace.apply_to_schedule(schedule, remove_postproc=False)
    stem.with_suffix(".txt").write_text(schedule.mod.script())
    module = stem.with_suffix(".module.so")
    build(schedule.mod, target).export_library(str(module))
    return _link(module, shapes, stem.with_suffix(".so"))


def _link(module: Path, shapes: Shapes, library: Path) -> Path:
    runtime = Path(tvm.__file__).parent / "lib" / "libtvm_runtime.so"
    needed = [runtime, Path(tvm_ffi.libinfo.find_libtvm_ffi())]
    includes = [tvm_ffi.libinfo.find_include_path(), tvm_ffi.libinfo.find_dlpack_include_path()]
    command = ["c++", "-std=c++17", "-O1", "-shared", "-fPIC"]
    command += [f"-I{directory}" for directory in includes]
    command += [f'-DMODULE="{module}"', "-xc++", "-", "-xnone", "-Wl,--no-as-needed"]
    command += [flag for path in needed for flag in (str(path), f"-Wl,-rpath,{path.parent}")]
    source = shim_source(_ADAPTER, shapes)
    subprocess.run([*command, "-o", str(library)], input=source, text=True, check=True)
    return library
