#include "property/oracle.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/interpreter/interpret.h"
#include "property/random.h"

namespace dojo::property {
namespace {

/// Repeated, it is a huge finite number of any type, and not a bool.
constexpr int kPoison = 0x7b;

std::vector<std::int64_t> random_integers(const Array& array, const Contents& contents,
                                          std::size_t trial, Random& random) {
  using Kind = Contents::Kind;
  const Type type = is_float(array.type()) ? Type::I32 : array.type();
  std::int64_t least = std::max<std::int64_t>(lowest_integer(type), -Contents::kSmall);
  std::int64_t most = std::min<std::int64_t>(highest_integer(type), Contents::kSmall);
  if (contents.kind == Kind::Any) {
    least = lowest_integer(type);
    most = highest_integer(type);
  } else if (!contents.limits.empty()) {
    least = 0;
    most = contents.limits[trial];
  }
  std::vector<std::int64_t> values(array.count());
  for (std::int64_t& value : values) {
    const bool is_edge = contents.kind == Kind::Any && random.percent(20);
    value = is_edge ? random.pick<std::int64_t>({least, most, 0, -1}) : random.between(least, most);
  }
  if (contents.kind == Kind::SortedIndices) std::ranges::sort(values);
  return values;
}

void fill(const Array& array, const Contents& contents, std::size_t trial, Random& random) {
  const std::vector<std::int64_t> values = random_integers(array, contents, trial, random);
  for (std::int64_t i = 0; i < array.count(); ++i) {
    if (is_float(array.type())) {
      array.set_real(i, static_cast<double>(values[i]));
    } else {
      array.set_integer(i, values[i]);
    }
  }
  if (contents.kind != Contents::Kind::Special || array.count() == 0) return;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (auto left = random.between(1, 3); left > 0; --left) {
    const int position = random.below(array.count());
    array.set_real(position, random.pick({kInfinity, -kInfinity, std::nan("")}));
  }
}

Arguments random_arguments(const Kernel& kernel, const Program& program, std::size_t trial,
                           Random& random) {
  Arguments arguments{kernel.trials[trial]};
  for (const auto& [buffer, role, location, is_constant, has_parts] : program.parameters) {
    if (role == Role::Size) continue;
    std::vector<std::int64_t> shape;
    for (const Index& dimension : buffer.shape) {
      shape.push_back(evaluate(dimension, arguments.sizes).value());
    }
    const Array array(buffer.type, shape);
    if (role == Role::Result) {
      std::fill_n(array.data(), array.bytes(), std::byte{kPoison});
    } else {
      fill(array, kernel.inputs.at(buffer.name), trial, random);
    }
    arguments.arrays[buffer.name] = array;
  }
  return arguments;
}

std::optional<Arguments> with_bad_indices(const Kernel& kernel, const Program& program,
                                          Random& random) {
  const Arguments arguments = random_arguments(kernel, program, 0, random);
  bool has_indices = false;
  for (const auto& [name, contents] : kernel.inputs) {
    const Array& array = arguments.arrays.at(name);
    if (contents.limits.empty() || array.count() == 0) continue;
    has_indices = true;
    const std::int64_t below = lowest_integer(array.type()) < 0 ? -1 : 255;
    for (const std::int64_t index : {contents.limits.front() + 1, below, below * 20}) {
      array.set_integer(random.below(array.count()), index);
    }
  }
  return has_indices ? std::optional(arguments) : std::nullopt;
}

bool agree(const Array& expected, const Array& actual, std::int64_t i, double tolerance) {
  if (is_nibble(expected.type())) return expected.integer(i) == actual.integer(i);
  const int size = byte_size(expected.type());
  if (std::memcmp(expected.data() + i * size, actual.data() + i * size, size) == 0) return true;
  if (!is_float(expected.type())) return false;
  if (std::isnan(expected.real(i))) return std::isnan(actual.real(i));
  return std::abs(expected.real(i) - actual.real(i)) <= tolerance;
}

std::string element_text(const Array& array, std::int64_t i) {
  return is_float(array.type()) ? fmt::format("{}", array.real(i))
                                : std::to_string(array.integer(i));
}

std::string sizes_text(const Sizes& sizes) {
  std::string text;
  for (const auto& [name, value] : sizes) {
    text += fmt::format(", {} = {}", name, value);
  }
  return text;
}

}  // namespace

Oracle::Oracle(const Kernel& kernel, const Program& program, std::uint64_t seed)
    : tolerances_(kernel.tolerances) {
  Random random(seed);
  for (std::size_t trial = 0; trial < kernel.trials.size(); ++trial) {
    before_.push_back(random_arguments(kernel, program, trial, random));
  }
  bad_call_ = with_bad_indices(kernel, program, random);
  after_ = calls();
  for (const Arguments& arguments : after_) {
    interpret(program, arguments);
  }
}

std::vector<Arguments> Oracle::calls() const {
  std::vector<Arguments> copies = before_;
  for (Arguments& arguments : copies) {
    for (auto& [name, array] : arguments.arrays) {
      array = array.clone();
    }
  }
  return copies;
}

Fault Oracle::judge(const std::vector<Arguments>& outcomes) const {
  for (std::size_t trial = 0; trial < after_.size(); ++trial) {
    for (const auto& [name, expected] : after_[trial].arrays) {
      const Array& actual = outcomes.at(trial).arrays.at(name);
      const double tolerance = tolerances_.contains(name) ? tolerances_.at(name) : 0;
      const std::int64_t count = expected.count();
      for (std::int64_t i = 0; i < count; ++i) {
        if (agree(expected, actual, i, tolerance)) continue;
        return fmt::format("element {} of {} is {}, not {} (tolerance {:.3g}{})", i, name,
                           element_text(actual, i), element_text(expected, i), tolerance,
                           sizes_text(after_[trial].sizes));
      }
    }
  }
  return std::nullopt;
}

Fault Oracle::judge(const Program& program) const {
  const std::vector<Arguments> outcomes = calls();
  for (const Arguments& arguments : outcomes) {
    try {
      interpret(program, arguments);
    } catch (const Error& error) {
      return error.what() + sizes_text(arguments.sizes);
    }
  }
  return judge(outcomes);
}

}  // namespace dojo::property
