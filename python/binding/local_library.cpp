#include "binding/local_library.h"

#include "backend/run/executor.h"

namespace dojo::python {
namespace {

const void* entry_of(const Build& built, const SharedObject& object) {
  const void* entry = nullptr;
  object.find(built.exports + "_packed", entry);
  return entry;
}

}  // namespace

bool LocalLibrary::suits(const Build& built) {
  return !built.target.is_gpu() && is_runnable(built) &&
         executor_of(built.target).is_this_process();
}

LocalLibrary::LocalLibrary(const Build& built) : LocalLibrary(built, *load_code(built).object) {}

LocalLibrary::LocalLibrary(const Build& built, const SharedObject& object)
    : library_(object, built.exports, built.program), code_(entry_of(built, object)) {
  if (built.model) weights_ = built.model->weights;
  void (*watch_teams)(const TeamWatcher*) = nullptr;
  object.find(built.name + "_packed_watch_teams", watch_teams);
  watch_teams(&kTeamWatcher);
}

void LocalLibrary::call(std::vector<void*> arrays, const Signature& signature, Shape sizes) const {
  if (weights_) arrays.push_back(weights_->data());
  const std::size_t bytes = library_.workspace_bytes_packed(sizes.data());
  std::unique_ptr<Array> workspace = bytes == 0 ? nullptr : workspaces_.take(bytes);
  int code = 0;
  const auto enter = [&] {
    code =
        library_.call_packed(arrays.data(), sizes.data(), workspace ? workspace->data() : nullptr);
  };
  code_.run(sizes, std::cref(enter));
  if (workspace) workspaces_.give_back(std::move(workspace));
  if (code == 0) return;
  fail("{}: {}{}", signature.name(), library_.error_string(code),
       sizes.empty() ? "" : " (at " + signature.describe_sizes(sizes) + ")");
}

}  // namespace dojo::python
