#include "binding/local_library.h"

#include "backend/run/executor.h"

#include "driver/call/workspace.h"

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
  const Workspace workspace(library_.workspace_bytes_packed(sizes.data()));
  int code = 0;
  const auto enter = [&] {
    code = library_.call_packed(arrays.data(), sizes.data(), workspace.data());
  };
  code_.run(sizes, std::cref(enter));
  if (code == 0) return;
  fail("{}: {}{}", signature.name(), library_.error_string(code),
       sizes.empty() ? "" : " (at " + signature.describe_sizes(sizes) + ")");
}

}  // namespace dojo::python
