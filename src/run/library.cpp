#include "run/library.h"

#include <cstring>
#include <utility>
#include <vector>

namespace dojo {
namespace {

std::vector<std::int64_t> packed_sizes(const Program& program, const Sizes& sizes) {
  std::vector<std::int64_t> packed;
  for (const std::string& name : program.all_sizes()) {
    const auto found = sizes.find(name);
    if (found == sizes.end()) fail("{} needs a value for the size {}", program.name, name);
    packed.push_back(found->second);
  }
  return packed;
}

std::vector<void*> packed_arrays(const Program& program, const Arguments& arguments) {
  std::vector<void*> packed;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Size) continue;
    const auto found = arguments.arrays.find(parameter.buffer.name);
    if (found == arguments.arrays.end()) {
      fail("{} needs a value for {}", program.name, parameter.buffer.name);
    }
    packed.push_back(found->second.data());
  }
  return packed;
}

}  // namespace

Library::Library(const SharedObject& object, const std::string& name, Program program)
    : program_(std::move(program)) {
  object.find(name + "_packed", packed_);
  object.find(name + "_packed_workspace_bytes", workspace_bytes_);
  object.find(name + "_error_string", error_string_);
}

Library::Library(const std::filesystem::path& file, const std::string& name, Program program)
    : Library(SharedObject(file), name, std::move(program)) {}

int Library::call(const Arguments& arguments, void* workspace) const {
  return packed_(packed_arrays(program_, arguments).data(),
                 packed_sizes(program_, arguments.sizes).data(), workspace);
}

std::size_t Library::workspace_bytes(const Sizes& sizes) const {
  return workspace_bytes_(packed_sizes(program_, sizes).data());
}

BoundCall::BoundCall(const Library& library, const Arguments& arguments)
    : library_(library),
      arrays_(packed_arrays(library.program(), arguments)),
      sizes_(packed_sizes(library.program(), arguments.sizes)) {
  const std::size_t bytes = library.workspace_bytes_packed(sizes_.data());
  if (bytes > static_cast<std::size_t>(highest_integer(Type::I64))) {
    fail("not enough memory for the workspace of {}", library.program().name);
  }
  workspace_ = Array(Type::U8, {static_cast<std::int64_t>(bytes)});
  std::memset(workspace_.data(), 0, bytes);
}

void BoundCall::operator()() const {
  const int code = library_.call_packed(arrays_.data(), sizes_.data(), workspace_.data());
  if (code != 0) fail("{}: {}", library_.program().name, library_.error_string(code));
}

}  // namespace dojo
