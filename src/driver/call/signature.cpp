#include "driver/call/signature.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "core/ir/implicit.h"
#include "core/ir/print.h"
#include "support/half.h"
#include "support/text.h"

namespace dojo {
namespace {

using Dimension = Signature::Dimension;
using SizeUse = Signature::Use;

Dimension make_dimension(const Index& index, const std::vector<std::string>& sizes) {
  Dimension dimension{Formula(index, sizes), to_text(index), {}, index.as_variable() != nullptr};
  for (std::size_t size = 0; size < sizes.size(); ++size) {
    if (!depends_on(index, sizes[size])) continue;
    SizeUse& use = dimension.uses.emplace_back(SizeUse{size});
    if (const auto stride = stride_of(index, sizes[size])) use.coefficient.emplace(*stride, sizes);
  }
  return dimension;
}

std::string declaration(const Parameter& parameter) {
  const Buffer buffer = parameter.declared();
  if (parameter.role == Role::Size) return buffer.name + ": size";
  std::string shape;
  for (const Index& dimension : buffer.shape) {
    shape += (shape.empty() ? "[" : ", ") + to_text(dimension);
  }
  return fmt::format("{}{}: {}{}{}",
                     parameter.role == Role::InOut ? "inout "
                     : parameter.is_constant       ? "const "
                                                   : "",
                     buffer.name, type_name(buffer.type), shape, shape.empty() ? "" : "]");
}

template <class T>
void store_number(void* place, T value) {
  std::memcpy(place, &value, sizeof(T));
}

}  // namespace

class Signature::Solver {
 public:
  Solver(const Signature& signature, std::span<const std::optional<Shape>> shapes,
         std::span<std::int64_t> sizes)
      : signature_(signature), shapes_(shapes), sizes_(sizes) {}

  void solve() {
    check_ranks();
    for_each_given([&](const Given& given) {
      if (!given.dimension.is_plain) return;
      std::int64_t& size = sizes_[given.dimension.uses.front().size];
      if (size == kUnknown) size = given.extent;
    });
    for (bool progress = true; progress && any_unknown();) {
      progress = false;
      for_each_given([&](const Given& given) { progress = solve_one(given) || progress; });
    }
    for_each_given([&](const Given& given) { verify(given); });
    if (any_unknown()) draw_seed();
    if (any_unknown()) fail_for_unknowns();
  }

 private:
  /// One dimension of an array that the caller has.
  struct Given {
    std::size_t slot;
    std::size_t axis;
    const Dimension& dimension;
    std::int64_t extent;
  };

  template <class Visit>
  void for_each_given(const Visit& visit) const {
    for (std::size_t slot = 0; slot < shapes_.size(); ++slot) {
      if (!shapes_[slot]) continue;
      const Shape shape = *shapes_[slot];
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        visit(Given{slot, axis, signature_.slots_[slot].dimensions[axis], shape[axis]});
      }
    }
  }

  bool any_unknown() const { return std::ranges::count(sizes_, kUnknown) > 0; }
  bool is_unknown(const SizeUse& use) const { return sizes_[use.size] == kUnknown; }

  void draw_seed() {
    const std::optional<std::size_t> seed = signature_.find_size(kRandomSeed);
    if (seed && sizes_[*seed] == kUnknown) sizes_[*seed] = std::random_device()();
  }

  void check_ranks() const {
    for (std::size_t position = 0; position < shapes_.size(); ++position) {
      if (!shapes_[position]) continue;
      const Slot& slot = signature_.slots_[position];
      const Shape shape = *shapes_[position];
      const bool negative = std::ranges::any_of(shape, [](auto extent) { return extent < 0; });
      if (shape.size() == slot.dimensions.size() && !negative) continue;
      fail("{}: {} has shape {}, but must be {}{}", signature_.name_, slot.name, bracketed(shape),
           slot.is_scalar() ? "a scalar " : "", slot.type_text());
    }
  }

  /// Whether the dimension had exactly one unknown size, and told its value.
  bool solve_one(const Given& given) {
    const std::vector<SizeUse>& uses = given.dimension.uses;
    const auto unknown = [&](const SizeUse& use) { return is_unknown(use); };
    if (std::ranges::count_if(uses, unknown) != 1) return false;
    const SizeUse& use = *std::ranges::find_if(uses, unknown);
    if (use.coefficient) {
      sizes_[use.size] = solve_linear(given, use);
    } else if (given.dimension.formula.is_rising()) {
      sizes_[use.size] = solve_rising(given, use);
    }
    return !is_unknown(use);
  }

  std::optional<std::int64_t> extent_at(const Given& given, const SizeUse& use,
                                        std::int64_t value) {
    sizes_[use.size] = value;
    return given.dimension.formula.evaluate(sizes_);
  }

  std::int64_t solve_linear(const Given& given, const SizeUse& use) {
    const std::optional<std::int64_t> rest = extent_at(given, use, 0);
    const std::int64_t coefficient = use.coefficient->evaluate(sizes_).value_or(0);
    std::int64_t multiple = 0;
    if (coefficient == 0 || !rest || __builtin_sub_overflow(given.extent, *rest, &multiple)) {
      return kUnknown;
    }
    if (multiple % coefficient != 0 || multiple / coefficient < 0) fail_for_no_value(given, use);
    return multiple / coefficient;
  }

  /// Bisects. Where several values fit, as for `N // 2`, the size stays unknown.
  std::int64_t solve_rising(const Given& given, const SizeUse& use) {
    std::int64_t low = 0;
    std::int64_t high = std::int64_t{1} << 48;
    while (low < high) {
      const std::int64_t middle = low + ((high - low) / 2);
      const std::optional<std::int64_t> extent = extent_at(given, use, middle);
      if (extent && *extent < given.extent) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (extent_at(given, use, low) != given.extent) fail_for_no_value(given, use);
    return extent_at(given, use, low + 1) == given.extent ? kUnknown : low;
  }

  void verify(const Given& given) const {
    const Dimension& dimension = given.dimension;
    if (std::ranges::any_of(dimension.uses, [&](const SizeUse& use) { return is_unknown(use); }))
      return;
    const std::optional<std::int64_t> expected = dimension.formula.evaluate(sizes_);
    if (expected == given.extent) return;
    if (dimension.uses.empty()) fail("{} must be {}", heading(given), dimension.text);
    fail("{} must be {} = {}{}", heading(given), dimension.text,
         expected ? std::to_string(*expected) : "too large a number", origins(dimension));
  }

  std::string heading(const Given& given) const {
    return fmt::format("{}: {} has shape {}, but its dimension {}", signature_.name_,
                       signature_.slots_[given.slot].name, bracketed(*shapes_[given.slot]),
                       given.axis);
  }

  /// Where the sizes in a dimension got their values.
  std::string origins(const Dimension& dimension) const {
    std::vector<std::string> clauses;
    for (const SizeUse& use : dimension.uses) {
      if (is_unknown(use)) continue;
      std::string origin;
      for_each_given([&](const Given& other) {
        if (origin.empty() && other.dimension.is_plain &&
            other.dimension.uses.front().size == use.size && other.extent == sizes_[use.size]) {
          origin = fmt::format(" from dimension {} of {}", other.axis,
                               signature_.slots_[other.slot].name);
        }
      });
      if (origin.empty() && dimension.is_plain) continue;
      clauses.push_back(
          fmt::format("{} is {}{}", signature_.sizes_[use.size], sizes_[use.size], origin));
    }
    return clauses.empty() ? "" : " (" + listed(clauses) + ")";
  }

  [[noreturn]] void fail_for_no_value(const Given& given, const SizeUse& use) const {
    sizes_[use.size] = kUnknown;
    fail("{} is {}, and no value of {} makes that {}{}", heading(given), given.dimension.text,
         signature_.sizes_[use.size], given.extent, origins(given.dimension));
  }

  [[noreturn]] void fail_for_unknowns() const {
    std::vector<std::string> names;
    for (std::size_t size = 0; size < sizes_.size(); ++size) {
      if (sizes_[size] == kUnknown) names.push_back(signature_.sizes_[size]);
    }
    fail("{}: the shapes do not tell the {} {}; give {} by name", signature_.name_,
         names.size() == 1 ? "size" : "sizes", listed(names), names.size() == 1 ? "it" : "them");
  }

  const Signature& signature_;
  std::span<const std::optional<Shape>> shapes_;
  std::span<std::int64_t> sizes_;
};

std::string Signature::Slot::type_text() const {
  std::string text(type_name(type));
  for (const Dimension& dimension : dimensions) {
    text += (&dimension == dimensions.data() ? "[" : ", ") + dimension.text;
  }
  return is_scalar() ? text : text + ']';
}

Signature::Signature(const Program& program) : name_(program.name), sizes_(program.all_sizes()) {
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Size) continue;
    const Buffer buffer = parameter.declared();
    Slot& slot = slots_.emplace_back(Slot{buffer.name, buffer.type, parameter.role});
    for (const Index& dimension : buffer.shape) {
      slot.dimensions.push_back(make_dimension(dimension, sizes_));
    }
  }
  for (Slot& slot : slots_) {
    if (slot.role == Role::Result) slot.shape_slot = find_slot(shape_result_of(slot.name));
    if (slot.shape_slot) slots_[*slot.shape_slot].is_shape = true;
  }
}

bool Signature::has_shapes_from_data() const {
  return std::ranges::any_of(slots_, &Slot::is_shape);
}

std::optional<std::size_t> Signature::find_slot(std::string_view name) const {
  const auto found = std::ranges::find(slots_, name, &Slot::name);
  if (found == slots_.end()) return std::nullopt;
  return found - slots_.begin();
}

std::optional<std::size_t> Signature::find_size(std::string_view name) const {
  const auto found = std::ranges::find(sizes_, name);
  if (found == sizes_.end()) return std::nullopt;
  return found - sizes_.begin();
}

void Signature::solve(std::span<const std::optional<Shape>> shapes,
                      std::span<std::int64_t> sizes) const {
  Solver(*this, shapes, sizes).solve();
}

void Signature::shape_of(const Slot& slot, Shape sizes, std::span<std::int64_t> shape) const {
  for (std::size_t axis = 0; axis < slot.dimensions.size(); ++axis) {
    const Dimension& dimension = slot.dimensions[axis];
    const std::optional<std::int64_t> extent = dimension.formula.evaluate(sizes);
    if (!extent || *extent < 0) {
      fail("{}: dimension {} of {} is {}, which is {} at {}", name_, axis, slot.name,
           dimension.text, extent ? "negative" : "too large", describe_sizes(sizes));
    }
    shape[axis] = *extent;
  }
}

Arguments Signature::complete(Arguments arguments, std::vector<std::int64_t> sizes) const {
  std::vector<std::optional<Shape>> shapes(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].role != Role::Result)
      shapes[slot] = arguments.arrays.at(slots_[slot].name).shape();
  }
  solve(shapes, sizes);
  for (std::size_t size = 0; size < sizes.size(); ++size) {
    arguments.sizes[sizes_[size]] = sizes[size];
  }
  for (const Slot& slot : slots_) {
    if (slot.role != Role::Result) continue;
    std::vector<std::int64_t> shape(slot.dimensions.size());
    shape_of(slot, sizes, shape);
    arguments.arrays[slot.name] = Array(slot.type, shape);
  }
  return arguments;
}

std::string Signature::describe_sizes(Shape sizes) const {
  Sizes named;
  for (std::size_t size = 0; size < sizes_.size(); ++size) {
    named[sizes_[size]] = sizes[size];
  }
  return assignments(named);
}

std::string signature_text(const Program& program) {
  std::string parameters;
  std::string results;
  int result_count = 0;
  for (const Parameter& parameter : program.parameters) {
    const bool is_result = parameter.role == Role::Result;
    std::string& list = is_result ? results : parameters;
    list += (list.empty() ? "" : ", ") + declaration(parameter);
    result_count += is_result ? 1 : 0;
  }
  if (result_count > 1) results = '(' + results + ')';
  return fmt::format("{}({}){}{}", program.name, parameters, results.empty() ? "" : " -> ",
                     results);
}

void store_scalar(const Signature::Slot& slot, std::int64_t value, void* place) {
  if (is_float(slot.type) || is_complex(slot.type)) {
    store_scalar(slot, static_cast<double>(value), place);
    return;
  }
  if (value < lowest_integer(slot.type) || value > highest_integer(slot.type)) {
    fail("{} is {}, which cannot hold {}", slot.name, type_name(slot.type), value);
  }
  // The low bytes come first.
  std::memcpy(place, &value, static_cast<std::size_t>(byte_size(slot.type)));
}

void store_scalar(const Signature::Slot& slot, double value, void* place) {
  switch (slot.type) {
    case Type::F16: store_number(place, to_f16(value)); break;
    case Type::BF16: store_number(place, to_bf16(value)); break;
    case Type::F32: store_number(place, static_cast<float>(value)); break;
    case Type::F64: store_number(place, value); break;
    case Type::C64:
    case Type::C128: store_scalar(slot, std::complex<double>(value), place); break;
    default: fail("{} is {}, but was given the float {}", slot.name, type_name(slot.type), value);
  }
}

void store_scalar(const Signature::Slot& slot, std::complex<double> value, void* place) {
  switch (slot.type) {
    case Type::C64: store_number(place, std::complex<float>(value)); break;
    case Type::C128: store_number(place, value); break;
    default: fail("{} is {}, but was given a complex number", slot.name, type_name(slot.type));
  }
}

}  // namespace dojo
