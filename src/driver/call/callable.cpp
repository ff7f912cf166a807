#include "driver/call/callable.h"

#include <utility>

namespace dojo {

WorkspacePool::~WorkspacePool() {
  for (const std::atomic<Array*>& place : idle_) {
    delete place.load();
  }
}

std::unique_ptr<Array> WorkspacePool::take(std::size_t bytes) {
  for (std::atomic<Array*>& place : idle_) {
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    std::unique_ptr<Array> workspace(place.exchange(nullptr));
    if (workspace == nullptr) continue;
    if (workspace->bytes() >= bytes) return workspace;
    break;  // Too small: a larger one takes its place.
  }
  if (bytes > static_cast<std::size_t>(highest_integer(Type::I64))) {
    fail("not enough memory: the kernel's workspace is too large at these sizes");
  }
  return std::make_unique<Array>(Type::U8, std::vector{static_cast<std::int64_t>(bytes)});
}

void WorkspacePool::give_back(std::unique_ptr<Array> workspace) {
  Array* const offered = workspace.release();
  for (std::atomic<Array*>& place : idle_) {
    Array* vacant = nullptr;
    if (place.compare_exchange_strong(vacant, offered)) return;
  }
  delete offered;
}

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
  const std::size_t bytes = library_->workspace_bytes_packed(sizes.data());
  std::unique_ptr<Array> workspace = bytes == 0 ? nullptr : workspaces_.take(bytes);
  const int code =
      library_->call_packed(arrays, sizes.data(), workspace ? workspace->data() : nullptr);
  if (workspace) workspaces_.give_back(std::move(workspace));
  if (code != 0) fail_with(code, sizes);
}

void Callable::fail_with(int code, Shape sizes) const {
  fail("{}: {}{}", signature_.name(), library_->error_string(code),
       sizes.empty() ? "" : " (at " + signature_.describe_sizes(sizes) + ")");
}

}  // namespace dojo
