#include <algorithm>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/report.h"
#include "driver/model_source.h"
#include "driver/signature.h"
#include "support/npy.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

using Slot = Signature::Slot;

void check_input_names(const Program& program, const Invocation& invocation) {
  for (const auto& [name, value] : invocation.inputs) {
    const Parameter* parameter = program.parameter(name);
    const bool is_input = parameter != nullptr && parameter->role != Role::Result;
    if (is_input || std::ranges::count(program.sizes, name) > 0) continue;
    fail("{} is not an input of {}", name, signature_text(program));
  }
}

void check_outputs(const Program& program, const Invocation& invocation) {
  std::map<std::filesystem::path, std::string> writers;
  for (const auto& [name, file] : invocation.outputs) {
    const Parameter* parameter = program.parameter(name);
    if (parameter == nullptr ||
        (parameter->role != Role::Result && parameter->role != Role::InOut)) {
      fail("{} is not an output of {}", name, signature_text(program));
    }
    std::error_code ignored;
    const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored);
    const auto [other, is_new] = writers.emplace(path, name);
    if (!is_new && !std::filesystem::is_character_file(path, ignored)) {
      fail("{} and {} cannot both be written to {}", other->second, name, file);
    }
    if (std::filesystem::equivalent(file, invocation.files.front(), ignored)) {
      fail("{} cannot be written to {}, which is the kernel's source", name, file);
    }
  }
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
  Array array = read_npy(text);
  if (array.type() != slot.type) {
    fail("{} must be {}, but {} holds {}", slot.name, slot.type_text(), text,
         type_name(array.type()));
  }
  return array;
}

std::int64_t read_size(const std::string& name, const Invocation& invocation) {
  const auto given = invocation.inputs.find(name);
  if (given == invocation.inputs.end()) return Signature::kUnknown;
  const std::int64_t value = parse_number<std::int64_t>(given->second).value_or(-1);
  if (value < 0) fail("the size {} must be a whole number, and is '{}'", name, given->second);
  return value;
}

/// Reads the inputs, solves the sizes and allocates the results.
Arguments gather_arguments(const Signature& signature, const Invocation& invocation) {
  Arguments arguments;
  std::vector<std::optional<Shape>> shapes;
  for (const Slot& slot : signature.slots()) {
    shapes.emplace_back();
    if (slot.role == Role::Result) continue;
    if (!invocation.inputs.contains(slot.name)) {
      fail("{0} needs {1}: {2}; give it with --input {1}={3}", signature.name(), slot.name,
           slot.type_text(), slot.is_scalar() ? "NUMBER" : "FILE.npy");
    }
    arguments.arrays[slot.name] = read_input(slot, invocation.inputs.at(slot.name));
    shapes.back() = arguments.arrays[slot.name].shape();
  }
  std::vector<std::int64_t> sizes;
  for (const std::string& name : signature.sizes()) {
    sizes.push_back(read_size(name, invocation));
  }
  signature.solve(shapes, sizes);
  for (std::size_t size = 0; size < sizes.size(); ++size) {
    arguments.sizes[signature.sizes()[size]] = sizes[size];
  }
  for (const Slot& slot : signature.slots()) {
    if (slot.role != Role::Result) continue;
    std::vector<std::int64_t> shape(slot.dimensions.size());
    signature.shape_of(slot, sizes, shape);
    arguments.arrays[slot.name] = Array(slot.type, shape);
  }
  return arguments;
}

void call(const Build& built, const Arguments& arguments) {
  const Library library = load(built);
  const int code = library.call(arguments);
  if (code == 0) return;
  fail("{}: {}{}", built.program.name, library.error_string(code),
       arguments.sizes.empty() ? "" : " (at " + assignments(arguments.sizes) + ")");
}

std::string scalar_text(const Array& scalar) {
  if (scalar.type() == Type::Bool) return scalar.integer(0) != 0 ? "true" : "false";
  if (scalar.type() == Type::F64) return fmt::format("{}", scalar.real(0));
  if (is_float(scalar.type())) return fmt::format("{}", static_cast<float>(scalar.real(0)));
  return std::to_string(scalar.integer(0));
}

void print_unsaved(const Signature& signature, const Arguments& arguments,
                   const Invocation& invocation) {
  for (const Slot& slot : signature.slots()) {
    if (!slot.is_written() || invocation.outputs.contains(slot.name)) continue;
    if (!slot.is_scalar()) {
      warn({fmt::format("{0} was not saved; add --output {0}=FILE.npy", slot.name)});
    } else if (!invocation.json) {
      fmt::print("{} = {}\n", slot.name, scalar_text(arguments.arrays.at(slot.name)));
    }
  }
}

}  // namespace

void run_command(const Invocation& invocation) {
  // Mistakes in the arguments show before the build, which takes far longer.
  const Source source = read_source(invocation.files.front());
  const Options& options = invocation.options;
  const Program program =
      is_model(source, options) ? read_interface(source, options) : read_kernel(source, options);
  const Signature signature(program);
  check_input_names(program, invocation);
  check_outputs(program, invocation);
  const Arguments arguments = gather_arguments(signature, invocation);

  const Build built = build_and_tell(source, invocation.options);
  call(built, arguments);

  StagedFiles files;
  for (const auto& [name, file] : invocation.outputs) {
    stage_npy(files, file, arguments.arrays.at(name));
  }
  files.commit();
  print_unsaved(signature, arguments, invocation);
  if (invocation.json) print_run_json(built, arguments, invocation.outputs);
}

}  // namespace dojo::cli
