#include "cli/arguments.h"

#include <algorithm>

#include "cli/numbers.h"
#include "support/npy.h"

namespace dojo::cli {
namespace {

using Slot = Signature::Slot;

/// `2j` or `0.5-1e-3j`.
std::optional<std::complex<double>> parse_complex(const std::string& text) {
  if (!text.ends_with('j')) return std::nullopt;
  const std::string digits = text.substr(0, text.size() - 1);
  if (const auto alone = parse_number<double>(digits)) return std::complex(0.0, *alone);
  for (std::size_t sign = 1; sign < digits.size(); ++sign) {
    if (digits[sign] != '+' && digits[sign] != '-') continue;
    const auto real = parse_number<double>(digits.substr(0, sign));
    const auto imaginary = parse_number<double>(digits.substr(sign + 1));
    if (real && imaginary)
      return std::complex(*real, digits[sign] == '-' ? -*imaginary : *imaginary);
  }
  return std::nullopt;
}

/// Nothing if the text is no number, and so may be a path.
std::optional<Array> parse_scalar(const Slot& slot, const std::string& text) {
  const Array scalar(slot.type, {});
  const auto integer = parse_number<std::int64_t>(text);
  if (slot.type == Type::Bool && (text == "true" || text == "True")) {
    scalar.set_integer(0, 1);
  } else if (slot.type == Type::Bool && (text == "false" || text == "False")) {
    scalar.set_integer(0, 0);
  } else if (integer && !is_float(slot.type)) {
    store_scalar(slot, *integer, scalar.data());
  } else if (const auto real = parse_number<double>(text)) {
    store_scalar(slot, *real, scalar.data());
  } else if (const auto number = parse_complex(text)) {
    store_scalar(slot, *number, scalar.data());
  } else {
    return std::nullopt;
  }
  return scalar;
}

Array read_input(const Slot& slot, const std::string& text) {
  if (slot.is_scalar()) {
    if (auto scalar = parse_scalar(slot, text)) return *scalar;
    std::error_code ignored;
    if (!text.ends_with(".npy") && !std::filesystem::exists(text, ignored)) {
      fail("{} is a scalar {}, but '{}' is neither a number nor a file", slot.name,
           type_name(slot.type), text);
    }
  }
  Array array = read_npy(text).repacked(slot.type);
  if (array.type() != slot.type) {
    fail("{} must be {}, but {} holds {}", slot.name, slot.type_text(), text,
         type_name(array.type()));
  }
  return array;
}

std::int64_t read_size(const std::string& name, const NamedValues& inputs) {
  const auto given = inputs.find(name);
  if (given == inputs.end()) return Signature::kUnknown;
  const std::int64_t value = parse_number<std::int64_t>(given->second).value_or(-1);
  if (value < 0) fail("the size {} must be a whole number, and is '{}'", name, given->second);
  return value;
}

}  // namespace

std::vector<Array> read_constants(const Invocation& invocation, Options& options) {
  std::vector<Array> arrays;
  for (const auto& [name, file] : invocation.constant_files) {
    const Array& array = arrays.emplace_back(read_npy(file));
    options.constants.emplace(name, Tensor(array.type(), array.data(), array.shape()));
  }
  return arrays;
}

void check_input_names(const Program& program, const NamedValues& inputs) {
  for (const auto& [name, value] : inputs) {
    const Parameter* parameter = program.parameter(name);
    const bool is_input = parameter != nullptr && parameter->role != Role::Result;
    if (is_input || std::ranges::count(program.sizes, name) > 0) continue;
    fail("{} is not an input of {}", name, signature_text(program));
  }
}

Arguments gather_arguments(const Signature& signature, const NamedValues& inputs) {
  Arguments arguments;
  for (const Slot& slot : signature.slots()) {
    if (slot.role == Role::Result) continue;
    if (!inputs.contains(slot.name)) {
      fail("{0} needs {1}: {2}; give it with --input {1}={3}", signature.name(), slot.name,
           slot.type_text(), slot.is_scalar() ? "NUMBER" : "FILE.npy");
    }
    arguments.arrays[slot.name] = read_input(slot, inputs.at(slot.name));
  }
  std::vector<std::int64_t> sizes;
  for (const std::string& name : signature.sizes()) {
    sizes.push_back(read_size(name, inputs));
  }
  return signature.complete(arguments, sizes);
}

}  // namespace dojo::cli
