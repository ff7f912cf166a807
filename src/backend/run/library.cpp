#include "backend/run/library.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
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

/// False if this processor lets no program do so.
bool evict_from_caches([[maybe_unused]] const Array& array) {
#if defined(__x86_64__) || defined(__aarch64__)
  constexpr std::size_t kLineBytes = 64;
  for (std::size_t offset = 0; offset < array.bytes(); offset += kLineBytes) {
#ifdef __x86_64__
    // A processor that lacks this instruction takes it for the slower clflush.
    asm volatile("clflushopt %0" : : "m"(array.data()[offset]));
#else
    asm volatile("dc civac, %0" : : "r"(array.data() + offset) : "memory");
#endif
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return true;
#else
  return false;
#endif
}

std::size_t count_arrays(const Program& program) {
  return program.parameters.size() + program.sizes.size() - program.all_sizes().size();
}

/// Nothing is sent of an array whose sizes the library will refuse.
std::size_t bytes_at(const Buffer& buffer, const Sizes& sizes) {
  std::int64_t bytes = byte_size(buffer.type);
  for (const Index& dimension : buffer.shape) {
    const std::int64_t length = evaluate(dimension, sizes).value_or(-1);
    if (length < 0 || __builtin_mul_overflow(bytes, length, &bytes)) return 0;
  }
  return static_cast<std::size_t>(packed_bytes(buffer.type, bytes));
}

harness::Use use_for(Role role) {
  if (role == Role::InOut) return harness::Use::Updated;
  return role == Role::Result ? harness::Use::Written : harness::Use::Read;
}

std::shared_ptr<void> hold_device(const SharedObject& object, const std::string& name) {
  if (!object.exports(name + "_packed_hold")) return nullptr;
  object.keep_for_good();
  void (*hold)(int) = nullptr;
  object.find(name + "_packed_hold", hold);
  hold(1);
  return {reinterpret_cast<void*>(hold), [hold](void*) { hold(-1); }};
}

/// All libraries share one driver, so one that is first called in the child would hang too.
void require_unforked_driver(const std::string& kernel) {
  static std::atomic<pid_t> owner = 0;
  const pid_t self = ::getpid();
  pid_t known = 0;
  if (owner.compare_exchange_strong(known, self) || known == self) return;
  fail(
      "cannot call {}: this process was forked from one that had used the GPU, whose driver does "
      "not survive that; start workers with spawn",
      kernel);
}

}  // namespace

Loaded load_at(const Executor& executor, std::string_view binary) {
  if (!executor.can_run()) fail("{}", executor.obstacle);
  if (executor.is_this_process()) return SharedObject::from_binary(binary);
  return {std::make_shared<Remote>(executor), std::string(binary)};
}

Library::Library(const Loaded& code, const std::string& name, Program program)
    : program_(std::move(program)),
      object_(code.object),
      remote_(code.remote),
      function_{code.number, name} {
  if (!code.object) return;
  code.object->find(name + "_packed", packed_);
  code.object->find(name + "_packed_workspace_bytes", workspace_bytes_);
  code.object->find(name + "_error_string", error_string_);
  device_hold_ = hold_device(*code.object, name);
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
  return hidden_ && !remote_ && std::ranges::all_of(hidden_->arrays, evict_from_caches);
}

double Library::time_remotely(void* const* arguments, const std::int64_t* sizes,
                              std::int64_t calls) const {
  const Remote::Outcome outcome = call_remotely(arguments, sizes, calls);
  if (outcome.code != 0) fail("{}: {}", program_.name, error_string(outcome.code));
  return outcome.seconds;
}

Remote::Outcome Library::call_remotely(void* const* arguments, const std::int64_t* sizes,
                                       std::int64_t calls) const {
  Sizes values;
  for (const std::string& name : program_.all_sizes()) {
    values.emplace(name, sizes[values.size()]);
  }
  std::vector<Remote::Operand> operands;
  for (const Parameter& parameter : program_.parameters) {
    if (parameter.role == Role::Size) continue;
    operands.push_back({static_cast<std::byte*>(*arguments++), bytes_at(parameter.buffer, values),
                        use_for(parameter.role)});
  }
  for (const Array& array : hidden_ ? hidden_->arrays : std::vector<Array>{}) {
    operands.push_back({array.data(), array.bytes()});
  }
  return remote_->call(function_, {sizes, values.size()}, operands, calls);
}

int Library::call_indirectly(void* const* arguments, const std::int64_t* sizes,
                             void* workspace) const {
  if (remote_) return call_remotely(arguments, sizes, 0).code;
  if (device_hold_) require_unforked_driver(program_.name);
  if (!hidden_) return packed_(arguments, sizes, workspace);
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
  const std::vector<std::int64_t> packed = packed_sizes(program_, sizes);
  return remote_ ? remote_->workspace_bytes(function_, packed) : workspace_bytes_(packed.data());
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

TimedTask BoundCall::as_task(std::function<void()> prepare) const {
  if (!library_.is_remote()) return {*this, std::move(prepare)};
  return {.time = [call = *this](std::int64_t calls) {
    return call.library_.time_remotely(call.arrays_.data(), call.sizes_.data(), calls);
  }};
}

void BoundCall::operator()() const {
  const int code = library_.call_packed(arrays_.data(), sizes_.data(), workspace_.data());
  if (code != 0) fail("{}: {}", library_.program().name, library_.error_string(code));
}

}  // namespace dojo
