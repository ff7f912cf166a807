#include "driver/call/callable.h"

#include <utility>

#include "driver/call/workspace.h"

namespace dojo {

Callable::Callable(Build built) : built_(std::move(built)), signature_(built_.program) {
  if (!is_runnable(built_)) return;
  if (!built_.target.is_gpu() || !built_.target.runner.empty()) {
    library_ = load(built_);
    return;
  }
  // Only a worker needs a GPU's code to be in a harness. The copy is this build's
  // own, since it keeps the weights on the device.
  const SharedObject object = SharedObject::copy_of(built_.artifacts.binary);
  library_ = load(built_, object);
  if (!built_.target.is(Architecture::Cuda)) return;
  object.find(built_.exports + "_packed_on_device", on_device_);
  object.find(built_.exports + "_packed_device_bytes", device_bytes_);
}

Callable::~Callable() { free_idle_workspaces(); }

std::size_t Callable::device_workspace_bytes(Shape sizes) const {
  return device_bytes_(sizes.data());
}

void Callable::call_on_device(void* const* arrays, Shape sizes, void* workspace,
                              void* stream) const {
  std::vector<void*> arguments(arrays, arrays + signature_.slots().size());
  if (built_.model) arguments.push_back(built_.model->weights.data());
  const int code = on_device_(arguments.data(), sizes.data(), workspace, stream);
  if (code != 0) fail_with(code, sizes);
}

void Callable::call(void* const* arrays, Shape sizes) const {
  if (!library_) {
    load_code(built_);
    fail("cannot run {}: compile it again", built_.name);
  }
  const Workspace workspace(library_->workspace_bytes_packed(sizes.data()));
  const int code = library_->call_packed(arrays, sizes.data(), workspace.data());
  if (code != 0) fail_with(code, sizes);
}

void Callable::fail_with(int code, Shape sizes) const {
  fail("{}: {}{}", signature_.name(), library_->error_string(code),
       sizes.empty() ? "" : " (at " + signature_.describe_sizes(sizes) + ")");
}

}  // namespace dojo
