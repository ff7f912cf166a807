#include <algorithm>
#include <utility>

#include "dojo/dojo.h"
#include "driver/build/description.h"
#include "driver/build/library_files.h"
#include "driver/call/callable.h"
#include "driver/tune/tune.h"
#include "support/text.h"

namespace dojo {
namespace {

using Slot = Signature::Slot;

std::uintptr_t address_of(const Tensor& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.data());
}

std::uintptr_t bytes_of(const Tensor& tensor) {
  auto bytes = static_cast<std::uintptr_t>(byte_size(tensor.type()));
  for (const std::int64_t extent : tensor.shape()) {
    bytes *= static_cast<std::uintptr_t>(extent);
  }
  return packed_bytes(tensor.type(), bytes);
}

void check_tensor(const std::string& kernel, const Slot& slot, const Tensor& tensor) {
  if (tensor.type() != slot.type) {
    fail("{}: {} must be {}, but is {}", kernel, slot.name, slot.type_text(),
         type_name(tensor.type()));
  }
  if (slot.is_written() && !tensor.is_writable()) {
    fail("{}: {} is written, but is const", kernel, slot.name);
  }
  if (bytes_of(tensor) == 0) return;
  if (tensor.data() == nullptr) fail("{}: {} is a null pointer", kernel, slot.name);
  if (address_of(tensor) % static_cast<std::uintptr_t>(byte_size(part_type(slot.type))) != 0) {
    fail("{}: {} is not aligned to its elements", kernel, slot.name);
  }
}

/// A model may take thousands, so they are swept in the order of their addresses.
void refuse_overlaps(const Signature& signature, const std::vector<Tensor>& arguments) {
  struct Span {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    const Slot* slot = nullptr;
  };
  std::vector<Span> spans;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::uintptr_t start = address_of(arguments[at]);
    const std::uintptr_t bytes = bytes_of(arguments[at]);
    if (bytes > 0) spans.push_back({start, start + bytes, &signature.slots()[at]});
  }
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.start, span.slot); });
  const auto refuse = [&](const Span& written, const Span& other) {
    fail("{}: {} is written, so it may not overlap {}", signature.name(), written.slot->name,
         other.slot->name);
  };
  Span furthest;
  Span last_written;
  for (const Span& span : spans) {
    if (span.start < last_written.end) refuse(last_written, span);
    if (span.slot->is_written()) {
      if (span.start < furthest.end) refuse(span, furthest);
      last_written = span;
    }
    if (span.end > furthest.end) furthest = span;
  }
}

void check_tensors(const Signature& signature, const std::vector<Tensor>& arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    check_tensor(signature.name(), signature.slots()[at], arguments[at]);
  }
  refuse_overlaps(signature, arguments);
}

std::vector<std::int64_t> given_sizes(const Signature& signature, const Sizes& sizes) {
  std::vector<std::int64_t> values(signature.sizes().size(), Signature::kUnknown);
  for (const auto& [name, value] : sizes) {
    const std::optional<std::size_t> position = signature.find_size(name);
    if (!position) fail("{} has no open size {}", signature.name(), name);
    if (value < 0) fail("the size {} cannot be negative, and is {}", name, value);
    values[*position] = value;
  }
  return values;
}

}  // namespace

Kernel::Kernel(std::shared_ptr<const Callable> callable) : callable_(std::move(callable)) {}

Kernel Kernel::from_file(const std::filesystem::path& path, const Options& options) {
  return Kernel(std::make_shared<const Callable>(
      tune_and_build(read_source(path), build_options(options), search_options(options))));
}

Kernel Kernel::from_text(std::string_view text, const Options& options) {
  return Kernel(std::make_shared<const Callable>(
      tune_and_build({std::string(text)}, build_options(options), search_options(options))));
}

Kernel Kernel::load(const std::filesystem::path& directory, const std::string& name) {
  return Kernel(std::make_shared<const Callable>(read_library(directory, name)));
}

std::vector<std::string> Kernel::entries() const {
  std::vector<std::string> names;
  for (const EntrySummary& entry : callable_->built().entries) {
    names.push_back(entry.interface.name);
  }
  return names;
}

Kernel Kernel::entry(const std::string& name) const {
  const Build& built = callable_->built();
  Kernel other(std::make_shared<const Callable>(with_entry(built, entry_named(built, name))));
  other.bound_ = bound_;
  return other;
}

Kernel Kernel::bind(const std::string& name, const Tensor& tensor) const {
  const auto takes_it = [&](const EntrySummary& entry) {
    return Signature(entry.interface).find_slot(name).has_value();
  };
  if (std::ranges::none_of(callable_->built().entries, takes_it))
    fail("{} has no parameter {}", this->name(), in_quotes(name));
  Kernel bound = *this;
  bound.bound_.insert_or_assign(name, tensor);
  return bound;
}

void Kernel::operator()(const std::vector<Tensor>& given, const Sizes& sizes) const {
  const Signature& signature = callable_->signature();
  const std::vector<Slot>& slots = signature.slots();
  const std::size_t unbound =
      std::ranges::count_if(slots, [&](const Slot& slot) { return !bound_.contains(slot.name); });
  if (given.size() != unbound) {
    fail("{} takes {} tensors, results included{}, but was given {}",
         signature_text(callable_->built().program), unbound,
         unbound == slots.size() ? "" : " and bound ones left out", given.size());
  }
  std::vector<Tensor> with_bound;
  for (auto next = given.begin(); unbound < slots.size() && with_bound.size() < slots.size();) {
    const auto bound = bound_.find(slots[with_bound.size()].name);
    with_bound.push_back(bound != bound_.end() ? bound->second : *next++);
  }
  const std::vector<Tensor>& arguments = unbound < slots.size() ? with_bound : given;
  std::vector<std::optional<Shape>> shapes;
  std::vector<void*> arrays;
  for (const Tensor& tensor : arguments) {
    shapes.emplace_back(tensor.shape());
    arrays.push_back(const_cast<void*>(tensor.data()));
  }
  std::vector<std::int64_t> values = given_sizes(signature, sizes);
  signature.solve(shapes, values);
  check_tensors(signature, arguments);
  callable_->call(arrays.data(), values);
}

std::vector<std::filesystem::path> Kernel::export_library(const std::filesystem::path& directory,
                                                          bool force) const {
  return write_library(callable_->built(), directory, {force, "export_library(directory, true)"});
}

std::size_t Kernel::weight_bytes() const {
  const std::optional<ModelParts>& model = callable_->built().model;
  return model ? model->weights.bytes() : 0;
}

const std::vector<std::string>& Kernel::warnings() const {
  return callable_->built().artifacts.warnings;
}

}  // namespace dojo
