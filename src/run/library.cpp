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

std::size_t count_arrays(const Program& program) {
  return program.parameters.size() + program.sizes.size() - program.all_sizes().size();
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
  const std::vector<void*> arrays = packed_arrays(program_, arguments);
  prepare(arrays.data());
  return call_packed(arrays.data(), packed_sizes(program_, arguments.sizes).data(), workspace);
}

void Library::hold(const Array& array) {
  hidden_ = std::make_shared<Hidden>(Hidden{count_arrays(program_), nullptr, {array}});
}

void Library::prepare_with(const Library& preparer) {
  hidden_ = std::make_shared<Hidden>(
      Hidden{count_arrays(program_), std::make_shared<const Library>(preparer)});
}

void Library::prepare(void* const* arguments) const {
  if (!hidden_ || !hidden_->preparer) return;
  std::vector<void*> constants;
  for (const Parameter& parameter : program_.parameters) {
    if (parameter.is_constant) constants.push_back(*arguments);
    if (parameter.role != Role::Size) ++arguments;
  }
  hidden_->arrays.clear();
  hidden_->arrays = run_preparer(*hidden_->preparer, constants);
}

bool Library::evict_prepared() const {
#ifdef __x86_64__
  if (!hidden_) return false;
  constexpr std::size_t kLineBytes = 64;
  for (const Array& array : hidden_->arrays) {
    for (std::size_t offset = 0; offset < array.bytes(); offset += kLineBytes) {
      // A processor that lacks this instruction takes it for the slower clflush.
      asm volatile("clflushopt %0" : : "m"(array.data()[offset]));
    }
  }
  asm volatile("mfence" : : : "memory");
  return true;
#else
  return false;
#endif
}

int Library::call_with_hidden(void* const* arguments, const std::int64_t* sizes,
                              void* workspace) const {
  std::vector<void*> all(arguments, arguments + hidden_->arguments);
  for (const Array& array : hidden_->arrays) {
    all.push_back(array.data());
  }
  return packed_(all.data(), sizes, workspace);
}

std::vector<Array> run_preparer(const Library& preparer, std::vector<void*> inputs) {
  std::vector<Array> results;
  for (const Parameter& parameter : preparer.program().parameters) {
    if (parameter.role != Role::Result) continue;
    std::vector<std::int64_t> shape;
    for (const Index& extent : parameter.buffer.shape) {
      shape.push_back(*extent.as_constant());
    }
    inputs.push_back(results.emplace_back(Array::zeros(parameter.buffer.type, shape)).data());
  }
  const int code = preparer.call_packed(inputs.data(), nullptr, nullptr);
  if (code != 0) fail("cannot prepare the constants: {}", preparer.error_string(code));
  return results;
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
  library.prepare(arrays_.data());
}

void BoundCall::operator()() const {
  const int code = library_.call_packed(arrays_.data(), sizes_.data(), workspace_.data());
  if (code != 0) fail("{}: {}", library_.program().name, library_.error_string(code));
}

}  // namespace dojo
